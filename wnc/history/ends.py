"""The outlines of the revisions near each end of an article's history in a file.

Another file may hold what comes before or after. These rows let the join find reverts across the
cut without reading either dump again. They hold no text.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from wnc import rows, storage
from wnc.history.elements import SHA1_OF_NOTHING, Outline, sha1_of
from wnc.history.lineage import REVERT_DEPTH

# How many revisions are kept on each side of a break: as far as a revert reaches.
REACH = REVERT_DEPTH + 1
ENDS = pa.schema(
    [
        ("page_id", pa.int64()),
        # The revision's place in the file, and the place of the last break up to there.
        ("number", pa.int64()),
        ("run", pa.int64()),
        ("rev_id", pa.int64()),
        ("parent_id", pa.int64()),
        ("timestamp", pa.binary(20)),
        # The first eight digits, in base 36.
        ("sha1", pa.binary(8)),
        # Only behind a break that resumes a history, where it may name what an undo undid.
        ("summary_xml", pa.binary()),
    ]
)
# A row for each `<page>` of an article. Only one that resumes a history has its title here.
PAGES = pa.schema([("page_id", pa.int64()), ("title", pa.string())])
# Any other page that resumes a history may have been an article. It gets this, which is no title.
NO_ARTICLE = "#"
_NO_SHA1 = (bytes(8), SHA1_OF_NOTHING[:8].encode())
Columns = dict[str, Any]


def write_tables(
    location: str, schema: pa.Schema
) -> AbstractContextManager[Callable[[pa.Table], None]]:
    """Yields a function that adds a row group. Ids rise, so they are stored as differences."""
    encodings = {f.name: "DELTA_BINARY_PACKED" for f in schema if f.type == pa.int64()}
    return rows.write_tables(location, schema, column_encoding=encodings)


@dataclass
class Stretch:
    """Revisions that stand next to each other in a file, from its `first` on.

    A `gap` on a side means that the file has revisions there which were not stored.
    """

    revisions: list[Outline]
    first: int = 0
    gap_before: bool = False
    gap_after: bool = False


def stored_outline(row: Columns) -> Outline:
    """The outline in a row of `ENDS`."""
    fields = row["timestamp"], row["rev_id"], row["parent_id"], row["summary_xml"] or b""
    return Outline(*fields, known_fingerprint=None if row["sha1"] in _NO_SHA1 else row["sha1"])


def end_row(outline: Outline) -> Columns:
    """A revision's own columns of `ENDS`, from its XML."""
    return {
        "rev_id": outline.id,
        "parent_id": outline.parent_id,
        "timestamp": outline.timestamp[:20].ljust(20, b"\0"),
        "sha1": sha1_of(outline.xml)[:8].ljust(8, b"\0"),
        "summary_xml": outline.summary_xml,
    }


def among(ids: pa.ChunkedArray, wanted: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Which ids are in the sorted array. Arrow's `is_in` would hash that anew for every file."""
    values = ids.fill_null(-1).to_numpy()
    found: NDArray[np.bool_] = wanted.searchsorted(values) < wanted.searchsorted(values, "right")
    return found


def read_stretches(location: str, page_ids: NDArray[np.int64]) -> dict[int, list[Stretch]]:
    """What a file of ends holds of these pages, whose ids are sorted."""
    stretches: dict[int, list[Stretch]] = defaultdict(list)
    last: Columns = {"run": None}
    with storage.open_read(location) as file:
        ends = pq.ParquetFile(file)
        for group in range(ends.num_row_groups):
            chosen = among(ends.read_row_group(group, ["page_id"])[0], page_ids)
            if not chosen.any():
                continue
            for row in ends.read_row_group(group).filter(chosen).to_pylist():
                of_page, same_run = stretches[row["page_id"]], row["run"] == last["run"]
                if not (of_page and row["number"] == last["number"] + 1 and same_run):
                    if same_run:
                        of_page[-1].gap_after = True
                    of_page.append(Stretch([], row["number"], gap_before=same_run))
                of_page[-1].revisions.append(stored_outline(row))
                last = row
    return stretches
