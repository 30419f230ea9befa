"""`wnc update` by one day of English Wikipedia's size, on a small corpus and a large one.

The corpus is a small made-up build, stored many times over under other ids: half pairs, and half
neutral sentences. Each of its edits is the last of its page, so every one can be reverted. The
API is an imitation that answers at once.
"""

import argparse
import json
import random
import shutil
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

import wnc_pipelines
from benchmarks.measuring import measure, python, table
from tests.histories import Rev, neutralized_page, write_dump
from tests.servers import Reply, Request, json_reply, serve_host
from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.corpus.reader import Corpus
from wnc.history.harvest import EDITS_PER_GROUP, Harvest
from wnc.mining.plan import Plan, file_in
from wnc_pipelines import building, inputs, request
from wnc_pipelines.aligning import align_units
from wnc_pipelines.choices import Choices
from wnc_pipelines.naming import Access

PAGES_A_FILE, IDS_A_FILE = 800, 1_000_000
DAY = {"revisions": 100_000, "on pages of the corpus": 10_000, "reverts": 100, "cued": 100}
UNPACED = (
    "import sys, wnc.cli, wnc_pipelines, wnc.history.api as api\n"
    "api.SECONDS_BETWEEN_REQUESTS = api.SECONDS_AFTER_SLOW_REPLY = 0\n"
)
CALLS = {
    "`wnc update`": "wnc.cli.main(['update', sys.argv[1], '--contact', 'me@example.org'])",
    "`wnc_pipelines.update`": "wnc_pipelines.update(sys.argv[1], contact='me@example.org')",
}


def copy(source: str, target: str, number: int, group_rows: int | None = None) -> None:
    """The same rows as other pages, revisions and sentences."""
    rows = pq.read_table(source)
    for index, name in enumerate(rows.column_names):
        if name.endswith(("_id", "_key")) and rows[name].type == pa.int64() and name != "editor_id":
            shifted = pc.add(rows[name], number * IDS_A_FILE)
            column = pc.if_else(pc.equal(rows[name], 0), 0, shifted)
        elif name in ("id", "source", "target"):
            column = pc.binary_join_element_wise(rows[name], f"x{number}", "")
        else:
            continue
        rows = rows.set_column(index, rows.field(name), column)
    pq.write_table(rows, target, group_rows, compression="zstd")


def large_build(scratch: Path, base: str, files: int) -> BuildFolder:
    pages = [neutralized_page(n) for n in range(1, PAGES_A_FILE + 1)]
    folder = BuildFolder(scratch / "corpus")
    dump = write_dump(scratch / "dump.xml", pages, base=base)
    wnc_pipelines.build(dump, folder.location, min_quality=0)
    (known,), plan = inputs.held(folder), Plan.recalled(folder)
    first = known.harvest(folder)
    for number in range(1, files):
        other = Harvest(folder.harvests, resume.work_key(number))
        for part in "edits", "baseline", "ends", "pages", "texts":
            name, group_rows = f"{part}.parquet", EDITS_PER_GROUP if part == "edits" else None
            copy(first.file(name), other.file(name), number, group_rows)
        open_pages = [page.id + number * IDS_A_FILE for page in pages]
        storage.write_json(other.file("json"), first.summary() | {"open_pages": open_pages})
        source = replace(known.source, location=f"/gone/{number}", name=f"dump{number}.xml")
        inputs.record(folder, inputs.Input(source, f"{number}", other.key))
    request.record(folder, request.BuildRequest([each.source for each in inputs.held(folder)]))
    choices = Choices.recalled(folder)
    units = align_units(
        building.gather(folder, choices, Access()), choices.settings_in_force(), Access()
    )
    scorer = plan.details["scorer"]["fingerprint"]
    numbers = {resume.work_key(number): number for number in range(1, files)}
    for unit in units:
        if number := numbers.get(Path(unit.name).name.partition(".")[0]):
            part = unit.row_groups[0] // len(unit.row_groups)
            copy(file_in(folder.aligned, plan.aligned[part]), unit.output, number)
            scores = file_in(folder.scores, resume.work_key(unit.key, scorer))
            copy(file_in(folder.scores, plan.scores[part]), scores, 0)
    wnc_pipelines.build(out=folder.location)
    return folder


class Day:
    """The API of a wiki on which one day has passed."""

    def __init__(self, base: str, files: int) -> None:
        self.base, self.texts, self.pages = base, {}, []
        held = random.Random(0).sample(range(files * PAGES_A_FILE), DAY["on pages of the corpus"])
        for number in range(DAY["revisions"]):
            rev_id, page_id = 10**11 + 2 * number, 10**11 + number
            page, summary, parent = neutralized_page(number % PAGES_A_FILE + 1), "typo", rev_id - 1
            text = f"Something else, {number}."
            if number < len(held):
                file, page = (
                    held[number] // PAGES_A_FILE,
                    neutralized_page(held[number] % PAGES_A_FILE + 1),
                )
                page_id, parent = (n + file * IDS_A_FILE for n in (page.id, page.revisions[1].id))
                text = page.revisions[0].text if number < DAY["reverts"] else text
            elif number < len(held) + DAY["cued"]:
                before, after = neutralized_page(PAGES_A_FILE + number).revisions
                self.texts |= {parent: before.text, rev_id: after.text}
                summary, text = "npov", after.text
            rev = Rev(rev_id, text, minute=10**6 + number // 70)
            listed = {"revid": rev_id, "parentid": parent, "timestamp": rev.timestamp}
            listed |= {"sha1": rev.sha1, "comment": summary, "user": "Ann", "userid": 7}
            self.pages.append({"pageid": page_id, "title": page.title, "revisions": [listed]})

    def __call__(self, asked: Request) -> Reply:
        answer, more = {"general": {"base": self.base, "lang": "en"}}, {}
        if asked.query.get("list") == "allrevisions":
            start = int(asked.query.get("arvcontinue", 0))
            answer = {"allrevisions": self.pages[start : start + 500]}
            more = (
                {"continue": {"arvcontinue": start + 500}} if start + 500 < len(self.pages) else {}
            )
        elif rev_ids := asked.query.get("revids"):
            slots = {int(n): {"main": {"content": self.texts[int(n)]}} for n in rev_ids.split("|")}
            answer = {
                "pages": [{"revisions": [{"revid": n, "slots": s} for n, s in slots.items()]}]
            }
        return json_reply({"query": answer, **more})


def updates(rows: int) -> Iterator[list[str]]:
    files = max(rows // (2 * PAGES_A_FILE), 13)
    with TemporaryDirectory() as scratch, serve_host() as host:
        base = f"{host.url}/wiki/Main_Page"
        built = large_build(Path(scratch), base, files).location
        host.routes["/w/api.php"] = Day(base, files)
        rows = sum(map(Corpus(built).rows, ("biased-full", "neutral")))
        for number, (name, call) in enumerate(CALLS.items()):
            folder, asked = shutil.copytree(built, f"{built}{number}"), len(host.requests)
            cost = measure(python(UNPACED + call, folder))
            reverted = Corpus(folder).manifest["counts"]["revisions_dropped"]["reverted"]
            assert reverted == DAY["reverts"], reverted
            figures = [rows, len(host.requests) - asked, cost.seconds, cost.peak_mb]
            yield [name, *(f"{n:,.0f}" for n in figures)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[25_000, 2_000_000])
    rows = chain.from_iterable(map(updates, parser.parse_args().rows))
    table(f"One day: {json.dumps(DAY)}", ["", "rows", "requests", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
