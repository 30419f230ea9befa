"""What the align stage is given: the harvests joined, stubs' texts fetched, cut into units."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import pyarrow.compute as pc

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.history import web
from wnc.history.api import Api
from wnc.history.edit import Edit, read_without_texts
from wnc.history.elements import Missing, host_of
from wnc.history.harvest import Harvest
from wnc.history.joining import Joined, join
from wnc.history.source import file_source
from wnc.history.stub_texts import StubTexts
from wnc.languages.cues import Cues
from wnc.mining.aligned import ALIGN_VERSION
from wnc.mining.edit_rules import SUMMARY_RULES
from wnc.mining.rows import EditRow
from wnc.mining.rules import first_reason
from wnc.mining.settings import Settings
from wnc.output import note
from wnc.progress import progress
from wnc.rows import group_sizes, read_table
from wnc_pipelines import inputs
from wnc_pipelines.choices import Choices
from wnc_pipelines.language import language_of
from wnc_pipelines.naming import Access
from wnc_pipelines.units import AlignUnit

# Long enough to hide the cost of a unit, short enough to share a small build between workers.
_GROUPS_PER_UNIT = 4
# The texts that a harvest's stubs need, by row group: each revision and the file that holds it.
TextFiles = dict[Harvest, dict[int, dict[int, str]]]


@dataclass(frozen=True)
class Harvested:
    """All that a folder has harvested, with its pages joined across files."""

    folder: BuildFolder
    held: Sequence[inputs.Input]
    # One for each distinct dump.
    harvests: list[Harvest]
    joined: Joined
    cues: Cues
    unknown_language: str | None

    @classmethod
    def of(
        cls, folder: BuildFolder, held: Sequence[inputs.Input], choices: Choices, access: Access
    ) -> Self:
        sources = {known.harvest(folder): known.source for known in held}
        harvests = list(sources)
        language, unknown = language_of(harvests, choices.language)

        def open_dump(harvest: Harvest) -> AbstractContextManager[Path | None]:
            source = sources[harvest]
            is_file = not source.is_download and not source.checksum
            there = is_file and storage.exists(source.location)
            unchanged = there and file_source(source.location, source.name) == source
            return inputs.on_this_disk(source.location) if unchanged else nullcontext()

        def connect(site: str) -> Api:
            return Api.of_site(site, access.api, access.contact)

        added = [known.harvest(folder) for known in held if known.added]
        joined = join(folder, harvests, open_dump, connect if access.contact else None, added)
        return cls(folder, held, harvests, joined, choices.cues_for(language), unknown)

    @property
    def in_order(self) -> list[Harvest]:
        """Of several copies of a revision the first counts, and the join's copies know most."""
        return [*self.joined.harvests, *self.harvests]

    @cached_property
    def has_format_1(self) -> bool:
        return any(harvest.summary()["format"] == 1 for harvest in self.harvests)

    def sweep(self) -> None:
        """Remove the harvests that are no longer used."""
        resume.sweep(self.folder.harvests, [self.joined.key, *(h.key for h in self.in_order)])


def align_units(harvested: Harvested, settings: Settings, access: Access) -> list[AlignUnit]:
    texts, cues = fetch_texts(harvested, settings, access), harvested.cues
    recipe = settings.for_align(), cues.language.fingerprint, cues.custom, ALIGN_VERSION
    units = []
    for harvest in harvested.in_order:
        sizes = group_sizes(harvest.edits)
        for first in range(0, len(sizes), _GROUPS_PER_UNIT):
            groups = tuple(range(len(sizes))[first : first + _GROUPS_PER_UNIT])
            files = {n: file for group in groups for n, file in texts[harvest][group].items()}
            key = resume.work_key(harvest.key, groups, sorted(files), *recipe)
            weight, folder = sum(sizes[group] for group in groups), harvested.folder.aligned
            units.append(AlignUnit(key, folder, weight, cues, harvest.edits, groups, files))
    return units


def fetch_texts(
    harvested: Harvested, settings: Settings, access: Access, *, required: bool = True
) -> TextFiles:
    """Only one process calls the API, however many workers run."""
    wanted: dict[str, list[tuple[Harvest, int, int]]] = defaultdict(list)
    # wnc 0.1 did not fetch the texts of reverts, and its harvests must refilter without them.
    needed: set[int] = set()
    for harvest in harvested.in_order:
        for group, edit in _stubs(harvest, harvested, settings):
            both = [rev_id for rev_id in (edit.parent_id, edit.rev_id) if rev_id]
            wanted[edit.site] += [(harvest, group, rev_id) for rev_id in both]
            needed.update(
                both if required and not (edit.is_revert and harvested.has_format_1) else ()
            )
    files: TextFiles = defaultdict(lambda: defaultdict(dict))
    for site, needs in wanted.items():
        texts = StubTexts(harvested.folder, site)
        lacking = texts.lacking(rev_id for _, _, rev_id in needs)
        if lacking and (access.contact or not needed.isdisjoint(lacking)):
            contact = web.contact_for(access.api or site, access.contact)
            with progress("Fetching texts", len(lacking)) as report:
                texts.fetch(Api.of_site(site, access.api, contact), lacking, report)
        elif lacking:
            note(f"{len(lacking):,} texts are not in the stubs; pass --contact to fetch them")
        for harvest, group, rev_id in needs:
            if rev_id in texts.files:
                files[harvest][group][rev_id] = texts.files[rev_id]
    return files


def _stubs(
    harvest: Harvest, harvested: Harvested, settings: Settings
) -> Iterator[tuple[int, EditRow]]:
    """The stubs worth fetching, each with its row group."""
    is_stub = pc.equal(read_table(harvest.edits, ["missing"])[0], Missing.STUB)
    if not len(rows := pc.indices_nonzero(is_stub.combine_chunks())):
        return
    groups = [group for group, size in enumerate(group_sizes(harvest.edits)) for _ in range(size)]
    superseded = () if harvest in harvested.joined.harvests else harvested.joined.superseded
    stubs = read_without_texts(harvest.edits).take(rows).to_pylist()
    for row, fields in zip(rows.to_pylist(), stubs, strict=True):
        edit = EditRow.of(Edit(**fields, texts=()), harvested.cues)
        stale = (host_of(edit.site), edit.rev_id) in superseded
        if not stale and not first_reason(SUMMARY_RULES, edit, settings):
            yield groups[row], edit
