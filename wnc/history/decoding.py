"""A dump's XML as a stream of chunks, from the fastest decoder of each compression."""

import lzma
from collections.abc import Callable, Iterator
from gzip import BadGzipFile
from pathlib import Path
from typing import Any

import archi
import indexed_bzip2
from isal import igzip, igzip_lib

# Small enough to be still in the processor's cache when it is scanned.
CHUNK_BYTES = 1 << 20

_DECODER_ERRORS: tuple[Any, ...] = (
    archi.Error,
    igzip_lib.IsalError,
    BadGzipFile,
    lzma.LZMAError,
    EOFError,
    RuntimeError,
    ValueError,
)
_Decoded = Iterator[tuple[bytes, float]]


class BadDumpError(Exception):
    """What is wrong with a dump, to follow its name in a message."""


def decode(path: Path, threads: int = 1) -> _Decoded:
    """Each chunk, with the share of the file that is done. Only bz2 can use several threads."""
    with path.open("rb") as file:
        magic = file.read(6)
    try:
        if magic.startswith(b"7z\xbc\xaf"):
            yield from _seven_zip(path)
        elif magic.startswith(b"BZh"):
            yield from _bzip2(path, threads)
        else:
            yield from _stream(path, magic)
    except _DECODER_ERRORS as error:
        raise BadDumpError(f"is truncated or corrupt ({error})") from error


def _chunks(read: Callable[[int], bytes], done: Callable[[], float]) -> _Decoded:
    while chunk := read(CHUNK_BYTES):
        yield chunk, done()


def _seven_zip(path: Path) -> _Decoded:
    for member in archi.Archive(str(path)):
        position = 0
        while chunk := member.read(CHUNK_BYTES):
            position += len(chunk)
            yield chunk, position / max(member.size, position)


def _bzip2(path: Path, threads: int) -> _Decoded:
    bits = 8 * path.stat().st_size
    with indexed_bzip2.open(str(path), parallelization=threads) as file:
        yield from _chunks(file.read, lambda: file.tell_compressed() / bits)


def _stream(path: Path, magic: bytes) -> _Decoded:
    size = path.stat().st_size
    with path.open("rb") as file:
        read = file.read
        if magic.startswith(b"\x1f\x8b"):
            read = igzip.IGzipFile(fileobj=file).read  # type: ignore[no-untyped-call]
        elif magic.startswith(b"\xfd7zXZ"):
            read = lzma.LZMAFile(file).read  # noqa: SIM115
        yield from _chunks(read, lambda: file.tell() / size)
