"""`wnc browse`, on made-up rows of Wikipedia's size and shape."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil

from benchmarks.measuring import table, wnc
from benchmarks.release import write_corpus
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import BIASED_FULL


def views(folder: Path) -> dict[str, dict[str, str]]:
    row = next(Corpus(str(folder)).batches(BIASED_FULL, "train")).slice(0, 1).to_pylist()[0]
    edit, words = row["edits"][0], row["source"].split()
    return {
        "the first search, which waits for the index": {"text": words[9]},
        "text: a phrase": {"text": " ".join(words[3:6])},
        "text: nothing matches": {"text": "a glorious bridge"},
        "text: nearly every row matches": {"text": "e"},
        "the same, with two filters": {"text": "e", "split": "test", "year": "2010"},
        "a removed word": {"removed": row["source"][edit["start"] : edit["end"]].split()[0]},
        "an added word": {"added": words[0]},
        "an article": {"article": row["title"]},
        "filters alone, in another order": {"year": "2010", "order": "newest"},
    }


def browse(folder: Path) -> Iterator[list[str]]:
    asked = {"from the command to its first page": {}} | views(folder)
    start, used = time.perf_counter(), 0.0
    with subprocess.Popen(wnc("browse", folder, "--json"), stdout=subprocess.PIPE) as server:
        try:
            url, process = json.loads(server.stdout.readline())["url"], psutil.Process(server.pid)
            for name, query in asked.items():
                with urlopen(f"{url}?{urlencode(query)}") as page:
                    page.read()
                seconds, before, used = (
                    time.perf_counter() - start,
                    used,
                    sum(process.cpu_times()[:2]),
                )
                memory = f"{process.memory_info().rss / 1e6:,.0f} MB"
                yield [name, f"{seconds:.2f} s", f"{used - before:.2f} s", memory]
                start = time.perf_counter()
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--corpus", type=Path, help="use this corpus, and make none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not (folder := options.corpus):
            write_corpus(folder := Path(scratch, "corpus"), options.rows)
        rows = f"{Corpus(str(folder)).rows(BIASED_FULL):,} rows"
        header = ["", "time", "CPU time", "memory"]
        table(f"`wnc browse`, {rows}", header, browse(folder))


if __name__ == "__main__":
    main()
