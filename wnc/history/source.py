"""One file of history, and the files that a path, folder or glob names."""

import glob
import re
from dataclasses import dataclass
from pathlib import Path

from wnc import storage
from wnc.errors import WncError

_DUMP_NAME = re.compile(r"(?!\.).*\.(xml(-p\w+)?|gz|bz2|xz|7z)", re.I)
# What else lies beside the history in a folder of downloads.
_OTHER_DATA = re.compile(r".*\.(sql|json|txt|csv|tsv|jsonl|tar)\.\w+", re.I)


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
    found = []
    for match in [path] if literal else filesystem.glob(path):
        location = match if storage.is_local(pattern) else filesystem.unstrip_protocol(match)
        if filesystem.isdir(match):
            names = storage.list_files(location)
            # A corpus folder among the dumps holds downloads and live pages of its own.
            corpora = tuple(n.removesuffix("lock") for n in names if f"/{n}".endswith("/work/lock"))
            found += [
                storage.join(location, n)
                for n in names
                if _is_dump(n) and not n.startswith(corpora)
            ]
        elif filesystem.isfile(match):
            found.append(location)
    if not found:
        raise WncError(
            f"{pattern} holds no dump (.xml, .gz, .bz2, .xz or .7z)"
            if filesystem.isdir(path)
            else f"{pattern}: no such file"
        )
    return [file_source(location) for location in found]


def _is_dump(path: str) -> bool:
    name = path.rpartition("/")[2]
    return bool(_DUMP_NAME.fullmatch(name) and not _OTHER_DATA.fullmatch(name))
