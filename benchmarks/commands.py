"""The commands that no other benchmark times, each on a small input and on a large one."""

import argparse
import csv
import random
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow.parquet as pq

from benchmarks.measuring import DATA, measure, python, require_data, table, wnc

SMALL_ENCODER = "distilbert/distilroberta-base"


def real_pairs(count: int) -> list[tuple[str, str]]:
    rows = pq.read_table(DATA / "wnc/pairs-train.parquet").to_pylist()
    return [(row["source"], row["target"]) for row in rows if len(row["source"]) < 500][:count]


def write_csv(path: Path, header: str, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header.split(), *rows])


def pairs(folder: Path, size: int) -> list[str]:
    write_csv(folder / "pairs.csv", "source target", rows := real_pairs(size))
    reviews = [(*pair, "bad") for pair in rows[::100]]
    write_csv(folder / "reviews.csv", "source target verdict", reviews)
    return [
        "import pairs.csv --out corpus",
        "wnc.import_files('pairs.csv', 'other')",
        "review corpus reviews.csv",
        "wnc.review('other', 'reviews.csv')",
        "export corpus --format wnc-tsv --out WNC/",
        "wnc.export('other', 'OTHER/', format='wnc-tsv')",
        "train logistic-words --corpus corpus --out model",
        "evaluate model --corpus corpus",
    ]


def sentences(folder: Path, size: int) -> Iterator[str]:
    write_csv(folder / "sentences.csv", "text target", real_pairs(size))
    yield "crowd init sentences.csv --out campaign"
    yield f"crowd simulate campaign --workers {max(20, size // 6)} --out played"
    yield "crowd status played"
    yield "crowd export played"
    # A simulation is never paid, so this scratch copy loses its mark.
    with closing(sqlite3.connect(folder / "played/campaign.db")) as db, db:
        db.execute("DELETE FROM meta WHERE key = 'simulated'")
        (banned,) = db.execute("SELECT name FROM workers WHERE ban IS NOT NULL").fetchone()
    yield "crowd pay played"
    yield f"crowd unban played {banned}"


def answers(folder: Path, size: int) -> list[str]:
    dice = random.Random(0)
    rows = [
        (n // 5, dice.randrange(size // 100), int((n // 5 % 2 == 0) == (dice.random() < 0.8)))
        for n in range(size)
    ]
    write_csv(folder / "answers.csv", "item worker label", rows)
    return ["crowd aggregate answers.csv --out labels.csv"]


def comments(folder: Path, size: int) -> list[str]:
    labelled = pd.read_csv(DATA / "toxicity/jigsaw-2018-train-head.csv.gz", nrows=size)
    labelled.to_csv(folder / "comments.csv", index=False)
    return [
        f"crowd train-classifier comments.csv --out trained --model {SMALL_ENCODER}",
        "crowd select comments.csv --out toxic.parquet --classifier unitary/toxic-bert",
    ]


GROUPS: dict[Callable[[Path, int], Iterable[str]], tuple[int, ...]] = {
    pairs: (1000, 30_000),
    sentences: (120, 1200, 12_000),
    answers: (10_000, 1_000_000),
    comments: (200, 2000),
}


def command_of(line: str) -> list[str]:
    """A line is a call in Python, or the arguments of `wnc`."""
    is_call = line.startswith("wnc.")
    return python(f"import wnc; {line}") if is_call else wnc(*line.split())


def timings(prepare: Callable[[Path, int], Iterable[str]]) -> Iterator[list[str]]:
    with ExitStack() as stack:
        folders = [Path(stack.enter_context(TemporaryDirectory())) for _ in GROUPS[prepare]]
        for lines in zip(*map(prepare, folders, GROUPS[prepare]), strict=True):
            costs = map(measure, map(command_of, lines), folders)
            yield [f"`{lines[-1]}`", *(f"{c.seconds:.1f} s, {c.peak_mb:,.0f} MB" for c in costs)]


def main() -> None:
    names = [group.__name__ for group in GROUPS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    only = parser.parse_args().only
    require_data()
    for group, sizes in GROUPS.items():
        if group.__name__ in only:
            header = ["command", *(f"{size:,} {group.__name__}" for size in sizes)]
            table("Time and peak memory", header, timings(group))


if __name__ == "__main__":
    main()
