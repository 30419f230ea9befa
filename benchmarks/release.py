"""The commands that read a corpus, on made-up rows of Wikipedia's size and shape.

The peers are DuckDB copying the same shards, the least that a release could do, and pandas.
"""

import argparse
import os
import random
import shutil
import string
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import accumulate
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from benchmarks.measuring import measure, python, table, wnc
from wnc.corpus.edits import find_edits
from wnc.corpus.identity import row_id
from wnc.corpus.schema import BIASED_FULL, COLUMNS, SPLITS, schema_of
from wnc.corpus.writer import CorpusWriter

BLOCK_ROWS = 25_000
TEXT_COLUMNS = ("id", "source", "target", "context_before", "context_after")
# The columns of a build are those up to its tags.
SCHEMA = schema_of(list(COLUMNS)[: list(COLUMNS).index("deps") + 1])
DUCKDB_COPY = (
    "import duckdb; duckdb.sql('set enable_progress_bar = false'); "
    "duckdb.sql(\"copy (from 'corpus/data/*/*.parquet') to 'copy.parquet' (compression zstd)\")"
)
DUCKDB_JSON = (
    "import duckdb; duckdb.sql('set enable_progress_bar = false'); "
    "duckdb.sql(\"copy (from 'corpus/data/*/*.parquet') to 'copy.jsonl' (format json)\")"
)
READ_TABLE = (
    "from wnc.tables.reading import read_table\n"
    "for row in read_table('corpus/a.csv', {'source': ['source'], 'target': ['target']}): pass"
)
READ_PANDAS = (
    "import pandas\n"
    "for chunk in pandas.read_csv('corpus/a.csv', chunksize=10_000):\n"
    "    for row in chunk.itertuples(): pass"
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
                "language": "en",
                "quality": rng.random(),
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
        corpus = writer.commit(licence="cc0-1.0")
    pyarrow.csv.write_csv(corpus.load(BIASED_FULL, columns=["source", "target"]), folder / "a.csv")


# A command, and the same through Python. After the takedown, the shards are older than it.
OPERATIONS = {
    "report corpus": "report('corpus')",
    "export corpus --format jsonl --out a.jsonl": "export('corpus', 'a.jsonl', format='jsonl')",
    "fit-scorer corpus --out scorer": "fit_scorer('corpus', 'scorer')",
    "release corpus --version 1.0.0 --out out": "release('corpus', '1.0.0', 'out')",
    "verify out/1.0.0": "verify('out/1.0.0')",
    "release corpus out --version 1.0.0 --out both": "release(['corpus', 'out'], '1.0.0', 'both')",
    "release corpus --version 1.0.1 --out out --exclude takedown.txt": (
        "release('corpus', '1.0.1', 'out', exclude='takedown.txt')"
    ),
    "diff out/1.0.0 out/1.0.1": "diff('out/1.0.0', 'out/1.0.1')",
    "publish out published --waive-recheck": "publish('out', 'published', waive_recheck=True)",
    "export corpus --format jsonl --out b.jsonl": "export('corpus', 'b.jsonl', format='jsonl')",
}
SCRIPTS = {
    "`wnc.load`": "import wnc; wnc.load('corpus')",
    "`wnc.load` with `min_quality`": "import wnc; wnc.load('corpus', min_quality=0.5)",
    "peer: DuckDB, copying the shards and no more": DUCKDB_COPY,
    "peer: DuckDB, writing JSON lines": DUCKDB_JSON,
    "wnc's table reader, every row of a CSV": READ_TABLE,
    "peer: pandas in chunks, the same rows": READ_PANDAS,
}


def write_inputs(folder: Path, rows: int) -> None:
    write_corpus(folder / "corpus", rows)
    (folder / "takedown.txt").write_text("".join(f"rev {n}\n" for n in range(1, 20_000, 20)))


def timings(scratch: Path, rows: int) -> Iterator[list[str]]:
    def cell(command: list[str], folder: Path) -> str:
        cost = measure(command, folder)
        return f"{cost.seconds:.1f} s, {cost.peak_mb:,.0f} MB"

    write_inputs(for_commands := scratch / "commands", rows)
    for_python = shutil.copytree(for_commands, scratch / "python")
    for label, script in SCRIPTS.items():
        yield [label, "", cell(python(script), for_python)]
    for line, call in OPERATIONS.items():
        script = python(f"import wnc; wnc.{call}")
        yield [f"`wnc {line}`", cell(wnc(*line.split()), for_commands), cell(script, for_python)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[BLOCK_ROWS, 2_000_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["XDG_STATE_HOME"] = scratch
            header = ["", "the command", "Python"]
            table(f"Time and peak memory, {rows:,} rows", header, timings(Path(scratch), rows))


if __name__ == "__main__":
    main()
