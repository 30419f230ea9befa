"""Harvests of format 1, which kept the ends of only a file's first and last page."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.history.api import Api, Json
from wnc.history.edit import Edit
from wnc.history.elements import Outline, Page, as_timestamp, host_of, sha1_of_text, text_of
from wnc.history.ends import ENDS, PAGES, REACH, Stretch, end_row, stored_outline, write_tables
from wnc.history.harvest import Harvest, write_edits
from wnc.history.lineage import NEARBY, undoes
from wnc.history.stubs import REVISION_PROPERTIES, revision_xml
from wnc.history.texts import write_texts
from wnc.languages.cues import Cues
from wnc.output import note
from wnc.progress import progress
from wnc.rows import read_table

_MIGRATED = ".migrated"


def is_migrated(harvest: Harvest) -> bool:
    """Whether `with_ends` made it. Its edits reach a build only through the join."""
    return harvest.key.endswith(_MIGRATED)


def were_joined(harvests: Sequence[Harvest]) -> bool:
    """Whether format 1 joined these harvests, which it did once it had read every source."""
    key = resume.work_key("joined", sorted({harvest.key for harvest in harvests}))
    return storage.exists(Harvest(harvests[0].folder, key).edits)


def with_ends(old: Harvest) -> Harvest:
    """The harvest itself, unless it is of format 1.

    Then it is the ends that it kept, and the edits that waited there, in today's form. The old
    files stay as they are.
    """
    if old.summary()["format"] > 1:
        return old
    new = Harvest(old.folder, old.key + _MIGRATED)
    if new.finished:
        return new
    summary, cues = old.summary(), Cues()
    ends: list[dict[str, Any]] = []
    with write_edits(new.edits) as add_edit, write_texts(new.texts) as add_text:
        for page_id, of_page in groupby(_boundary(old), lambda row: row["page_id"]):
            rows = list(of_page)
            outlines = {row["number"]: Outline.read(row["xml"]) for row in rows}
            for row in rows:
                number, own = row["number"], outlines[row["number"]]
                place = {"page_id": page_id, "number": number, "run": rows[0]["number"]}
                ends.append(place | end_row(own))
                add_text(own.id, text_of(own.xml))
                if row["deferred"]:
                    near = [other for n, other in outlines.items() if abs(n - number) <= NEARBY]
                    page = Page(page_id, row["title"], True)
                    add_edit(Edit.among(near, own, page, summary["site"]["base"], cues))
    page_ids = [page_id for page_id, _ in summary["boundary_pages"]]
    with write_tables(new.ends, ENDS) as add_ends, write_tables(new.pages, PAGES) as add_pages:
        add_ends(pa.Table.from_pylist(ends, ENDS))
        add_pages(pa.Table.from_pylist([{"page_id": page_id} for page_id in page_ids], PAGES))
    times = [row["timestamp"].decode(errors="replace") for row in ends]
    for file in old.edits, old.baseline:
        newest = pc.max(read_table(file, ["timestamp"])[0]).as_py()
        times += [as_timestamp(newest)] if newest else []
    details = {"newest": max(times, default=""), "open_pages": page_ids, "language": "en"}
    storage.write_json(new.file("json"), summary | details)
    return new


def _boundary(old: Harvest) -> Iterator[dict[str, Any]]:
    """The two ends of a short file overlap, and the later copy of a row says if it waited."""
    location = old.file("boundary.parquet")
    numbers = read_table(location, ["number"])[0].to_pylist()
    last = {number: position for position, number in enumerate(numbers)}
    with storage.open_read(location) as file:
        rows = (row for batch in pq.ParquetFile(file).iter_batches(1) for row in batch.to_pylist())
        yield from (row for position, row in enumerate(rows) if last[row["number"]] == position)


def add_ends(
    folder: BuildFolder,
    site: str,
    stretches: dict[int, list[Stretch]],
    pages: set[int],
    api: Callable[[], Api] | None,
) -> set[int]:
    """Add to `stretches` how these pages ended in format 1's dumps, which only the API can tell.

    Returns the pages that would need a request, if there is no `api`.
    """
    stored, lacking = {}, {}
    for page_id in sorted(pages):
        known = (revision for stretch in stretches[page_id] for revision in stretch.revisions)
        first = min(known, key=lambda revision: revision.timestamp, default=None)
        if first and first.parent_id:
            name = f"{resume.work_key(host_of(site), page_id, first.parent_id)}.json"
            stored[page_id] = storage.join(folder.updates, "ends", name)
            if not storage.exists(stored[page_id]):
                lacking[page_id] = first.parent_id
    if lacking and api:
        note(
            f"A harvest by an earlier wnc lacks the ends of {len(lacking):,} pages: a request each"
        )
        with progress("Listing the ends of pages", len(lacking)) as report:
            for done, (page_id, rev_id) in enumerate(lacking.items(), 1):
                storage.write_json(stored[page_id], _revisions_up_to(api(), page_id, rev_id))
                report(done)
        lacking = {}
    for page_id in stored.keys() - lacking.keys():
        outlines = (Outline.read(revision_xml(r)) for r in storage.read_json(stored[page_id]))
        stretches[page_id].append(Stretch([stored_outline(end_row(each)) for each in outlines]))
    return set(lacking)


def _revisions_up_to(api: Api, page_id: int, rev_id: int) -> list[Json]:
    """Oldest first. There are none if the wiki has deleted that revision."""
    question = {"prop": "revisions", "pageids": page_id, "rvstartid": rev_id, "rvlimit": REACH}
    reply = next(
        api.query(question | {"rvprop": REVISION_PROPERTIES}, tolerate=["badid_rvstartid"])
    )
    return [r for page in reply.get("pages", ()) for r in page.get("revisions", ())][::-1]


def plainly_reverted(edit: Edit, stretches: Sequence[Stretch], cues: Cues) -> bool:
    """Without the API, what can be told from the edit's own texts and some later revisions."""
    before, after = (sha1_of_text(text.encode())[:8] for text in edit.texts or ("", ""))
    return any(
        (other.fingerprint() == before != after) or undoes(other, edit.rev_id, cues)
        for stretch in stretches
        for other in stretch.revisions
        if other.timestamp >= as_timestamp(edit.timestamp).encode()
    )
