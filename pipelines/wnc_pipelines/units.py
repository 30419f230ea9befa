"""The units of work. Each has one output, written atomically, so any worker may run or rerun it."""

import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.errors import WncError
from wnc.history.decoding import BadDumpError
from wnc.history.download import download
from wnc.history.edit import read_row_groups
from wnc.history.elements import host_of
from wnc.history.harvest import Harvest, harvest_dump
from wnc.history.source import Source
from wnc.history.stub_texts import with_texts
from wnc.languages import Language
from wnc.languages.cues import Cues
from wnc.mining.aligned import ALIGNED, SCORES, read_passed, records_of, write_records
from wnc.mining.plan import file_in
from wnc.mining.rows import EditRow, PairRow
from wnc.mining.settings import Settings
from wnc.rows import read_table
from wnc_pipelines import inputs
from wnc_pipelines.connections import connection
from wnc_pipelines.naming import Access

# Hears the share of a unit that is done.
Report = Callable[[float], None]


class Unit(Protocol):
    @property
    def key(self) -> str: ...

    @property
    def name(self) -> str: ...

    @property
    def weight(self) -> int:
        """In proportion to the time it takes."""

    def finished(self) -> bool: ...


# A stage is named without importing Beam. `wnc_pipelines.jobs` makes its transforms.
@dataclass(frozen=True)
class HarvestStage:
    label = "Harvesting"


@dataclass(frozen=True)
class AlignStage:
    label = "Aligning"
    language: Language
    settings: Settings


@dataclass(frozen=True)
class ScoreStage:
    label = "Scoring"
    language: Language
    scorer: str | None


Stage = HarvestStage | AlignStage | ScoreStage


@dataclass(frozen=True)
class HarvestUnit:
    """One dump, with its download if it has one."""

    folder: BuildFolder
    source: Source
    access: Access
    language: Language | None
    cues: Mapping[str, Sequence[str]]
    added: bool = False
    threads: int = 1
    # A local folder for the download. Without one, the worker takes a temporary folder.
    scratch: str | None = None

    @property
    def key(self) -> str:
        return resume.work_key(inputs.stored(self.source).location, self.source.signature)

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def weight(self) -> int:
        return self.source.size

    def finished(self) -> bool:
        known = inputs.harvested(self.folder, self.source)
        return bool(known and known.harvest_key == self._harvest(known.fingerprint).key)

    def run(self, report: Report) -> None:
        if self.finished():  # A runner repeats the work of a worker that it lost, finished or not.
            return
        reading = self._downloaded() if self.source.is_download else None
        with reading or inputs.on_this_disk(self.source.location) as path:
            fingerprint = inputs.fingerprint_of(str(path))
            harvest = self._harvest(fingerprint)
            try:
                if not harvest.finished:
                    harvest_dump(path, harvest, self.threads, report, self.language, self.cues)
            except BadDumpError as error:
                if not reading:
                    raise WncError(f"{self.source.location} {error}") from error
                path.unlink()
                raise WncError(f"{self.name} {error}") from error
        inputs.record(self.folder, inputs.Input(self.source, fingerprint, harvest.key, self.added))

    def download_into(self, scratch: str) -> Path:
        path = Path(scratch, f"{self.key}.dump")
        if not path.exists() and not self._take_kept_dump(path):
            with connection(self.folder.connections):
                download(self.source, path, self.access.contact)
        return path

    def _take_kept_dump(self, path: Path) -> bool:
        kept = storage.join(self.folder.kept_dumps, self.name)
        if not (storage.exists(kept) and self.source.has_checksum_of(kept)):
            return False
        with storage.open_read(kept) as dump, storage.atomic_write(str(path)) as copy:
            shutil.copyfileobj(dump, copy)
        return True

    def _harvest(self, fingerprint: str) -> Harvest:
        return Harvest.of(self.folder, fingerprint, self.language, self.cues)

    @contextmanager
    def _downloaded(self) -> Iterator[Path]:
        """After an error that is not the dump's fault, it stays for the next try."""
        temporary = nullcontext(self.scratch) if self.scratch else TemporaryDirectory(prefix="wnc-")
        with temporary as scratch:
            yield (path := self.download_into(scratch))
            if self.access.keep_dumps:
                storage.move(str(path), storage.join(self.folder.kept_dumps, self.name))
            path.unlink(missing_ok=True)


@dataclass(frozen=True)
class RowsUnit:
    """Rows that are read together, pass through transforms together, and become one file."""

    key: str
    # The folder of the output.
    folder: str
    weight: int
    cues: Cues
    # The file of the input.
    name: str

    @property
    def output(self) -> str:
        return file_in(self.folder, self.key)

    def finished(self) -> bool:
        return storage.exists(self.output)

    def read(self) -> list[Any]:
        raise NotImplementedError

    def write(self, rows: Sequence[PairRow]) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class AlignUnit(RowsUnit):
    """Some row groups of a harvest."""

    row_groups: tuple[int, ...]
    # For stubs, the file that holds each revision's text.
    text_files: Mapping[int, str]

    def revisions(self) -> set[tuple[str, int]]:
        """Each as its wiki's host and its id."""
        rows = read_table(self.name, ["site", "rev_id"], self.row_groups).to_pylist()
        return {(host_of(row["site"]), row["rev_id"]) for row in rows}

    def read(self) -> list[EditRow]:
        edits = with_texts(read_row_groups(self.name, self.row_groups), self.text_files)
        return [EditRow.of(edit, self.cues) for edit in edits]

    def write(self, rows: Sequence[PairRow]) -> None:
        write_records(self.output, ALIGNED, records_of(rows))


@dataclass(frozen=True)
class ScoreUnit(RowsUnit):
    """The pairs of an aligned file that passed the rules."""

    def read(self) -> list[PairRow]:
        return read_passed(self.name, self.cues, tags=False)

    def write(self, rows: Sequence[PairRow]) -> None:
        write_records(self.output, SCORES, ({"quality": row.quality} for row in rows))
