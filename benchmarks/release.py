"""Report, release, verify and diff on a million made-up rows of Wikipedia's size and shape.

The peer is DuckDB copying the same shards, which is the least that a release could do.
"""

import argparse
import os
import random
import string
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from wnc.corpus.edits import find_edits
from wnc.corpus.identity import row_id
from wnc.corpus.schema import BIASED_FULL, COLUMNS, SPLITS, schema_of
from wnc.corpus.writer import CorpusWriter

BLOCK_ROWS = 25_000
TEXT_COLUMNS = ("id", "source", "target", "context_before", "context_after")
SCHEMA = schema_of(COLUMNS.keys() - {"topics", "tenure", "confidence", "word_toxicity"})
DUCKDB_COPY = (
    "import duckdb; duckdb.sql('set enable_progress_bar = false'); "
    "duckdb.sql(\"copy (from 'corpus/data/*/*.parquet') to 'copy.parquet' (compression zstd)\")"
)


def block(rng: random.Random) -> pa.Table:
    """Every row is a changed pair with tags and both contexts: the costliest kind."""
    vocabulary = ["".join(rng.choices(string.ascii_lowercase, k=2 + n % 8)) for n in range(30_000)]
    vocabulary[10:30_000:150] = [word + "é" for word in vocabulary[10:30_000:150]]
    zipf = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def sentence() -> list[str]:
        return rng.choices(vocabulary, cum_weights=zipf, k=rng.randint(10, 44))

    rows = []
    for number in range(BLOCK_ROWS):
        tokens, at = sentence(), rng.randrange(8)
        changed = tokens[:at] + sentence()[: rng.randrange(3)] + tokens[at + rng.randint(1, 6) :]
        source, target = " ".join([*tokens, "."]), " ".join([*changed, "."])
        rows.append(
            {
                "id": row_id(number),
                "source": source,
                "target": target,
                "edits": find_edits(source, target),
                "rev_id": number + 1,
                "parent_id": number + 10**9,
                "page_id": number // 3 + 1,
                "title": " ".join(tokens[:2]),
                "timestamp": datetime(2004 + number % 20, 1, 1, tzinfo=UTC),
                "url": f"https://wiki.example.org/w/index.php?diff={number}",
                "context_before": " ".join(sentence()),
                "context_after": " ".join(sentence()),
                "alignment_score": rng.random() * 100,
                "sentences_changed": 1,
                "tokens": tokens,
                "pos": [f"POS{len(token)}" for token in tokens],
                "deps": [f"dep{token[0]}" for token in tokens],
            }
        )
    return pa.Table.from_pylist(rows, SCHEMA)


def write_corpus(folder: Path, rows: int) -> None:
    base = block(random.Random(0))
    with CorpusWriter(str(folder), "build", {BIASED_FULL: SCHEMA.names}) as writer:
        for copy in range(rows // BLOCK_ROWS):
            columns = {name: base[name] for name in SCHEMA.names}
            for name in TEXT_COLUMNS:
                columns[name] = pc.binary_join_element_wise(base[name], f"x{copy}", "")
            for name in ("rev_id", "parent_id", "page_id"):
                columns[name] = pc.add(base[name], copy * BLOCK_ROWS)
            writer.add(BIASED_FULL, SPLITS[max(copy % 20 - 17, 0)], pa.table(columns))
        writer.commit()


def measure(label: str, command: list[str], folder: Path) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *command], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"| {label} | {wall:.1f} | {cpu:.1f} | {usage.ru_maxrss / 1024:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--write", type=Path, help="only write the corpus, to this folder")
    options = parser.parse_args()
    if options.write:
        write_corpus(options.write, options.rows)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Apart, since a child's peak memory starts at its parent's.
        write = [f"--rows={options.rows}", f"--write={folder / 'corpus'}"]
        subprocess.run([sys.executable, "-m", __spec__.name, *write], check=True)
        (folder / "takedown.txt").write_text("".join(f"rev {n}\n" for n in range(1, 20_000, 20)))
        print(f"| {options.rows:,} rows | seconds | CPU seconds | peak MB |\n|---|--:|--:|--:|")
        measure("DuckDB, copying the shards and no more", ["-c", DUCKDB_COPY], folder)
        for command in (
            "report corpus",
            "release corpus --version 1.0.0 --out out",
            "release corpus --version 1.0.1 --out out --exclude takedown.txt",
            "verify out/1.0.0",
            "diff out/1.0.0 out/1.0.1",
        ):
            measure(f"`wnc {command}`", ["-m", "wnc", *command.split()], folder)


if __name__ == "__main__":
    main()
