"""A tagged revision with both its texts: what harvest stores, and align reads."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Any, Self

import pyarrow as pa
import pyarrow.parquet as pq

from wnc import storage
from wnc.history.elements import Missing, Outline, Page, parse_revision, script_url
from wnc.history.lineage import trace
from wnc.rows import group_sizes, read_table

# What the baseline sample of untagged edits has too.
AUTHORSHIP = pa.schema(
    [
        ("site", pa.string()),
        ("page_id", pa.int64()),
        ("title", pa.string()),
        ("rev_id", pa.int64()),
        ("timestamp", pa.timestamp("ms", tz="UTC")),
        ("editor", pa.string()),
        ("editor_id", pa.int64()),
    ]
)
EDITS = pa.schema(
    [
        *AUTHORSHIP,
        ("parent_id", pa.int64()),
        ("comment", pa.string()),
        ("restores_earlier_text", pa.bool_()),
        ("reverted", pa.bool_()),
        ("missing", pa.string()),
        # Before and after, side by side, so that compression stores what they share once.
        ("texts", pa.list_(pa.string())),
    ]
)


@dataclass(frozen=True)
class Edit:
    site: str
    page_id: int
    title: str
    rev_id: int
    timestamp: datetime
    editor: str | None
    editor_id: int | None
    parent_id: int | None
    comment: str
    restores_earlier_text: bool
    reverted: bool
    missing: str | None
    texts: Sequence[str]

    @classmethod
    def among(cls, neighbours: Sequence[Outline], tagged: Outline, page: Page, site: str) -> Self:
        lineage = trace(tagged, neighbours)
        revision = parse_revision(tagged.xml)
        parent_id = tagged.parent_id or None
        before: Outline | str = lineage.parent
        if isinstance(before, Outline):
            parent_id, before = before.id, parse_revision(before.xml).text
        if revision.text is Missing.STUB and before is Missing.PARENT_UNAVAILABLE:
            before = Missing.STUB
        return cls(
            site=site,
            page_id=page.id,
            title=page.title,
            rev_id=revision.id,
            timestamp=revision.timestamp,
            editor=revision.editor,
            editor_id=revision.editor_id,
            parent_id=parent_id,
            comment=revision.comment,
            restores_earlier_text=lineage.restores_earlier_text,
            reverted=lineage.reverted,
            **text_fields(before, revision.text),
        )

    @property
    def url(self) -> str | None:
        """The diff on the wiki, which credits the authors."""
        script = script_url(self.site, "index.php")
        return script and f"{script}?diff={self.rev_id}&oldid={self.parent_id or 'prev'}"


def text_fields(before: str | Missing, after: str | Missing) -> dict[str, Any]:
    """An edit's `missing` and `texts`. The API can make up for a stub, but for no other gap."""
    gaps = [text for text in (after, before) if isinstance(text, Missing)]
    if gaps:
        return {"missing": min(gaps, key=lambda gap: gap is Missing.STUB), "texts": ()}
    return {"missing": None, "texts": (before, after)}


def read_row_groups(location: str, groups: Sequence[int] | None = None) -> Iterator[Edit]:
    with storage.open_read(location) as file:
        edits = pq.ParquetFile(file)
        for group in range(edits.num_row_groups) if groups is None else groups:
            for row in edits.read_row_group(group, use_threads=False).to_pylist():
                yield Edit(**row)


def read_without_texts(location: str) -> pa.Table:
    return read_table(location, [name for name in EDITS.names if name != "texts"])


def find_edit(folder: str, rev_id: int) -> Edit | None:
    """Of several copies, one that has its texts."""
    copies = []
    for location in edit_files(folder):
        row = read_table(location, ["rev_id"])[0].index(rev_id).as_py()
        if row >= 0:
            group = bisect_right(list(accumulate(group_sizes(location))), row)
            copies += [edit for edit in read_row_groups(location, [group]) if edit.rev_id == rev_id]
    return min(copies, key=lambda edit: (not edit.reverted, not edit.texts), default=None)


def harvest_folder(folder: str) -> str:
    return storage.join(folder, "work", "harvest")


def edit_files(folder: str, part: str = "edits") -> list[str]:
    harvests = harvest_folder(folder)
    names = storage.list_files(harvests)
    return [storage.join(harvests, name) for name in names if name.endswith(f".{part}.parquet")]
