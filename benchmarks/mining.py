"""Align and assemble on real edits, assemble on millions of rows, and start-up times."""

import argparse
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.measuring import DATA, measure, python, require_data, table, wnc
from wnc.build_folder import BuildFolder
from wnc.corpus.reader import Corpus
from wnc.history.harvest import EDITS_PER_GROUP
from wnc.mining.plan import Plan, file_in
from wnc_pipelines import inputs

ASSEMBLE = (
    "import sys; from wnc.mining.assemble import assemble\n"
    "from wnc.build_folder import BuildFolder\n"
    "assemble(BuildFolder(sys.argv[1]))"
)
NUMBERS = ("page_id", "rev_id", "source_key", "target_key")
TEXTS = ("id", "source", "target")
SKIPPED = ("unreadable", "not_about_neutrality", "revert", "reverted")


def copy_of(rows: pa.Table, number: int) -> pa.Table:
    """The same rows as other pages, revisions and sentences."""
    for name in set(NUMBERS + TEXTS) & set(rows.column_names):
        column = (
            pc.add(rows[name], number << 32)
            if name in NUMBERS
            else pc.binary_join_element_wise(rows[name], f"x{number}", "")
        )
        rows = rows.set_column(rows.schema.get_field_index(name), rows.field(name), column)
    return rows


def refilter(out: Path, repeats: int) -> Iterator[list[str]]:
    """The whole command is timed: start-up, align, score, assemble and the report."""
    folder = BuildFolder(out)
    for file in {known.harvest(folder).edits for known in inputs.held(folder)}:
        edits = pq.read_table(file)
        with pq.ParquetWriter(file, edits.schema, compression="zstd") as writer:
            for number in range(repeats if len(edits) else 0):
                writer.write_table(copy_of(edits, number), EDITS_PER_GROUP)
    for reverts, workers in ("true", 1), ("true", 2), ("false", 1), ("false", 2):
        # Another limit makes every unit stale, and changes no row.
        settings = [
            "--set",
            f"max_text_chars={10**7 + workers}",
            "--set",
            f"drop_reverts={reverts}",
        ]
        cost = measure(wnc("build", "--out", out, *settings, "--workers", workers))
        counts = Corpus(str(out)).manifest["counts"]
        skipped = sum(counts["revisions_dropped"].get(reason, 0) for reason in SKIPPED)
        aligned = counts["revisions_tagged"] - skipped
        rate = aligned / cost.seconds / workers
        yield [reverts, f"{workers}", f"{aligned:,}", f"{cost.seconds:.1f}", f"{rate:.0f}"]


def assemble(real: Path, scratch: Path, sizes: list[int]) -> Iterator[list[str]]:
    plan = Plan.recalled(built := BuildFolder(real))
    aligned = pa.concat_tables(pq.read_table(file_in(built.aligned, k)) for k in plan.aligned)
    scores = pa.concat_tables(pq.read_table(file_in(built.scores, k)) for k in plan.scores)
    for size in sizes:
        folder = BuildFolder(scratch / f"assemble-{size}")
        keys = [f"{number:06}" for number in range(-(-size // len(aligned)))]
        replace(plan, aligned=keys, scores=["all"] * len(keys)).record(folder)
        for place in folder.aligned, folder.scores:
            Path(place).mkdir()
        pq.write_table(scores, file_in(folder.scores, "all"))
        for number, key in enumerate(keys):
            pq.write_table(copy_of(aligned, number), file_in(folder.aligned, key))
        cost = measure(python(ASSEMBLE, folder.location))
        yield [f"{len(keys) * len(aligned):,}", f"{cost.seconds:.1f}", f"{cost.peak_mb:,.0f}"]


def explain(out: Path) -> list[str]:
    corpus = Corpus(str(out))
    cost = measure(wnc("explain", out, corpus.load("biased-full")["rev_id"][0]))
    return [f"{corpus.manifest['counts']['revisions_tagged']:,}", f"{cost.seconds:.1f}"]


def small_runs(scratch: Path) -> Iterator[list[str]]:
    yield ["`wnc --help`", f"{min(measure(wnc('--help')).seconds for _ in range(5)):.2f}"]
    for label, source in ("--sample", "--sample"), ("HISTORIES", DATA / "history"):
        cost = measure(wnc("build", source, "--out", scratch / Path(source).name))
        yield [f"`wnc build {label}`", f"{cost.seconds:.1f}"]
    copy = shutil.copytree(scratch / "history", scratch / "copy")
    cost = measure(wnc("build", "--out", copy, "--set", "min_quality=0.9"))
    yield ["`wnc build --set min_quality=0.9`, after that", f"{cost.seconds:.1f}"]
    call = f"import wnc_pipelines as w; w.build({str(DATA / 'history')!r}, {f'{scratch}/py'!r})"
    yield [
        "`wnc_pipelines.build(HISTORIES)`",
        f"{measure(python(call)).seconds:.1f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=15, help="of the real edits")
    parser.add_argument("--rows", type=int, nargs="*", default=[300_000, 2_000_000])
    options = parser.parse_args()
    require_data()
    with TemporaryDirectory() as name:
        scratch = Path(name)
        table("Small runs", ["command", "seconds"], small_runs(scratch))
        explained = [explain(scratch / "history")]
        header = ["drop_reverts", "workers", "revisions aligned", "seconds", "a second a core"]
        table("Refiltering a harvest", header, refilter(scratch / "history", options.repeats))
        explained.append(explain(scratch / "history"))
        table("`wnc explain`", ["cued revisions", "seconds"], explained)
        sizes = assemble(scratch / "py", scratch, options.rows)
        table("Assemble, with the report", ["rows", "seconds", "peak MB"], sizes)


if __name__ == "__main__":
    main()
