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
from wnc.build_folder import BuildFolder
from wnc.corpus.identity import split_of
from wnc.curation.reviews import Review, Verdict, record_reviews
from wnc.mining.assemble import assemble
from wnc.mining.edit_wars import returns_to_source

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
    build(write_dump(tmp_path / "a.xml", pages), "--set", "min_quality=0")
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
    build(dump, "--set", "length_ratio_min_pairs=31")
    assert (manifest(build.out)["length_ratio_limit"], drops(build.out)) == (None, [])
    build(dump, "--defaults", "--profile", "paper")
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
def test_cued_revisions_equal_kept_plus_dropped(seed, build, wnc_cli, tmp_path):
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
    cued = {rev.id for page in pages for rev in page.revisions if "pov" in rev.comment}
    rows, counts = rows_in(build.out), manifest(build.out)["counts"]
    kept = {
        row["rev_id"] for row in rows["biased-full"] + rows["biased-multi"] + rows["biased-revert"]
    }
    assert kept | {row["rev_id"] for row in dropped_in(build.out)} == cued
    assert counts["revisions_kept"] == len(kept) > 0
    assert (
        counts["revisions_tagged"]
        == len(cued)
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


def test_explain_names_the_rule_that_found_no_verb(build, wnc_cli, tmp_path):
    texts = [f"A {word}market on the square of the old village." for word in ("wonderful ", "")]
    build(write_dump(tmp_path / "a.xml", [page_of(texts)]))
    (pair,) = json.loads(wnc_cli("explain", build.out, 1001, "--json").out)["pairs"]
    assert [each["rule"] for each in pair["rules"] if each["reason"]] == ["verbless"]


def war(*adjectives):
    texts = [f"{sentence(1, word)}<!-- {n} -->" for n, word in enumerate(adjectives)]
    return page_of(texts, ["", *["npov"] * (len(texts) - 1)])


@pytest.mark.parametrize("last", ["wonderful", "truly wonderful", "wonderfully big"])
def test_of_a_war_that_circles_back_only_the_last_word_stays(last, build, tmp_path):
    dump = write_dump(tmp_path / "a.xml", [war("wonderful", "", "dreadful", last)])
    build(dump, "--set", "min_quality=0")
    assert pairs_in(build.out) == [[sentence(1, "dreadful"), sentence(1, last)]]
    assert drops(build.out) == [(1, "edit_war")] * 2


def test_a_sentence_that_is_softened_step_by_step_is_no_war(build, tmp_path):
    dump = write_dump(tmp_path / "a.xml", [war("truly wonderful", "wonderful", "popular", "")])
    build(dump, "--set", "min_quality=0")
    assert (len(pairs_in(build.out)), drops(build.out)) == (3, [])


def test_a_pair_is_not_kept_because_the_edit_that_took_it_back_scores_low(build, tmp_path):
    build(write_dump(tmp_path / "a.xml", [war("wonderful", "", "wonderful")]))
    assert drops(build.out) == [(1, "edit_war"), (1, "low_quality")]


@pytest.mark.parametrize(
    ("later", "returns"),
    [("He stole the money.", True), ("He reportedly stole the money.", False)],
)
def test_an_insertion_is_taken_back_only_where_its_place_closes(later, returns):
    assert (
        returns_to_source("He stole the money.", "He allegedly stole the money.", later) == returns
    )


def test_a_revert_has_a_subset_of_its_own_unless_it_is_undone_or_undoes_abuse(build, tmp_path):
    def reverting(page_id, word, *further):
        texts = [f"{sentence(page_id, each)} It is old." for each in ("", word, "", *further)]
        return page_of(texts, ["", "", "rv pov", ""][: len(texts)], page_id)

    pages = [reverting(1, "wonderful"), reverting(2, "wonderful", "wonderful")]
    dump = write_dump(tmp_path / "a.xml", [*pages, reverting(3, "fucking wonderful")])
    build(dump)
    rows = rows_in(build.out)
    assert [row["source"] for row in rows.pop("biased-revert")] == [BIASED]
    assert not any(rows.values())
    assert drops(build.out) == [(2, "reverted"), (3, "vandalism")]
    build("--set", "drop_reverts=true")
    assert drops(build.out) == [(n, "revert") for n in (1, 2, 3)]
    build("--defaults", "--profile", "paper")
    assert (len(pairs_in(build.out)), "biased-revert" in rows_in(build.out)) == (3, False)


def test_a_pair_that_a_revert_repeats_stays_among_the_plain_edits(build, tmp_path):
    revert = page_of([BIASED, PLAIN], ["", "rv pov"], TRAIN, first_id=10)
    build(write_dump(tmp_path / "a.xml", [revert, page_of([BIASED, PLAIN], page_id=OTHER_TRAIN)]))
    assert (pairs_in(build.out), drops(build.out)) == ([[BIASED, PLAIN]], [(TRAIN, "duplicate")])


def test_reviews_outrank_the_score_and_last_through_rebuilds(build, wnc_cli, tmp_path):
    doubtful = page_of([sentence(3), sentence(3, "wonderful")], page_id=3)
    build(write_dump(tmp_path / "a.xml", [neutralized_page(1), neutralized_page(2), doubtful]))
    rows, (low,) = rows_in(build.out), dropped_in(build.out)
    bad, corrected = sorted(rows["biased-full"], key=lambda row: row["page_id"])
    better = "The village has some market."
    reviews = {
        bad["id"]: Review(Verdict.BAD),
        corrected["id"]: Review(Verdict.CORRECTED, correction=better),
        low["id"]: Review(Verdict.GOOD),
    }
    record_reviews(str(build.out), reviews)
    for again in lambda: assemble(BuildFolder(build.out)), lambda: build("--set", "window=3"):
        again()
        now = rows_in(build.out)
        kept = {row["page_id"]: (row["target"], row["origin"]) for row in now["biased-full"]}
        assert kept == {2: (better, "corrected"), 3: (low["target"], "mined")}
        assert (now["neutral"], now["biased-word"]) == (rows["neutral"], [])
        assert drops(build.out) == [(1, "reviewed")]
        assert wnc_cli("verify", build.out).code == 0
