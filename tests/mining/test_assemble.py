import json
import random

import pytest

import wnc
from tests.histories import (
    dropped_in,
    neutralized_page,
    page_of,
    pairs_in,
    rows_in,
    sentence,
    write_dump,
)
from wnc.corpus.identity import split_of

TRAIN, OTHER_TRAIN = [page for page in range(1, 99) if split_of(page) == "train"][:2]
TEST = next(page for page in range(1, 99) if split_of(page) == "test")
BIASED, PLAIN = sentence(1, "wonderful"), sentence(1)


def manifest(folder):
    return json.loads((folder / "manifest.json").read_text())


def drops(folder):
    return [(row["page_id"], row["reason"]) for row in dropped_in(folder)]


def test_the_earliest_of_equal_pairs_stays(build, tmp_path):
    pages = [
        page_of([BIASED, PLAIN], page_id=TRAIN, first_id=900),
        page_of([BIASED, PLAIN], page_id=OTHER_TRAIN, first_id=10),
    ]
    build(write_dump(tmp_path / "a.xml", pages))
    assert drops(build.out) == [(TRAIN, "duplicate")]


@pytest.mark.parametrize("later", [[BIASED, sentence(1, "small")], [PLAIN, sentence(1, "weekly")]])
def test_a_sentence_stays_in_the_split_of_its_earliest_revision(later, build, tmp_path):
    pages = [
        page_of(later, page_id=TRAIN, first_id=900),
        page_of([BIASED, PLAIN], page_id=TEST, first_id=10),
    ]
    build(write_dump(tmp_path / "a.xml", pages))
    assert drops(build.out) == [(TRAIN, "crosses_splits")]
    assert wnc.load(build.out, split="test")["source"].to_pylist() == [BIASED]
    assert not list(build.out.glob("data/*/train-*"))


def test_neutral_holds_no_biased_source(build, tmp_path):
    beside = [f"{BIASED} {sentence(2, word)} It is old." for word in ("splendid", "")]
    pages = [page_of(beside, page_id=TRAIN), page_of([BIASED, PLAIN], page_id=OTHER_TRAIN)]
    build(write_dump(tmp_path / "a.xml", pages))
    assert wnc.load(build.out, "neutral")["source"].to_pylist() == ["It is old."]


def test_of_two_opposite_changes_only_the_last_stays(build, tmp_path):
    texts = [f"{text}<!-- {n} -->" for n, text in enumerate([PLAIN, BIASED, PLAIN])]
    build(write_dump(tmp_path / "a.xml", [page_of(texts, ["", "npov", "npov"])]))
    assert pairs_in(build.out) == [[BIASED, PLAIN]]
    assert drops(build.out) == [(1, "edit_war")]


def test_the_length_ratio_limit_needs_enough_pairs_and_can_be_pinned(build, tmp_path):
    long = page_of([sentence(99, "truly and very wonderful"), sentence(99)], page_id=99)
    dump = write_dump(tmp_path / "a.xml", [*map(neutralized_page, range(1, 31)), long])
    build(dump)
    assert (manifest(build.out)["length_ratio_limit"], drops(build.out)) == (None, [])
    build(dump, "--set", "length_ratio_min_pairs=31")
    assert manifest(build.out)["length_ratio_limit"] == pytest.approx(11 / 10)
    assert drops(build.out) == [(99, "length_ratio")]
    build(dump, "--set", "length_ratio_limit=1.05")
    assert (manifest(build.out)["length_ratio_limit"], pairs_in(build.out)) == (1.05, [])


def test_rows_do_not_depend_on_how_pages_are_filed(build, tmp_path, monkeypatch):
    pages = [neutralized_page(page_id) for page_id in range(1, 13)]
    build(write_dump(tmp_path / "a.xml", pages))
    monkeypatch.setattr("wnc.mining.assemble._WINDOW_ROWS", 5)
    files = [write_dump(tmp_path / f"{n}.xml", pages[::-1][n::3]) for n in range(3)]
    build(*files, out=tmp_path / "other")
    assert rows_in(tmp_path / "other") == rows_in(build.out)


def test_overlapping_dumps_count_a_revision_once_and_the_newer_knows_its_revert(build, tmp_path):
    old = write_dump(tmp_path / "a.xml", [page_of([BIASED, PLAIN]), neutralized_page(2)])
    new = write_dump(
        tmp_path / "b.xml",
        [neutralized_page(3), page_of([BIASED, PLAIN, BIASED]), neutralized_page(2)],
    )
    build(old, new)
    assert drops(build.out) == [(1, "reverted")]
    assert manifest(build.out)["counts"]["revisions_tagged"] == 3


@pytest.mark.parametrize("seed", range(6))
def test_tagged_revisions_equal_kept_plus_dropped(seed, build, wnc_cli, tmp_path):
    choose = random.Random(seed).choice
    words = ["", "wonderful", "dreadful", "small", "[[big]]", "{{odd}}", "smal"]
    pages = [
        page_of(
            [
                " ".join(sentence(n + page_id % 4, choose(words)) for n in range(choose([1, 1, 2])))
                for _ in range(8)
            ],
            [choose(["npov", "npov", "rv pov", "poverty", "copyedit"]) for _ in range(8)],
            page_id,
        )
        for page_id in range(1, 25)
    ]
    build(write_dump(tmp_path / "a.xml", pages))
    tagged = {rev.id for page in pages for rev in page.revisions if "pov" in rev.comment}
    rows, counts = rows_in(build.out), manifest(build.out)["counts"]
    kept = {row["rev_id"] for row in rows["biased-full"] + rows["biased-multi"]}
    assert kept | {row["rev_id"] for row in dropped_in(build.out)} == tagged
    assert counts["revisions_kept"] == len(kept) > 0
    assert (
        counts["revisions_tagged"]
        == len(tagged)
        == len(kept) + sum(counts["revisions_dropped"].values())
    )
    assert wnc_cli("verify", build.out).code == 0


def test_explain_shows_the_diff_and_each_verdict(build, wnc_cli, tmp_path):
    pages = [
        page_of([BIASED, PLAIN]),
        page_of(["It is a big hall.", "It is a bad hall."], page_id=2),
    ]
    build(write_dump(tmp_path / "a.xml", [*pages, page_of([BIASED, PLAIN, BIASED], page_id=3)]))
    kept = wnc_cli("explain", build.out, 1001).out
    assert "[-wonderful -]" in kept
    assert "kept in biased-word" in kept
    assert "dropped as minimal_edit" in wnc_cli("explain", build.out, 2001).out
    assert "dropped as reverted" in wnc_cli("explain", build.out, 3001).out
    assert "was not harvested" in wnc_cli("explain", build.out, 1000).err
