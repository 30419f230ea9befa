import io
import random
from unittest.mock import patch

import mwxml
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.histories import Page, Rev, dump_xml, page_of
from wnc.history import skeleton
from wnc.history.blocks import _tag_places
from wnc.history.decoding import BadDumpError
from wnc.history.edit import Edit
from wnc.history.elements import script_url
from wnc.history.scanner import Scanner, Uncued
from wnc.languages import load_language
from wnc.languages.cues import Cues

CUES = Cues()


def scan(xml, chunk=1 << 20, kind=Edit, cues=CUES):
    chunks = (xml[at : at + chunk] for at in range(0, len(xml), chunk))
    return [found for found in Scanner(lambda _: cues).scan(chunks) if isinstance(found, kind)]


def padded(*pages):
    """Between other pages, no page is at an end of the file."""
    return [page_of(["first"], page_id=901), *pages, page_of(["last"], page_id=902)]


def edits(*pages, chunk=1 << 20, **options):
    return scan(dump_xml(padded(*pages), **options), chunk)


def random_page(seed, page_id, length):
    choose = random.Random(seed).choice
    texts = ["<revision> & pov", "é😀 </text>", "<comment>npov</comment>", "plain\n" * 30]
    return page_of(
        [f"{choose(texts)}{choose(range(12))}" for _ in range(length)],
        [choose(["", "", "typo", "NPOV", "more Neutral <é>", "p o v"]) for _ in range(length)],
        page_id,
        ns=choose([0, 0, 0, 1]),
    )


@settings(max_examples=40)
@given(
    st.integers(),
    st.lists(st.integers(1, 90), max_size=3),
    st.integers(1, 3000),
    st.sampled_from([6, 8, 11]),
)
def test_the_scanner_agrees_with_mwxml_wherever_buffers_end(seed, lengths, chunk, version):
    pages = [random_page(seed + n, n + 1, length) for n, length in enumerate(lengths)]
    xml = dump_xml(padded(*pages), version)
    expected = []
    for page in mwxml.Dump.from_file(io.BytesIO(xml)):
        parent = None
        for revision in page:
            comment = (revision.comment or "").lower()
            if page.namespace == 0 and ("pov" in comment or "neutral" in comment):
                texts = (parent.text, revision.text) if parent else ()
                expected.append((page.id, page.title, revision.id, revision.comment, texts))
            parent = revision
    assert [
        (e.page_id, e.title, e.rev_id, e.comment, e.texts) for e in scan(xml, chunk)
    ] == expected


def test_the_true_parent_may_come_later_in_the_file():
    revisions = [
        Rev(1, "a"),
        Rev(2, "c", "npov", parent=4, minute=9),
        Rev(3, "x", parent=1),
        Rev(4, "b", parent=3),
    ]
    assert [edit.texts for edit in edits(Page(1, revisions))] == [("b", "c")]
    assert [edit.texts for edit in edits(Page(1, revisions), version=4)] == [("b", "c")]


@pytest.mark.parametrize("parent", [None, 0, -1])
def test_a_revision_that_names_no_parent_is_not_given_its_neighbour(parent):
    revisions = [Rev(1, "a"), Rev(2, "b", parent=1), Rev(3, "c", "npov", parent=parent)]
    assert [edit.missing for edit in edits(Page(1, revisions))] == ["no_parent"]


@pytest.mark.parametrize(("undone", "found"), [(1, True), (15, True), (16, False)])
def test_reverts_are_found_fifteen_deep(undone, found):
    texts = ["same", *(f"other {n}" for n in range(undone)), "same"]
    first, last = edits(page_of(texts, ["", "npov", *[""] * (undone - 1), "npov"]))
    assert (first.reverted, first.restores_earlier_text) == (found, False)
    assert (last.reverted, last.restores_earlier_text) == (False, found)


def test_reverts_are_found_in_stubs_and_by_an_undo_that_names_the_edit():
    (edit,) = edits(page_of(["a", "b", "a"]), stub=True)
    assert (edit.reverted, edit.missing) == (True, "stub")
    (edit,) = edits(page_of(["a", "b", "b c", "a c"], ["", "npov", "", "Undid revision 1001 by X"]))
    assert edit.reverted


def test_an_edit_that_a_revert_returns_to_was_not_reverted():
    (edit,) = edits(page_of(["a", "b", "vandalism", "b"]))
    assert not edit.reverted


def test_two_lost_texts_are_no_revert():
    page = page_of(["", "a", "b", ""], ["", "", "npov", ""])
    for n in 0, 3:
        page.revisions[n].element = '<text xml:space="preserve" />'
    assert [edit.reverted for edit in edits(page, version=4)] == [False]


@pytest.mark.parametrize("which", [0, 1])
@pytest.mark.parametrize(
    ("element", "missing"),
    [
        ('<text deleted="deleted" />', "text_hidden"),
        ('<text bytes="-1" deleted="deleted">leaked</text>', "text_hidden"),
        ('<text xml:space="preserve" />', "text_lost"),
        ('<text bytes="12"></text>', "text_lost"),
        ('<text bytes="12" location="tt:5" />', "stub"),
        ('<text bytes="0" />', None),
    ],
)
def test_an_absent_text_says_why(which, element, missing):
    page = page_of(["a", "b"])
    page.revisions[which].element = element
    assert [edit.missing for edit in edits(page)] == [missing]


def test_unknown_elements_slots_and_hidden_editors_are_passed_over():
    page = page_of(["a", "b"])
    page.revisions[
        1
    ].element = "<new><x/></new><text>b</text><content><role>x</role><text>slot</text></content>"
    xml = dump_xml(padded(page)).replace(b"<username>Ann</username><id>7</id>", b"")
    xml = xml.replace(b"<contributor></contributor>", b'<contributor deleted="deleted" />')
    assert [(edit.texts, edit.editor) for edit in scan(xml)] == [(("a", "b"), None)]


@pytest.mark.parametrize(("title", "found"), [("Talk:A", 0), ("Annex:A", 0), ("Small Talk: A", 1)])
def test_old_dumps_tell_articles_by_title(title, found):
    assert len(edits(page_of(["a", "b"], title=title), version=3)) == found


@pytest.mark.parametrize("chunk", [100_000, 1 << 20, 1 << 25])
def test_an_oversized_revision_is_named_and_never_held(chunk):
    page = page_of(
        ["a", "x" * 3 * skeleton.MAX_REVISION_BYTES, "b", "c"], ["", "npov", "npov", "npov"]
    )
    assert [edit.missing for edit in edits(page, chunk=chunk)] == ["too_large", "too_large", None]
    xml = dump_xml([page])
    pieces = skeleton.skeletons(xml[at : at + 100_000] for at in range(0, len(xml), 100_000))
    assert (
        max(sum(len(chunk) for _, chunk in piece.chunks) for piece in pieces)
        < skeleton.MAX_REVISION_BYTES + 1_500_000
    )


def test_the_baseline_is_the_same_small_sample_in_any_layout():
    page = page_of(["a"] * 20_000, [""] * 20_000, first_id=99_990_000)
    xml = dump_xml([page], stub=True)
    sample = [found.revision.id for found in scan(xml, kind=Uncued)]
    assert 3 <= len(sample) <= 20
    squeezed = b"".join(line.strip() for line in xml.splitlines())
    assert [found.revision.id for found in scan(squeezed, 70_001, Uncued)] == sample


def test_a_parent_that_was_saved_later_gives_no_texts():
    revisions = [Rev(1, "a wonderful market", "npov", parent=2), Rev(2, "a market")]
    for stub in False, True:
        assert [e.missing for e in edits(Page(1, revisions), stub=stub)] == ["parent_later"]


@pytest.mark.parametrize("summary", ["Undo revision 1001 by X", "Undid revision 1001 by X"])
def test_an_undo_names_the_edit_in_mediawikis_words_or_wikipedias(summary):
    assert edits(page_of(["a", "b", "b c", "a c"], ["", "npov", "", summary]))[0].reverted
    assert not edits(page_of(["a", "b", "b c"], ["", "npov", summary.replace("1 ", "12 ")]))[
        0
    ].reverted


@pytest.mark.parametrize(
    ("language", "word", "summary", "found"),
    [
        ("en", None, "less PEACOCK wording", True),
        ("en", None, "a milestone for Tobias", False),
        ("pt", None, "falta de ISENÇÃO", True),
        ("en", "нейтральность", "НЕЙТРАЛЬНОСТЬ", True),
        ("en", "ουδετερος", "ΟΥΔΕΤΕΡΟΣ", True),
        ("en", "Mäßigung", "MÄßIGUNG", True),
        ("en", "c&p", "C&P", True),
    ],
)
def test_cues_match_in_any_script_and_letter_case(language, word, summary, found):
    cues = Cues(load_language(language), word and {"own": [word]})
    assert len(scan(dump_xml([page_of(["a", "b"], ["", summary])]), cues=cues)) == found


ODDITIES = [
    (b"npov<", b"npov \xc3<"),
    (b"npov<", b"\xc3 \xff npov<"),
    (b"npov<", b"npov \x0b<"),
    (b"npov<", "npov \uffff<".encode()),
    (b"npov<", b"npov &#0;<"),
    (b"<id>7</id>", b"<id/>"),
    (b"2010-01-01T16:41:00Z", b"0000-00-00T00:00:00Z"),
    (b"<timestamp>2010-01-01T16:41:00Z</timestamp>", b""),
    (b"<id>1001</id>", b"<id>x</id>"),
    (b">b<", b">\0<"),
    (b">b<", b">& <"),
    (b">b<", b">\xff<"),
]


@pytest.mark.parametrize(("old", "new"), ODDITIES)
@pytest.mark.parametrize("version", [4, 11])
def test_an_odd_revision_is_dropped_and_the_rest_is_read(old, new, version, monkeypatch):
    monkeypatch.setattr("wnc.history.blocks.BASELINE_ONE_IN", 2)
    page = page_of(["a", "b", "c", "d"], ["", "npov", "", "pov"])
    parts = dump_xml([page], version).split(b"<revision>")
    assert old in parts[2]
    parts[2] = parts[2].replace(old, new)
    found = scan(b"<revision>".join(parts))
    assert [(e.missing, e.texts) for e in found] == [("unreadable", ()), (None, ("c", "d"))]
    parts[2] = parts[2].replace(b"npov", b"typo")
    assert [e.texts for e in scan(b"<revision>".join(parts))] == [("c", "d")]


def test_an_odd_summary_of_the_parent_or_an_odd_title_costs_nothing():
    xml = dump_xml([page_of(["a", "b"], ["cut", "npov"])])
    xml = xml.replace(b"cut<", b"cut\xe2\x80<").replace(b"Page 1", b"Page \xff1")
    assert [edit.texts for edit in scan(xml)] == [("a", "b")]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"    </revision>\n    <rev", b"<rev"),
        (b">b<", b"><![CDATA[b]]><"),
        (b"<id>1</id>", b""),
    ],
)
def test_damaged_xml_is_refused(old, new):
    with pytest.raises(BadDumpError):
        scan(dump_xml(padded(page_of(["a", "b"]))).replace(old, new))


@pytest.mark.parametrize(
    ("base", "api"),
    [
        ("http://en.wikipedia.org/wiki/Main_Page", "https://en.wikipedia.org/w/api.php"),
        ("http://localhost:8/mw/index.php/Main_Page", "http://localhost:8/mw/api.php"),
        ("https://a.example/index.php?title=Main_Page", "https://a.example/api.php"),
        ("", None),
    ],
)
def test_scripts_are_found_from_the_main_page(base, api):
    assert script_url(base, "api.php") == api


@given(st.lists(st.sampled_from([b"<", b"<a>", b"<id>", b"text", b"x"])).map(b"".join))
@settings(derandomize=True, database=None)
def test_every_tag_is_found_however_close_the_next_is(xml):
    with patch("wnc.history.blocks._BYTES_AT_ONCE", 16):
        places = _tag_places(np.frombuffer(xml, np.uint8))
    assert places.tolist() == [place for place, byte in enumerate(xml) if byte == ord("<")]


def with_summaries(*summaries):
    revisions = [Rev(n, f"Text {n}.", text) for n, text in enumerate(summaries, 1)]
    return dump_xml([Page(1, revisions, "Title")])


def test_a_keyword_is_not_made_of_the_ends_of_two_summaries():
    cues = Cues(custom={"less": ["a<b"]})
    xml = with_summaries("first", "typo a", "b and a<b", "rm p", "ov", "pov")
    assert [edit.rev_id for edit in scan(xml, cues=cues)] == [3, 6]


def test_the_mark_of_a_hidden_summary_is_no_summary():
    xml = with_summaries("first", "hide", "deleted it")
    xml = xml.replace(b"<comment>hide</comment>", b'<comment  deleted="deleted" />')
    assert [edit.rev_id for edit in scan(xml, cues=Cues(custom={"gone": ["deleted"]}))] == [3]


def test_a_dump_without_any_summary_has_no_edit():
    assert scan(with_summaries("a", "a").replace(b"<comment>a</comment>", b"")) == []
