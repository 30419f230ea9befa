import json
import subprocess

import pyarrow.parquet as pq
import pytest
import yaml

import wnc


def ids(folder, subset="biased-full", split=None):
    return wnc.load(folder, subset, split)["id"].to_pylist()


def files(folder):
    return {str(f.relative_to(folder)): f.read_bytes() for f in folder.rglob("*") if f.is_file()}


def all_text(folder):
    tables = [str(pq.read_table(file).to_pylist()) for file in folder.rglob("*.parquet")]
    return "".join(tables + [f.read_text() for f in folder.iterdir() if f.is_file()])


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def test_a_release_has_the_rows_and_describes_them(release, corpus, wnc_cli):
    for subset in ("biased-full", "biased-word", "neutral"):
        assert wnc.load(release, subset) == wnc.load(corpus, subset)
    assert manifest(release)["corpora"][0]["settings"] == {"min_char_distance": 4}
    _, front_matter, card = (release / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(front_matter)["license"] == "cc-by-sa-4.0"
    assert "| `biased-word` | 5 | 1 | 1 | cc-by-sa-4.0 |" in card
    assert "creativecommons.org/licenses/by-sa/4.0" in card and "pryzant2020" in card
    assert subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=release).returncode == 0
    assert wnc_cli("verify", release.parent).out == f"{release}: ok\n"


def test_the_same_build_gives_the_same_bytes(release, make_release, write_corpus, rows):
    assert files(make_release(write_corpus(rows, "again"), out="elsewhere")) == files(release)


def test_a_version_is_never_overwritten(release, corpus, wnc_cli):
    before = files(release)
    for out in (release.parent, release):
        outcome = wnc_cli("release", corpus, "--version", "1.0.0", "--out", out)
        assert outcome.code == 1 and "never changes" in outcome.err
    assert "never changes" in wnc_cli("report", release).err
    assert "for all versions" in wnc_cli("release", corpus, "--version=2.0.0", "--out", release).err
    assert files(release) == before


@pytest.mark.parametrize("version", ["1.0", "v1.0.0", "../1.0.0", "01.0.0"])
def test_a_version_is_three_numbers(corpus, wnc_cli, tmp_path, version):
    outcome = wnc_cli("release", corpus, "--version", version, "--out", tmp_path / "out")
    assert "is not a version" in outcome.err and not (tmp_path / "out").exists()


def test_a_failed_release_leaves_no_version(corpus, wnc_cli, make_release, tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr("wnc.release.releasing.report_page", full_disk)
        assert wnc_cli("release", corpus, "--version=1.0.0", "--out", tmp_path / "releases").code
    assert not list((tmp_path / "releases").rglob("*.parquet"))
    assert len(ids(make_release(corpus))) == 8


def test_a_damaged_corpus_gets_no_fresh_checksums(corpus, wnc_cli, tmp_path):
    shard = corpus / "data/neutral/test-00000.parquet"
    pq.write_table(pq.read_table(shard), shard)
    outcome = wnc_cli("release", corpus, "--version=1.0.0", "--out", tmp_path / "out")
    assert "neutral/test-00000.parquet does not match" in outcome.err


def test_nothing_dropped_or_private_is_released(write_corpus, rows, make_release):
    text = all_text(make_release(write_corpus(rows, operator="someone@example.org")))
    assert "typo." not in text and "1009" not in text and "someone@" not in text


def test_corpora_are_merged_without_repeats_or_leaks(
    corpus, write_corpus, rows, pair_row, make_release, wnc_cli
):
    other = [
        ("biased-full", "test", pair_row("x", "ARDEN has a glorious bridge", "Arden has one.")),
        ("biased-full", "train", pair_row("row1", rows[3][2]["source"], rows[3][2]["target"])),
        ("detox", "train", pair_row("y", "Shut up, fool.", "Please stop.")),
    ]
    imported = write_corpus(other, "other", "campaign")
    release = make_release(corpus, imported, "--licence", "detox=cc-by-4.0")
    assert ids(release, split="train") == ["row1", "row2", "row3", "row4", "row5"]
    assert wnc.load(release, split="test")["rev_id"].to_pylist() == [1007, None]
    assert manifest(release)["left_out"] == {"held_out": 2, "duplicate": 1}
    assert manifest(release)["licences"]["biased-full"] == ["cc-by-sa-4.0", "unknown"]
    assert manifest(release)["licences"]["detox"] == ["cc-by-4.0"]
    assert wnc_cli("verify", release).code == 0


@pytest.mark.parametrize("site", [None, {"base": "https://wiki.example.org/wiki/A"}])
def test_another_wiki_does_not_get_wikipedias_licence(write_corpus, rows, make_release, site):
    release = make_release(write_corpus(rows, site=site))
    assert manifest(release)["licences"]["neutral"] == ["unknown"]


def test_wikipedia_text_cannot_be_relicensed(corpus, wnc_cli, tmp_path):
    options = ["--version=1.0.0", "--out", tmp_path / "out", "--licence", "neutral=mit"]
    assert "under cc-by-sa-4.0 already" in wnc_cli("release", corpus, *options).err


@pytest.fixture
def exclude(tmp_path):
    def options(content, name="takedown.txt"):
        (tmp_path / name).write_text(content)
        return ["--exclude", tmp_path / name]

    return options


@pytest.mark.parametrize(
    "line",
    [
        "rev 1002",
        "Revision: 2002  # its parent",
        "1002",
        "page 12",
        "title corve_Bridge",
        "page Corve Bridge",
        "Corve Bridge",
        "https://en.wikipedia.org/wiki/Corve_Bridge",
        "https://en.wikipedia.org/w/index.php?title=X&diff=1002&oldid=7",
        "https://en.wikipedia.org/wiki/Special:Diff/7/1002",
    ],
)
def test_an_excluded_revision_or_page_is_nowhere(corpus, make_release, exclude, line):
    release = make_release(corpus, *exclude(f"\ufeff# Ticket 7\r\n{line}\r\n"))
    assert "Corve" not in all_text(release) and "diff=1002" not in all_text(release)
    assert len(ids(release)) == len(ids(release, "neutral")) == 7


def test_an_excluded_row_reaches_context_and_copies(write_corpus, rows, make_release, exclude):
    text = "Corve has a GLORIOUS bridge!"
    copy = rows[2][2] | {"id": "copy", "source": text, "target": text}
    corpus = write_corpus([*rows, ("neutral", "train", copy)])
    release = make_release(corpus, *exclude("id,rev_id,why\nrow2,1002,libel\n", "a.csv"))
    assert "corve has a glorious" not in all_text(release).lower()
    neutral = {row["id"]: row for row in wnc.load(release, "neutral").to_pylist()}
    assert len(neutral) == 8 and neutral["neutral2"]["context_before"] is None
    assert neutral["neutral1"]["context_before"] == "Brill has a glorious bridge."


@pytest.mark.parametrize("table", ["ID;Revision\n7;1002\n", "id\n1002\n", "Page\nCorve Bridge\n"])
def test_a_spreadsheet_of_exclusions(corpus, make_release, exclude, table):
    release = make_release(corpus, *exclude(table, "tickets.csv"))
    assert set(ids(corpus)) - set(ids(release)) == {"row2"}


def test_a_takedown_reaches_the_tables_of_a_campaign(write_corpus, pair_row, make_release, exclude):
    rows = [pair_row("a", "Jo Bloggs stinks.", "No."), pair_row("b", "Fool.", "Hm.")]
    table = {"title": "Toxic words", "columns": ["Word"], "rows": [["Jo"], ["Bloggs"]]}
    details = {"sections": [table], "settings": {"labelled_by": "simulated workers"}}
    corpus = write_corpus([("detox", "train", row) for row in rows], kind="campaign", **details)
    text = all_text(make_release(corpus, *exclude("id a")))
    assert "Bloggs" not in text and "The answers are by simulated workers." in text


def test_a_title_typed_on_a_mac(write_corpus, rows, make_release, exclude):
    rows[0][2]["title"] = "Caf\u00e9"
    assert "row0" not in ids(make_release(write_corpus(rows), *exclude("title cafe\u0301")))


def test_a_revision_with_only_dropped_pairs_reaches_context(
    write_corpus, rows, make_release, exclude
):
    rows[0][2]["context_before"] = "Teh dropped typo."
    assert "typo." not in all_text(make_release(write_corpus(rows), *exclude("rev 1009")))


def test_exclusions_outlive_the_rows_that_they_named(
    corpus, write_corpus, rows, make_release, exclude, wnc_cli
):
    first = make_release(corpus, *exclude("row2\ntitle Brill Bridge"))
    later = [row for row in rows if row[2]["id"] != "row2"]
    later[3][2].update(title="Renamed", source="Brill is new.", target="Brill is.")
    release = make_release(write_corpus(later, "later"), version="1.1.0")
    assert "Corve has a glorious" not in all_text(release) and "Brill" not in all_text(release)
    (first.parent / "exclusions.json").unlink()
    assert "put" in wnc_cli("release", corpus, "--version=1.2.0", "--out", first.parent).err


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("rev 1002\n77", "line 2: '77' is not in the corpus"),
        ("1003", "line 1: '1003' is ambiguous"),
        ("rev 1.002E+3", "line 1: the rev_id '1.002E+3' is not a whole number"),
        ("# nothing", "names nothing"),
        ("\n".join(f"page {n}" for n in [*range(10, 18), 1003]), "no rows to release"),
    ],
)
def test_unclear_exclusions_stop_the_release(
    write_corpus, rows, exclude, wnc_cli, tmp_path, content, message
):
    rows[0][2]["page_id"] = 1003
    options = ["--version=1.0.0", "--out", tmp_path / "out", *exclude(content)]
    assert message in wnc_cli("release", write_corpus(rows), *options).err
    assert not (tmp_path / "out/1.0.0").exists()


def test_an_exclusion_without_rows_is_reported(corpus, exclude, wnc_cli, tmp_path):
    outcome = wnc_cli(
        "release", corpus, "--version=1.0.0", "--out", tmp_path / "o", *exclude("rev 5")
    )
    assert outcome.code == 0 and "no row has rev_id 5" in outcome.err


@pytest.mark.server
def test_a_recheck_leaves_out_hidden_revisions_and_parents(corpus, make_release, wiki):
    wiki.hidden, wiki.gone = {2001}, {1002}
    release = make_release(corpus, *wiki.options)
    assert "Brill" not in all_text(release) and "Corve" not in all_text(release)
    assert (manifest(release)["recheck"]["revisions"], len(ids(release))) == (16, 6)
    assert ids(make_release(corpus, version="1.1.0")) == ids(release)
    wiki.hidden = set()
    assert "row1" in ids(make_release(corpus, *wiki.options, version="1.2.0"))


@pytest.mark.server
def test_a_recheck_of_the_wrong_wiki_is_refused(corpus, wnc_cli, wiki, tmp_path):
    wiki.gone = set(range(3000))
    outcome = wnc_cli("release", corpus, "--version=1.0.0", "--out", tmp_path / "o", *wiki.options)
    assert "check --api" in outcome.err
