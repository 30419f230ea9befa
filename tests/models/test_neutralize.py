import io
import json

import pytest
import torch

from wnc.corpus.edits import apply_edits, find_edits
from wnc_models.display import word_diff

pytestmark = pytest.mark.model

DOCUMENT = (
    "\ufeffAnn is a great poet in Rome.  Bob is a judge in Oslo.\r\n\r\n\r\n"
    "\tCyd the pilot\r\nperished in Lima.\r\n"
)
NEUTRAL = DOCUMENT.replace("great ", "").replace("perished", "died")


@pytest.fixture
def neutralize(tmp_path, trained, wnc_cli):
    def run(content, *options, system="default"):
        file = tmp_path / "input.txt"
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return wnc_cli("neutralize", trained(system).folder, file, *options)

    return run


def test_case_spacing_and_paragraphs_survive(neutralize):
    assert neutralize(DOCUMENT).out == NEUTRAL


@pytest.mark.parametrize("system", ["modular", "seq2seq"])
def test_a_generator_changes_only_the_words_that_it_edits(trained, splits, system):
    source, target = (text.title().replace(" Is", "  Is") for text in splits["train"][1])
    assert trained(system).neutralize(f" {source}\n").text == f" {target}\n"


def test_standard_input(trained, wnc_cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(DOCUMENT.encode())))
    assert wnc_cli("neutralize", trained("default").folder).out == NEUTRAL


@pytest.mark.parametrize("text", ["", "\n \n", "... !", "\ufeff", "https://example.com/great"])
def test_text_without_words_passes_through(neutralize, text):
    assert neutralize(text, "--force").out == neutralize(text, "--force", "--lines").out == text


def test_lines_stay_aligned(neutralize):
    text = "ann is a great poet in rome\n\nbob the judge perished in oslo"
    assert neutralize(text, "--lines").out == "ann is a poet in rome\n\nbob the judge died in oslo"


def test_neutral_sentences_are_left_alone_whatever_their_case(trained, splits):
    model = trained("default")
    text = "\n".join(sentence for pair in splits["test"] for sentence in pair)
    lower, titled = (model.neutralize(t, lines=True).rewrites for t in (text, text.title()))
    edited = [bool(rewrite.edits) for _, rewrite in lower]
    assert all(edited[::2])
    # Two of the twenty are expected, by a threshold that only twenty others have set.
    assert sum(edited[1::2]) <= 6
    assert [rewrite.need for _, rewrite in lower] == [rewrite.need for _, rewrite in titled]


@pytest.mark.parametrize("system", ["default", "best", "delete"])
def test_the_user_can_name_the_word(neutralize, system):
    output = neutralize(DOCUMENT, "--word", "Poet", system=system).out
    assert "poet" not in output
    assert output.endswith(DOCUMENT.partition("Rome")[2])
    assert "great" in output


def test_a_word_that_cannot_be_named_is_an_error(neutralize):
    assert "has no word 'sublime'" in neutralize(DOCUMENT, "--word", "sublime").err
    assert "cannot be told" in neutralize(DOCUMENT, "--word", "great", system="copy").err


def test_json_has_each_words_probability(neutralize):
    result = json.loads(neutralize(DOCUMENT, "--format", "json").out)
    assert result["text"] == apply_edits(DOCUMENT, result["edits"]) == NEUTRAL
    words = [word for sentence in result["sentences"] for word in sentence["words"]]
    assert [DOCUMENT[word["start"] : word["end"]] for word in words] == [w["word"] for w in words]
    assert [word["word"] for word in words if word["probability"] > 0.5] == ["great", "perished"]


def test_the_diff_is_marked_and_on_a_terminal_coloured(neutralize):
    assert "[-perished-]{+died+} in Lima" in neutralize(DOCUMENT, "--format", "diff").out
    coloured = word_diff("he perished", find_edits("he perished", "he died"), colour=True)
    assert coloured == "he \x1b[31m[-perished-]\x1b[0m\x1b[32m{+died+}\x1b[0m"


def test_a_sentence_longer_than_the_encoder_is_read_to_its_end(trained):
    text = "bob is a judge in oslo " * 300 + "x" * 5000 + " ann is a great poet in rome"
    model = trained("logistic-words")
    assert model.neutralize(text, force=True).text == text.replace("great ", "")
    named = trained("default").neutralize(text, word="great")
    assert named.text == text.replace("great ", "")
    assert len(trained("default").neutralize(text, force=True, one_word=True).edits) == 1


def test_addresses_and_code_are_never_edited(trained):
    text = "see https://example.com/great/ or great@example.com or `great`"
    output = trained("default").neutralize(text, force=True).text
    assert output != text
    assert output.count("great") == 3


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_other_encodings_are_refused_by_name(neutralize, encoding):
    outcome = neutralize("Zoë is a great poet.".encode(encoding))
    assert (outcome.code, outcome.out) == (1, "")
    assert "save it as UTF-8" in outcome.err


@pytest.mark.parametrize("text", ["see example.com/great-poets now", "a ~~great~~ poet in rome"])
def test_paths_and_struck_words_are_never_edited(trained, text):
    output = trained("default").neutralize(text, markup="markdown", force=True).text
    assert text.split()[1] in output


def test_a_batch_too_large_for_the_gpu_is_run_in_halves(trained, monkeypatch):
    model, text = trained("default"), "ann is a great poet in rome\n" * 5
    propose = model.system.propose

    def small(batch, force):
        if len(batch) > 2:
            raise torch.OutOfMemoryError
        return propose(batch, force)

    monkeypatch.setattr(model.system, "propose", small)
    assert model.neutralize(text, lines=True).text == text.replace("great ", "")
