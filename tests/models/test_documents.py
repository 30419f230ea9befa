import re

import pytest

from wnc.corpus.edits import apply_edits
from wnc.languages import ENGLISH
from wnc_models.documents.sentences import find_sentences
from wnc_models.passage import Passage
from wnc_models.settings import Markup
from wnc_models.surface import Change, edits_for

pytestmark = pytest.mark.model


def edited(text, markup, new="", width=1):
    """What a model would make of the text that changed every "famous" within its reach."""
    edits = []
    for prose in find_sentences(text, Markup(markup), ENGLISH, lines=False):
        sentence = Passage(prose.text, protected=prose.fixed_stretches())
        found = [i for i in sentence.editable if "famous" in sentence.tokens[i]]
        changes = [Change(i, i + width, new) for i in found]
        edits += prose.in_document(edits_for(sentence, changes, {}))
    return apply_edits(text, edits)


ANYWHERE = [
    'She said "he is a famous poet. He is famous too."',
    "She said “a famous poet” and «a famous poet» and 'a famous poet's work'.",
    "See famous.jpg, docs/famous-poet.md, famous_poet and https://example.com/famous now.",
    "{{Infobox famous person\n| name = A famous poet\n}}",
    "Text.\n\n    x = famous + 1",
]
UNTOUCHED = {
    "text": ["# A famous poet", "A famous poet\n=====", "> a famous poet", "```\nfamous\n```"],
    "markdown": [
        "# A famous poet",
        "A famous poet\n---",
        "> a famous poet\nand a famous one",
        "- item\n\n  > a famous poet",
        "Text.\n\n    a famous poet",
        "~~~\na famous poet\n~~~",
        "---\ntitle: A famous poet\n\nby: a famous one\n---\n",
        "| a famous poet | b |\n|---|---|\n| a famous one | c |",
        'A [famous poet](famous "famous") and ![a famous poet](famous) and ``a ` famous``.',
        "A [poet][famous] wrote.\n\n[famous]: /famous 'a famous poet'",
        'A <span title="famous">poet</span> <!-- famous --> <q>famous</q> <code>famous</code>.',
        "<div>\na famous poet\n</div>",
        "<blockquote>\n\na famous poet\n\n</blockquote>",
    ],
    "wikitext": [
        "== A famous poet ==",
        "{{Infobox famous person\n| name = A famous poet",
        "[[File:A famous poet.jpg|thumb|A famous poet]]\n[[Category:Famous poets]]",
        "A [[famous poet]] and [[famous|famous poet]] and [http://famous.org a famous site].",
        "He wrote ''A Famous Poet'' as '''the famous one'''.<ref name=famous>A famous book</ref>",
        "{|\n| a famous poet\n|}",
        "<blockquote>a famous poet</blockquote>\n{{quote|a famous poet}}",
        " a famous poet\n:a famous poet\n;a famous poet",
        "A <math>famous</math> <nowiki>famous</nowiki> <!-- famous --> <code>famous</code> one.",
        "#REDIRECT [[Poet]] famous",
    ],
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("markup", "text"),
    [(markup, text) for markup, texts in UNTOUCHED.items() for text in texts + ANYWHERE],
)
def test_only_the_prose_beside_it_is_edited(markup, text, newline):
    document = f"\ufeff{text}\n\nHe is a {{}}poet.\n".replace("\n", newline)
    assert edited(document.replace("{}", "famous "), markup) == document.replace("{}", "")


@pytest.mark.parametrize(
    ("markup", "source", "target"),
    [
        ("markdown", "A famous [author](x) came.", "An [author](x) came."),
        ("markdown", "He is a **famous** poet.", "He is a poet."),
        ("wikitext", "#Irish [[poet]] of famous songs.", "#Irish [[poet]] of songs."),
        ("markdown", "He is _famous_, they say.", "He is, they say."),
        ("markdown", "The *very famous* poet.", "The *very* poet."),
        ("markdown", "The *famous old* poet.", "The *old* poet."),
        ("markdown", "1. Famous poets\n   are famous\n   men.", "1. Poets\n   are\n   men."),
        ("markdown", "It is 2 * 3, the famous sum.", "It is 2 * 3, the sum."),
        ("markdown", "The poet's famous dogs' home.", "The poet's dogs' home."),
        (
            "wikitext",
            "'''Al''' is a famous [[Poetry|author]].",
            "'''Al''' is an [[Poetry|author]].",
        ),
        ("wikitext", "A [[poet]] famous<ref>x</ref> here.", "A [[poet]]<ref>x</ref> here."),
        ("wikitext", "Its famous {{convert|5|km}} road.", "Its {{convert|5|km}} road."),
        (
            "wikitext",
            "{{Short}}\n* Famous poets\n# the famous one",
            "{{Short}}\n* Poets\n# the one",
        ),
        ("wikitext", "The <small>famous old</small> poet.", "The <small>old</small> poet."),
        ("wikitext", "Famous [[poet]]s came.", "Famous [[poet]]s came."),
        ("text", 'A 5" nail and a famous poet.', 'A 5" nail and a poet.'),
    ],
)
def test_a_deletion_leaves_the_markup_whole(markup, source, target):
    assert edited(source, markup) == target


def test_an_edit_across_markup_is_not_made():
    text = "The famous<ref>x</ref> old poet."
    assert edited(text, "wikitext", width=2) == text


@pytest.mark.parametrize("markup", ["markdown", "wikitext"])
def test_replacements_and_insertions_land_outside_links(markup):
    link = "[poet](x)" if markup == "markdown" else "[[x|poet]]"
    assert edited(f"The famous {link}.", markup, "noted") == f"The noted {link}."
    (prose,) = find_sentences(f"The {link} came.", Markup(markup), ENGLISH, lines=False)
    edits = edits_for(Passage(prose.text), [Change(1, 1, "alleged"), Change(2, 2, "then")], {})
    assert apply_edits(prose.document, prose.in_document(edits)) == f"The alleged {link} then came."


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("fold", [str, str.lower])
@pytest.mark.parametrize("markup", ["text", "markdown"])
def test_sentences_cross_wrapped_lines_but_not_blocks(newline, fold, markup):
    text = "# Title\nMr. Li came. He then\nleft.\n\nNo stop\n \n- one\n- two\n```\ncode\n```\nEnd."
    expected = ["Mr. Li came.", "He then\nleft.", "No stop", "one", "two", "End."]
    found = find_sentences(fold(text.replace("\n", newline)), Markup(markup), ENGLISH, lines=False)
    assert [p.text for p in found] == [fold(each.replace("\n", newline)) for each in expected]


def test_the_suffix_chooses_the_parser_and_an_option_overrides_it(tmp_path, trained, wnc_cli):
    text = "ann is a great poet in rome.\n\n    bob is a great judge in oslo.\n"

    def kept(name, *options):
        (tmp_path / name).write_text(text)
        out = wnc_cli("neutralize", trained("default").folder, tmp_path / name, *options).out
        return len(re.findall("great", out))

    assert [kept("a.txt"), kept("a.MD"), kept("a.wiki")] == [0, 1, 1]
    assert [kept("a.txt", "--markup", "markdown"), kept("a.md", "--markup", "text")] == [1, 0]
