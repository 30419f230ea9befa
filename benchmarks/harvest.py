"""`wnc harvest` as a whole process, beside a plain mwxml loop and beside the decoder alone."""

import argparse
import bz2
import gzip
import io
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO
from unittest.mock import patch

import archi
import mwxml

from benchmarks.dumps import Dumps, dumps, one_page, seven_zip
from benchmarks.measuring import Cost, measure, python, require_data, table, wnc
from wnc.history.decoding import CHUNK_BYTES, decode
from wnc.history.harvest import Harvest, harvest_dump
from wnc.languages.cues import Cues
from wnc.machine import cores

# Repeats of the history in each file. Every set holds at least 8 GB of XML.
SETS = {
    ("long", "7z"): (12, 4, *[1] * 12),
    ("long", "bz2"): (4, 2, 1, 1, 1),
    ("long", "gz"): (500, 250, 250, 100, 100, 50, 50),
    ("short", "7z"): (*[10] * 8, *[1] * 8),
    ("short", "bz2"): (40, 20, 10, 10, 4),
    ("short", "gz"): (600, 300, 200, 100, 100),
}
PEER_SECONDS = 6
_CUED = re.compile(r"pov|neutral", re.I)


class Counted(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self.chunks, self.bytes, self.rest = chunks, 0, memoryview(b"")

    def read(self, size: int = -1) -> bytes:
        self.rest = self.rest or memoryview(next(self.chunks, b""))
        part, self.rest = bytes(self.rest[:size]), self.rest[size:]
        self.bytes += len(part)
        return part


@contextmanager
def usual_decoder(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix != ".7z":
        with (bz2 if path.suffix == ".bz2" else gzip).open(path) as file:
            yield file
        return
    with subprocess.Popen([seven_zip(), "e", "-so", path], stdout=subprocess.PIPE) as unpacker:
        yield unpacker.stdout
        unpacker.kill()


def mwxml_rate(chunks: Iterator[bytes], whole: int) -> float:
    """The loop streams, so it is timed over whole repeats of the history, not over all."""
    stream, start, cued, repeats = Counted(chunks), time.perf_counter(), 0, 1
    for page in mwxml.Dump.from_file(stream):
        for revision in page:
            cued += bool(_CUED.search(revision.comment or ""))
            if stream.bytes >= repeats * whole:
                if time.perf_counter() - start > PEER_SECONDS:
                    return stream.bytes / (time.perf_counter() - start)
                repeats += 1
    return stream.bytes / (time.perf_counter() - start)


def our_decoder(path: Path) -> Iterator[bytes]:
    return (chunk for chunk, _ in decode(path))


def libarchive(path: Path) -> Iterator[bytes]:
    for member in archi.Archive(str(path)):
        yield from iter(partial(member.read, CHUNK_BYTES), b"")


def decoder_rate(decoder: Callable[[Path], Iterator[bytes]], files: list[Path]) -> float:
    start, size = time.perf_counter(), 0
    for path in files:
        size += sum(map(len, decoder(path)))
        if time.perf_counter() - start > PEER_SECONDS:
            break
    return size / (time.perf_counter() - start)


def harvest(given: Dumps, workers: int) -> Cost:
    with TemporaryDirectory() as out:
        return measure(wnc("harvest", *given.files, "--out", out, "--workers", workers))


@cache
def alone(kind: str, form: str, repeats: tuple[int, ...]) -> Cost:
    return harvest(dumps(kind, form, repeats), 1)


def name(kind: str, form: str, given: Dumps) -> str:
    return f"{'stubs' if form == 'gz' else form}, {kind} pages, {given.xml_bytes / 1e9:.0f} GB"


def one_worker(forms: list[str]) -> Iterator[list[str]]:
    for (kind, form), repeats in SETS.items():
        if form not in forms:
            continue
        given = dumps(kind, form, repeats)
        largest, whole = given.files[-1], given.xml_bytes // sum(repeats)
        with usual_decoder(largest) as file:
            plain = mwxml_rate(iter(lambda file=file: file.read(1 << 16), b""), whole)
        with closing(our_decoder(largest)) as decoded:
            fed = mwxml_rate(decoded, whole)
        decoders = [decoder_rate(our_decoder, given.files)]
        # The fastest 7z library. Its wheel cannot read past 2 GiB, so it gets the small files.
        decoders += [decoder_rate(libarchive, given.files[:4])] if form == "7z" else []
        ours = given.xml_bytes / alone(kind, form, repeats).seconds
        rates = [f"{rate / 1e6:,.0f}" for rate in (ours, plain, fed)]
        shares = [f"{rate / 1e6:,.0f} ({ours / rate:.0%})" for rate in decoders]
        yield [name(kind, form, given), *rates, f"{ours / plain:.1f}x", *[*shares, ""][:2]]


def in_one_process(forms: list[str]) -> Iterator[list[str]]:
    """Without start-up, which a night's harvest does not notice. The best of five, by CPU time."""

    def seconds(work: Callable[[], object]) -> float:
        start = time.process_time()
        work()
        return time.process_time() - start

    def with_core_cues(path: Path, harvest: Harvest) -> None:
        with patch("wnc.history.harvest.Cues", partial(Cues, wider=False)):
            harvest_dump(path, harvest)

    for (kind, form), repeats in SETS.items():
        if form in forms:
            size = max(repeats) if form == "7z" else min(repeats)
            given = dumps(kind, form, (size,))
            with TemporaryDirectory() as out:
                arguments = given.files[0], Harvest(out, "benchmark")
                works = [
                    partial(lambda path, _: sum(map(len, our_decoder(path))), *arguments),
                    partial(harvest_dump, *arguments),
                    partial(with_core_cues, *arguments),
                ]
                rounds = [[seconds(work) for work in works] for _ in range(5)]
            decoder, ours, core = map(min, zip(*rounds, strict=True))
            rates = [f"{given.xml_bytes / each / 1e6:,.0f}" for each in (ours, decoder)]
            yield [
                name(kind, form, given),
                *rates,
                f"{decoder / ours:.0%}",
                f"{ours / core - 1:.0%}",
            ]


def two_workers(runs: int) -> Iterator[list[str]]:
    for form, repeats in ("7z", SETS["long", "7z"]), ("bz2", SETS["long", "bz2"]), ("bz2", (9,)):
        given = dumps("long", form, repeats)
        times = [[harvest(given, workers).seconds for workers in (1, 2)] for _ in range(runs)]
        one, two = map(statistics.median, zip(*times, strict=True))
        shape = f"{len(repeats)} files, the largest {max(repeats) / sum(repeats):.0%} of the work"
        label = f"{name('long', form, given)}: {shape if len(repeats) > 1 else 'one file'}"
        yield [label, f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}x"]


def interfaces() -> Iterator[list[str]]:
    for kind, repeats in ("short", (1,)), ("long", SETS["long", "7z"]):
        given = dumps(kind, "7z", repeats)
        with TemporaryDirectory() as out:
            call = "import sys, wnc_pipelines; wnc_pipelines.harvest(sys.argv[2:], sys.argv[1])"
            costs = harvest(given, cores()), measure(python(call, out, *map(str, given.files)))
        yield [f"{given.xml_bytes / 1e9:.1f} GB", *(f"{cost.seconds:.1f}" for cost in costs)]


def memory() -> Iterator[list[str]]:
    for repeats in (1,), (9,):
        given = dumps("long", "bz2", repeats)
        yield [name("long", "bz2", given), f"{alone('long', 'bz2', repeats).peak_mb:.0f}"]
    page = one_page(19)
    yield [f"bz2, one page of {page.xml_bytes / 1e9:.0f} GB", f"{harvest(page, 1).peak_mb:.0f}"]


def main() -> None:
    parts = ["7z", "bz2", "gz", "two", "python", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--runs", type=int, default=5, help="of each timing with two workers")
    options = parser.parse_args()
    only = options.only
    require_data()
    header = ["input", "wnc harvest", "mwxml loop", "mwxml on wnc's decoders", "wnc to the loop"]
    header += ["wnc's decoder alone (harvest's share)", "libarchive alone (harvest's share)"]
    table("One worker, in MB of XML a second", header, one_worker(only))
    header = ["input", "harvest", "decoder", "harvest's share", "cost of the wider cues"]
    table("In one process, in MB of XML a CPU second", header, in_one_process(only))
    if "two" in only:
        title = f"Two workers, in seconds, as the median of {options.runs} runs"
        table(title, ["input", "one", "two", "speed-up"], two_workers(options.runs))
    if "python" in only:
        table("7z, on all cores, in seconds", ["XML", "the command", "Python"], interfaces())
    if "memory" in only:
        table("Peak memory of the largest process", ["input", "MB"], memory())


if __name__ == "__main__":
    main()
