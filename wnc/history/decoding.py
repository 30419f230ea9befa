"""A dump's XML as a stream of chunks, from the fastest decoder of each compression."""

import lzma
import re
from collections.abc import Callable, Iterator
from compression import zstd
from gzip import BadGzipFile
from pathlib import Path
from typing import Any, BinaryIO

import indexed_bzip2
from isal import igzip, igzip_lib, isal_zlib

from wnc.machine import keep_freed_memory

# Large enough to hide the cost of a call, small enough to stay in the processor's cache.
CHUNK_BYTES = 1 << 20
# More would outrun the one scanner.
_MAX_BZIP2_THREADS = 16

# A lone control character is odd. A crowd of them is what a failed disk or transfer leaves.
_CONTROL = re.compile(rb"[\0-\x08\x0b\x0c\x0e-\x1f]")
_CROWD, _CROWD_REACH = 16, 256
_PLAIN_XML = re.compile(rb"(?:\xef\xbb\xbf)?[\s<][^\0]")
# A frame, or one of the skippable frames with which pzstd begins.
_ZSTD_MAGIC = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_DECODER_ERRORS: tuple[Any, ...] = (
    igzip_lib.IsalError,
    BadGzipFile,
    lzma.LZMAError,
    zstd.ZstdError,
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
    keep_freed_memory()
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
    """py7zr only reads the index: its own loop is several times slower, and hoards its input."""
    with path.open("rb") as file:
        member, decompressor, packed = _open_member(file)
        left, checksum, hungry = member.uncompressed, 0, True
        while left > 0:
            data = file.read(min(packed, CHUNK_BYTES)) if hungry else b""
            chunk = decompressor.decompress(data, min(left, CHUNK_BYTES))
            if hungry and not (data or chunk):
                raise EOFError("its data ends early")
            packed, left, hungry = packed - len(data), left - len(chunk), len(chunk) < CHUNK_BYTES
            checksum = isal_zlib.crc32(chunk, checksum)
            yield chunk, 1 - left / member.uncompressed
        if member.crc32 not in (None, checksum):
            raise ValueError("its checksum is wrong")


def _open_member(file: BinaryIO) -> tuple[Any, Any, int]:
    """The archive's one file, its decompressor and its packed size. Seeks to its data."""
    import py7zr

    try:
        archive: Any = py7zr.SevenZipFile(file)
        members = [member for member in archive.files if not member.emptystream]
        if len(members) != 1:
            raise BadDumpError(f"holds {len(members)} files, and a dump is one: unpack it")
        packing = archive.header.main_streams.packinfo
        decompressor, *filters = members[0].folder.get_decompressor(packing.packsizes[0]).chain
    except BadDumpError:
        raise
    except py7zr.PasswordRequired:
        raise BadDumpError("is encrypted: unpack it") from None
    except Exception as error:  # On a damaged index py7zr raises errors of any kind.
        raise ValueError("its index cannot be read") from error
    if filters or "PPMd" in archive.archiveinfo().method_names:
        raise BadDumpError("is packed by a method that dumps do not use: unpack it")
    file.seek(archive.afterheader + packing.packpos)
    return members[0], decompressor, packing.packsizes[0]


def _bzip2(path: Path, threads: int) -> _Decoded:
    """The library's own threads, since its plain decoder holds Python's lock."""
    bits = 8 * path.stat().st_size
    # With more threads than cores, they push each other's blocks out of the cache.
    parallelization = min(threads, _MAX_BZIP2_THREADS)
    with indexed_bzip2.open(str(path), parallelization=parallelization) as file:
        yield from _chunks(file.read, lambda: file.tell_compressed() / bits)


def _stream(path: Path, magic: bytes) -> _Decoded:
    size = path.stat().st_size
    with path.open("rb") as file:
        read = file.read
        if magic.startswith(b"\x1f\x8b"):
            read = igzip.IGzipFile(fileobj=file).read  # type: ignore[no-untyped-call]
        elif magic.startswith(b"\xfd7zXZ"):
            read = lzma.LZMAFile(file).read  # noqa: SIM115
        elif _ZSTD_MAGIC.match(magic):
            # Histories repeat themselves, so people pack them with `--long`.
            options = {zstd.DecompressionParameter.window_log_max: 31}
            read = zstd.ZstdFile(file, options=options).read  # type: ignore[arg-type]
        for chunk, done in _chunks(read, lambda: file.tell() / size):
            # A compressed file has a checksum for this.
            if _PLAIN_XML.match(magic) and _is_overwritten(chunk):
                raise BadDumpError("is corrupt: a stretch of it holds zero bytes or binary data")
            yield chunk, done


def _is_overwritten(chunk: bytes) -> bool:
    """Such a stretch has a zero byte in it, and that is the quickest to search for."""
    zero = -1
    while (zero := chunk.find(0, zero + 1)) >= 0:
        if len(_CONTROL.findall(chunk, zero - _CROWD_REACH, zero + _CROWD_REACH)) >= _CROWD:
            return True
    return False
