"""Harvests one dump into a work folder, and joins the pages that are split over dumps."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wnc import resume, storage
from wnc.history.decoding import decode
from wnc.history.edit import AUTHORSHIP, EDITS, Edit, harvest_folder
from wnc.history.elements import Outline, Page, host_of, outline
from wnc.history.scanner import NEARBY, Boundary, Scanner
from wnc.rows import read_table, write_rows

# Raise it when harvest would store something else for the same dump.
HARVEST_VERSION = 1
EDITS_PER_GROUP = 100
_BOUNDARY = pa.schema(
    [
        ("page_id", pa.int64()),
        ("title", pa.string()),
        ("number", pa.int64()),
        ("deferred", pa.bool_()),
        ("xml", pa.large_binary()),
    ]
)


@dataclass(frozen=True)
class Harvest:
    """The files harvested from one dump. The summary is written last and marks them finished."""

    folder: str
    key: str

    @classmethod
    def of(cls, out: str, fingerprint: str) -> "Harvest":
        return cls(harvest_folder(out), resume.work_key(fingerprint, HARVEST_VERSION))

    def file(self, part: str) -> str:
        return storage.join(self.folder, f"{self.key}.{part}")

    @property
    def edits(self) -> str:
        return self.file("edits.parquet")

    @property
    def baseline(self) -> str:
        return self.file("baseline.parquet")

    @property
    def finished(self) -> bool:
        return storage.exists(self.file("json"))

    def summary(self) -> dict[str, Any]:
        summary: dict[str, Any] = storage.read_json(self.file("json"))
        return summary


def harvest_dump(
    path: Path, harvest: Harvest, threads: int = 1, report: Callable[[float], None] = lambda _: None
) -> None:
    """`report` hears the share of the dump that is done."""

    def chunks() -> Iterator[bytes]:
        for chunk, share in decode(path, threads):
            report(share)
            yield chunk

    scanner = Scanner()
    deferred_by_page: dict[int, bool] = defaultdict(bool)
    with (
        write_rows(harvest.edits, EDITS, EDITS_PER_GROUP) as add_edit,
        write_rows(harvest.baseline, AUTHORSHIP) as add_untagged,
        write_rows(harvest.file("boundary.parquet"), _BOUNDARY) as add_boundary,
    ):
        for found in scanner.scan(chunks()):
            if isinstance(found, Edit):
                add_edit(vars(found), sum(map(len, found.texts)))
                continue
            page = {"site": scanner.site.base, "page_id": found.page.id, "title": found.page.title}
            if isinstance(found, Boundary):
                deferred_by_page[found.page.id] |= found.deferred
                add_boundary(page | found._asdict() | {"xml": bytes(found.xml)}, len(found.xml))
            else:
                revision = found.revision._replace(text="")
                add_untagged(page | revision._asdict() | {"rev_id": revision.id}, 0)
    summary = {
        "site": asdict(scanner.site),
        "revisions": scanner.revisions,
        "boundary_pages": list(deferred_by_page.items()),
    }
    storage.write_json(harvest.file("json"), summary)


def join_pieces(out: str, harvests: Sequence[Harvest]) -> Harvest:
    """The edits that were deferred at the ends of these dumps, as one more harvest."""
    joined = Harvest(
        harvest_folder(out), resume.work_key("joined", sorted(h.key for h in harvests))
    )
    if storage.exists(joined.edits):
        return joined
    pieces: dict[tuple[str, int], list[Harvest]] = defaultdict(list)
    wanted = {}
    for harvest in harvests:
        summary = harvest.summary()
        for page_id, has_deferred in summary["boundary_pages"]:
            page = (host_of(summary["site"]["base"]), page_id)
            pieces[page].append(harvest)
            if has_deferred:
                wanted[page] = summary["site"]["base"]
    with write_rows(joined.edits, EDITS, EDITS_PER_GROUP) as add:
        for page, site in sorted(wanted.items()):
            for edit in _deferred_edits(pieces[page], page[1], site):
                add(vars(edit), sum(map(len, edit.texts)))
    return joined


def _deferred_edits(pieces: Sequence[Harvest], page_id: int, site: str) -> Iterator[Edit]:
    def boundary(piece: Harvest) -> list[dict[str, Any]]:
        table = read_table(piece.file("boundary.parquet"))
        rows: list[dict[str, Any]] = table.filter(pc.field("page_id") == page_id).to_pylist()
        return list({row["number"]: row for row in rows}.values())

    def middle(piece: Harvest) -> tuple[bytes, int]:
        """A time to order pieces by. A piece's first revision may be an import, dated far off."""
        times = sorted(outline(row["xml"])[:2] for row in boundary(piece))
        return times[len(times) // 2]

    # A page may have hundreds of pieces, so only the revisions still within reach are held.
    held: list[Outline] = []
    waiting: dict[int, Page] = {}
    for piece in [*sorted(pieces, key=middle), None]:
        for row in boundary(piece) if piece else []:
            revision = outline(row["xml"])
            if all(other.id != revision.id for other in held):
                held.append(revision)
            if row["deferred"]:
                waiting[revision.id] = Page(page_id, row["title"], True)
        for index, revision in enumerate(held[:-NEARBY] if piece else held):
            if page := waiting.pop(revision.id, None):
                neighbours = held[max(0, index - NEARBY) : index + NEARBY + 1]
                yield Edit.among(neighbours, revision, page, site)
        del held[: -2 * NEARBY]
