"""The transforms in a user's own pipeline."""

import threading

import apache_beam as beam
import pyarrow.parquet as pq
import pytest
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

import wnc
from tests.histories import Page, dropped_in, neutralized_page, page_of, sentence, write_dump
from wnc.errors import WncError
from wnc_pipelines import (
    AlignSentences,
    FilterEdits,
    FilterPairs,
    ReadEdits,
    TagSentences,
    WritePairs,
)
from wnc_pipelines.batches import Batch, through


def not_the_third(row):
    return "third" if row.page_id == 3 else None


@pytest.fixture
def dumps(tmp_path):
    """With a page whose edit the next file reverts, and one that both files have."""
    undone = page_of([sentence(5, word) for word in ("wonderful", "", "wonderful")], page_id=5)
    backwards = page_of([sentence(4), sentence(4, "wonderful")], page_id=4)
    first = [*map(neutralized_page, (1, 2, 3)), backwards, Page(5, undone.revisions[:2])]
    write_dump(tmp_path / "dumps/1.xml.7z", first)
    write_dump(tmp_path / "dumps/2.xml.7z", [Page(5, undone.revisions[2:]), neutralized_page(2)])
    return tmp_path / "dumps"


def test_a_users_pipeline_gives_the_rows_of_a_build(build, dumps, tmp_path):
    with beam.Pipeline(FnApiRunner()) as pipeline:
        edits = pipeline | ReadEdits([f"{dumps}/*.7z"]) | FilterEdits()
        rows = edits | AlignSentences() | beam.Reshuffle() | FilterPairs(rules=[not_the_third])
        reasons = [(1, None), (2, None), (3, "third"), (4, "low_quality"), (5, "reverted")]
        assert_that(rows | beam.Map(lambda row: (row.page_id, row.reason)), equal_to(reasons))
        rows | TagSentences() | WritePairs(tmp_path / "pairs", shards=2)
    build(dumps)
    written = {row["page_id"]: row for row in pq.read_table(tmp_path / "pairs").to_pylist()}
    for row in wnc.load(build.out).to_pylist():
        assert written[row["page_id"]] | {"reason": None} == row | {"reason": None}
    assert [written[row["page_id"]]["reason"] for row in dropped_in(build.out)] == [
        "low_quality",
        "reverted",
    ]
    with pytest.raises(WncError, match="earlier run"):
        WritePairs(tmp_path / "pairs")


def test_a_damaged_file_fails_a_users_pipeline_by_name(dumps):
    (dumps / "3.xml").write_text("<html>")
    with pytest.raises(Exception, match=r"3\.xml is not Media"), beam.Pipeline(FnApiRunner()) as p:
        p | ReadEdits(dumps)


def test_a_wrong_setting_is_refused_when_the_transform_is_made():
    with pytest.raises(WncError, match="try window"):
        AlignSentences(windw=3)
    with pytest.raises(WncError, match="does not apply until; FilterEdits does"):
        FilterPairs(until="2019-12-31")
    with pytest.raises(WncError, match="does not apply drop_edit_wars; build does"):
        FilterPairs(drop_edit_wars=False)


def test_a_batch_is_not_pickled_to_be_measured():
    with beam.Pipeline(FnApiRunner()) as pipeline:
        unpicklable = beam.Map(lambda unit: Batch(unit, [threading.Lock()]))
        batches = through(pipeline | beam.Create([1]), unpicklable)
        assert_that(batches | beam.Map(lambda batch: len(batch.rows)), equal_to([1]))
