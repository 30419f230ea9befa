"""The inputs that a build folder holds, each with the harvest that its content gave."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import xxhash

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.history import web
from wnc.history.harvest import CustomCues, Harvest
from wnc.history.source import Source, in_page_order


@dataclass(frozen=True)
class Input:
    source: Source
    # Of the content, so that a moved, touched or copied dump is not harvested again.
    fingerprint: str
    # Format 1 did not record it.
    harvest_key: str | None = None
    # By `wnc update`, so that a later build need not name it.
    added: bool = False

    def harvest(self, folder: BuildFolder) -> Harvest:
        if self.harvest_key:
            return Harvest(folder.harvests, self.harvest_key)
        return Harvest.of_format_1(folder, self.fingerprint)

    def falls_short(self, folder: BuildFolder, cues: CustomCues) -> bool:
        """Whether it has to be harvested again for these cues of the user's."""
        # An update's listing cannot be named again, so a later cue only gets a note there.
        return not self.added and bool(self.harvest(folder).unsearched(cues))


def stored(source: Source) -> Source:
    """A password in an address stays off the disk, and a mirror has the same file."""
    if not source.is_download:
        return source
    return replace(source, location=source.checksum or web.public(source.location))


def key_of(source: Source) -> str:
    """The same for a file before and after its content changes."""
    return resume.work_key(stored(source).location)


def _record_of(folder: BuildFolder, source: Source) -> str:
    return storage.join(folder.inputs, f"{key_of(source)}.json")


def _read(location: str) -> Input:
    record = storage.read_json(location)
    return Input(**record | {"source": Source(**record["source"])})


def record(folder: BuildFolder, known: Input) -> None:
    known = replace(known, source=stored(known.source))
    storage.write_json(_record_of(folder, known.source), asdict(known))


def harvested(folder: BuildFolder, source: Source) -> Input | None:
    """The input, if the folder holds a harvest of this source as it is now."""
    if not storage.exists(location := _record_of(folder, source)):
        return None
    found = _read(location)
    return found if found.source == stored(source) and found.harvest(folder).finished else None


def held(folder: BuildFolder) -> list[Input]:
    """In the order of their pages, and then those that updates added."""
    names = [name for name in storage.list_files(folder.inputs) if name.endswith(".json")]
    found = [_read(storage.join(folder.inputs, name)) for name in names]
    found.sort(key=lambda each: (each.added, in_page_order(each.source.name), each.fingerprint))
    return [each for each in found if each.harvest(folder).finished]


def keep_only(folder: BuildFolder, inputs: Sequence[Input], kept: Sequence[Source]) -> list[Input]:
    """Forget every other source, and give what remains of `inputs`."""
    resume.sweep(folder.inputs, keys := set(map(key_of, kept)))
    return [known for known in inputs if key_of(known.source) in keys]


def fingerprint_of(location: str) -> str:
    return f"xxh128:{storage.checksum(location, xxhash.xxh3_128)}"


@contextmanager
def on_this_disk(location: str) -> Iterator[Path]:
    """The fast decoders read only real files, and 7z has its index at the end."""
    filesystem, path = storage.locate(location)
    if storage.is_local(location):
        yield Path(path)
        return
    with TemporaryDirectory(prefix="wnc-") as folder:
        filesystem.get_file(path, f"{folder}/dump")
        yield Path(folder, "dump")
