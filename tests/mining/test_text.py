"""No wikitext gives a wrong sentence, and few lose a right one."""

import tomllib
from pathlib import Path

import pytest

from wnc.mining import wholeness
from wnc.mining.pairs import find_pairs
from wnc.mining.paragraphs import paragraphs
from wnc.mining.settings import Settings
from wnc.mining.wikitext import read_paragraph

HERE = Path(__file__).parent
EDITS = tomllib.loads((HERE / "text.toml").read_text("utf-8"))["case"]
IN_DOUBT = {"U.S. at the end, then a name", "sentence ends in a.m.", "exclamation in a name"}


def lines(name):
    text = (HERE / name).read_text("utf-8")
    return [line for line in text.splitlines() if line and not line.startswith("#")]


def read(wikitext):
    return [sentence for part in paragraphs(wikitext) for sentence in read_paragraph(part)]


def is_sound(sentence):
    text = sentence.text
    flawed = sentence.unsure or sentence.holes or wholeness.has_gap(text)
    return not flawed and not wholeness.has_markup(text) and wholeness.is_one_sentence(text)


def sound_texts(wikitext):
    return [sentence.text for sentence in read(wikitext) if is_sound(sentence)]


@pytest.mark.parametrize("case", EDITS, ids=[case["name"] for case in EDITS])
def test_an_edit_gives_its_right_texts(case):
    pairs = find_pairs(*case["texts"], Settings())
    texts = [
        [p.source.text, p.target.text] for p in pairs if is_sound(p.source) and is_sound(p.target)
    ]
    assert texts == ([] if case["name"] in IN_DOUBT else case["pairs"])


@pytest.mark.parametrize("line", lines("boundaries.txt"))
def test_no_sentence_is_cut_or_run_on(line):
    parts = line.removeprefix("? ").split(" ¶ ")
    right = [" ".join(sentence.text for sentence in read(part)) for part in parts]
    found = sound_texts(" ".join(parts))
    assert set(found) <= set(right) if line.startswith("? ") else found == right


@pytest.mark.parametrize("line", lines("markup.txt"))
def test_markup_gives_its_text_or_none(line):
    wikitext, text = line.split(" => ")
    assert sound_texts(f"It was {wikitext} then.") == [f"It was {text} then."] * (text != "?")


@pytest.mark.parametrize("subject", ["He", "[[John Varn]]", '"Jo" Varn'])
def test_a_source_named_between_sentences_joins_neither(subject):
    found = sound_texts(f"He won in 1997. [http://example.org/a BBC News] {subject} spoke well.")
    assert found == ["He won in 1997."]


def test_a_name_after_a_comma_and_a_reference_starts_no_sentence():
    found = sound_texts("To her foes,<ref>x</ref> May was a poor leader. This may be unfair.")
    assert found == ["To her foes, May was a poor leader.", "This may be unfair."]
