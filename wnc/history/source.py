"""One file of history, and the files that a path, folder or glob names."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from wnc import storage
from wnc.errors import WncError
from wnc.output import note

_DUMP_NAME = re.compile(r".*\.(xml(-p\w+)?|gz|bz2|xz|zstd?|7z)", re.I)
# Such as an unfinished download, or a compression that wnc does not read.
_LIKE_A_DUMP = re.compile(
    r"\.xml\b|meta-hist|\.(7z|bz2|gz|xz|zst|zip|rar|lz4|lzma|tar|tgz)\b", re.I
)
# What else lies beside the history in a folder of downloads.
_OTHER_DATA = re.compile(r".*\.(sql|json|txt|csv|tsv|jsonl)\.\w+|.*\.(md5|sha1|sha256|html)", re.I)


@dataclass(frozen=True)
class Source:
    location: str
    # For people and for the manifest, so without the folders of the builder's machine.
    name: str
    size: int
    # Changes whenever the content may have.
    signature: str
    # "algorithm:hex", where the host of a download publishes one.
    checksum: str = ""

    @property
    def is_download(self) -> bool:
        return is_web_address(self.location)

    def has_checksum_of(self, location: str) -> bool:
        """Whether the file there is this one, by a published checksum."""
        algorithm, _, digest = self.checksum.partition(":")
        return bool(digest) and storage.checksum(location, algorithm) == digest


def is_web_address(location: str) -> bool:
    return location.lower().startswith(("http://", "https://"))


def in_page_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def file_source(location: str, name: str | None = None) -> Source:
    filesystem, path = storage.locate(location)
    if storage.is_local(location):
        # The change time is the one that no copy, touch or restore can put back.
        stat = Path(path).stat()
        size, signature = stat.st_size, f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_ino}"
        location = str(Path(path).resolve())
    else:
        size, signature = filesystem.size(path), str(filesystem.ukey(path))
    return Source(location, name or path.rpartition("/")[2], size, signature)


def find_files(pattern: str) -> list[Source]:
    """A folder gives the dumps at any depth in it. A named file is taken whatever its name."""
    filesystem, path = storage.locate(pattern)
    literal = filesystem.exists(path) or not glob.has_magic(path)
    local = storage.is_local(pattern)
    found = []
    for match in [path] if literal else _matches(pattern):
        if Path(match).is_dir() if local else filesystem.isdir(match):
            found += _dumps_in(match if local else filesystem.unstrip_protocol(match))
        elif Path(match).is_file() if local else filesystem.isfile(match):
            found.append(match if local else filesystem.unstrip_protocol(match))
    if not found:
        raise WncError(
            f"{pattern} holds no dump (.xml, .gz, .bz2, .xz, .zst or .7z)"
            if filesystem.isdir(path)
            else f"{pattern}: no such file"
        )
    return [file_source(location) for location in found]


def _matches(pattern: str) -> list[str]:
    filesystem, path = storage.locate(pattern)
    # The standard library's glob follows symbolic links, and fsspec's does not.
    local = storage.is_local(pattern)
    return sorted(glob.glob(path, recursive=True) if local else filesystem.glob(path))  # noqa: PTH207


def _dumps_in(folder: str) -> list[str]:
    names = sorted(_walk(folder)) if storage.is_local(folder) else storage.list_files(folder)
    # A corpus folder among the dumps holds downloads and live pages of its own.
    corpora = tuple(n.removesuffix("lock") for n in names if f"/{n}".endswith("/work/lock"))
    dumps = []
    for path in (path for path in names if not path.startswith(corpora)):
        name, location = path.rpartition("/")[2], storage.join(folder, path)
        if name.startswith(".") or _OTHER_DATA.fullmatch(name):
            continue
        if _DUMP_NAME.fullmatch(name) and ".tar." not in name.lower():
            if storage.is_local(location) and not Path(location).is_file():
                raise WncError(f"{location} is a link to nothing, or no regular file")
            dumps.append(location)
        elif _LIKE_A_DUMP.search(name):
            note(f"Skipping {location}: its name has no ending of a dump. Name it to have it read.")
    return dumps


def _walk(folder: str) -> Iterator[str]:
    """The files under a local folder. A link is followed, but no folder is entered twice."""

    def refuse(error: OSError) -> None:
        raise WncError(f"cannot read the folder {error.filename}: {error.strerror}")

    entered = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        real = Path(parent).resolve()
        if real in entered:
            folders.clear()
            continue
        entered.add(real)
        folders.sort()
        for path in (Path(parent, name) for name in files):
            if path.is_symlink() and not path.exists() and not _DUMP_NAME.fullmatch(path.name):
                note(f"Skipping {path}: it is a link to nothing.")
            yield str(path.relative_to(folder))
