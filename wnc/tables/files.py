"""Opening a table: its compression, its format and its lines."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

import pyarrow as pa

from wnc import storage
from wnc.errors import WncError

MAX_CELL_CHARACTERS = 1 << 24
_PACKINGS = (".gz", ".bz2", ".xz", ".zst", ".zip")
SURROGATE = re.compile("[\ud800-\udfff]")


def plain_name(location: str) -> str:
    """The file's name in lower case, without the suffix of its compression."""
    path = PurePosixPath(location.lower())
    return path.stem if path.suffix in _PACKINGS else path.name


def format_of(location: str) -> str:
    return PurePosixPath(plain_name(location)).suffix


@contextmanager
def opened(location: str) -> Iterator[tuple[IO[bytes], str]]:
    # Late: training opens no table, and a machine with a GPU may lack this package of 3.14.
    from compression import bz2, gzip, lzma, zlib, zstd

    decompressors: dict[str, Callable[[IO[bytes]], Any]] = {
        ".gz": gzip.open,
        ".bz2": bz2.open,
        ".xz": lzma.open,
        # Reddit's dumps are written with the largest window.
        ".zst": partial(zstd.open, options={zstd.DecompressionParameter.window_log_max: 31}),
    }
    damage = OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile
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
            elif packing in decompressors:
                file = stack.enter_context(decompressors[packing](file))
            yield file, suffix
    except (*damage, pa.ArrowException) as error:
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
