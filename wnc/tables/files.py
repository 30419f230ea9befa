"""Opening a table: its compression, its format and its lines."""

import bz2
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from wnc import storage
from wnc.errors import WncError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_CELL_CHARACTERS = 1 << 24
# Reddit's dumps are written with the largest window.
_ZSTD_WINDOW: dict[int, int] = {zstd.DecompressionParameter.window_log_max: 31}
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": partial(zstd.open, options=_ZSTD_WINDOW),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)
SURROGATE = re.compile("[\ud800-\udfff]")


def plain_name(location: str) -> str:
    """The file's name in lower case, without the suffix of its compression."""
    path = PurePosixPath(location.lower())
    return path.stem if path.suffix in (*_DECOMPRESSORS, ".zip") else path.name


def format_of(location: str) -> str:
    return PurePosixPath(plain_name(location)).suffix


@contextmanager
def opened(location: str) -> Iterator[tuple[IO[bytes], str]]:
    packing, suffix = PurePosixPath(location.lower()).suffix, format_of(location)
    if suffix in (".xlsx", ".xls", ".ods", ".numbers"):
        raise WncError(f"{location} is a workbook: save its sheet as 'CSV UTF-8'")
    try:
        with ExitStack() as stack:
            file = stack.enter_context(storage.open_read(location))
            if packing == ".zip":
                archive = stack.enter_context(zipfile.ZipFile(file))
                names = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX/", n)]
                if len(names) != 1:
                    raise WncError(f"{location} holds {len(names)} files, not one: unpack it")
                file, suffix = stack.enter_context(archive.open(names[0])), format_of(names[0])
            elif packing in _DECOMPRESSORS:
                file = stack.enter_context(_DECOMPRESSORS[packing](file))
            yield file, suffix
    except (*_DAMAGE, pa.ArrowException) as error:
        reason = getattr(error, "strerror", None) or error
        raise WncError(f"cannot read {location}: {reason}") from error


def lines_of(location: str, file: IO[bytes]) -> Iterator[str]:
    # Escaped bytes let the error name its line.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", errors="surrogateescape", newline="")
    for number, line in enumerate(iter(partial(text.readline, MAX_CELL_CHARACTERS), ""), 1):
        if not line.isascii() and SURROGATE.search(line):
            raise WncError(f"{location}, line {number}: not UTF-8 text; save the file as UTF-8")
        if len(line) == MAX_CELL_CHARACTERS:
            raise WncError(f"{location}, line {number}: over {len(line):,} characters long")
        yield line
