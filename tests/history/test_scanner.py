import io
import random
from itertools import pairwise

import mwxml
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.histories import Page, Rev, dump_xml, page_of
from wnc.history import blocks
from wnc.history.decoding import BadDumpError
from wnc.history.edit import Edit, read_row_groups
from wnc.history.elements import script_url
from wnc.history.harvest import Harvest, harvest_dump, join_pieces
from wnc.history.scanner import Scanner, Untagged


def scan(xml, chunk=1 << 20, kind=Edit):
    chunks = (xml[at : at + chunk] for at in range(0, len(xml), chunk))
    return [found for found in Scanner().scan(chunks) if isinstance(found, kind)]


def padded(*pages):
    """Between other pages, no edit is left for the joining of pieces."""
    return [page_of(["first"], page_id=901), *pages, page_of(["last"], page_id=902)]


def edits(*pages, chunk=1 << 20, **options):
    return scan(dump_xml(padded(*pages), **options), chunk)


def harvest_files(tmp_path, documents):
    harvests = []
    for number, xml in enumerate(documents):
        (tmp_path / "dump").write_bytes(xml)
        harvests.append(Harvest.of(str(tmp_path), str(number)))
        harvest_dump(tmp_path / "dump", harvests[-1])
    harvests.append(join_pieces(str(tmp_path), harvests))
    return sorted((e for h in harvests for e in read_row_groups(h.edits)), key=lambda e: e.rev_id)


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


@pytest.mark.parametrize("seed", range(8))
def test_a_page_in_pieces_gives_the_edits_of_the_whole_page(seed, tmp_path):
    chance = random.Random(seed)
    page = random_page(seed, 1, 260)
    page.ns = 0
    version = chance.choice([4, 11])
    cuts = sorted({0, 260, *chance.sample(range(260), 4), 100, 101, 105})
    pieces = [Page(1, page.revisions[a:b], page.title) for a, b in pairwise(cuts)]
    chance.shuffle(pieces)
    joined = harvest_files(tmp_path, [dump_xml([piece], version) for piece in pieces])
    whole = edits(page, version=version)
    assert [vars(e) | {"texts": tuple(e.texts)} for e in joined] == [vars(e) for e in whole]


def test_a_missing_piece_leaves_the_parent_unavailable(tmp_path):
    page = page_of(["a", "b", "c"], ["", "", "npov"])
    pieces = [dump_xml([Page(1, page.revisions[n : n + 1])]) for n in (0, 2)]
    assert [edit.missing for edit in harvest_files(tmp_path, pieces)] == ["parent_unavailable"]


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
        ["a", "x" * 3 * blocks.MAX_REVISION_BYTES, "b", "c"], ["", "npov", "npov", "npov"]
    )
    assert [edit.missing for edit in edits(page, chunk=chunk)] == ["too_large", "too_large", None]
    xml = dump_xml([page])
    pieces = blocks.cut(xml[at : at + 100_000] for at in range(0, len(xml), 100_000))
    assert max(map(len, pieces)) < blocks.MAX_REVISION_BYTES + 300_000


def test_the_baseline_is_the_same_small_sample_in_any_layout():
    page = page_of(["a"] * 20_000, [""] * 20_000, first_id=99_990_000)
    xml = dump_xml([page], stub=True)
    sample = [found.revision.id for found in scan(xml, kind=Untagged)]
    assert 3 <= len(sample) <= 20
    squeezed = b"".join(line.strip() for line in xml.splitlines())
    assert [found.revision.id for found in scan(squeezed, 70_001, Untagged)] == sample


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b"    </revision>\n    <rev", b"<rev"),
        (b">b<", b">\0<"),
        (b">b<", b">& <"),
        (b">b<", b"><![CDATA[b]]><"),
        (b">b<", b">\xff<"),
        (b"<id>1001</id>", b"<id>x</id>"),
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
