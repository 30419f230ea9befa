"""A dump's XML as a stream of chunks, from the fastest decoder of each compression."""

import logging
import lzma
import os
from collections.abc import Callable, Iterator
from functools import cache
from gzip import BadGzipFile
from importlib import import_module
from pathlib import Path
from typing import Any

import indexed_bzip2
from isal import igzip, igzip_lib

# Small enough to be still in the processor's cache when it is scanned.
CHUNK_BYTES = 1 << 20

_DECODER_ERRORS: tuple[Any, ...] = (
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


@cache
def _libarchive() -> Any:
    """archi's wheel carries the C library, but its own reader stops short past 2 GiB."""
    os.environ["LIBARCHIVE"] = import_module("archi").__file__ or ""
    logging.getLogger("libarchive").setLevel(logging.ERROR)
    return import_module("libarchive")


def _seven_zip(path: Path) -> _Decoded:
    libarchive = _libarchive()
    try:
        with path.open("rb") as file, libarchive.fd_reader(file.fileno(), "7zip") as archive:
            for member in archive:
                left = size = member.size
                for chunk in member.get_blocks(CHUNK_BYTES):
                    # libarchive only warns of a wrong checksum, by a block of the wrong length.
                    if len(chunk) != min(left, CHUNK_BYTES):
                        raise ValueError("its checksum is wrong")
                    left -= len(chunk)
                    yield chunk, 1 - left / size
    except libarchive.ArchiveError as error:
        raise ValueError(error.msg or "its index is missing") from error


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
