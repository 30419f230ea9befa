"""The harvest stage: what a folder is asked to hold, and the reading of what it lacks."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from tempfile import TemporaryDirectory

from rich.filesize import decimal

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.errors import UsageError
from wnc.history import web
from wnc.history.source import Source
from wnc.output import note
from wnc_pipelines import inputs, request
from wnc_pipelines.choices import Choices
from wnc_pipelines.downloads import Downloads
from wnc_pipelines.language import language_of
from wnc_pipelines.naming import Access, Names, resolve
from wnc_pipelines.runners import Runner
from wnc_pipelines.units import HarvestStage, HarvestUnit


@dataclass(frozen=True)
class Permissions:
    """What a command may do to the work that the folder holds."""

    # Discard the sources that are no longer named.
    replace: bool = False
    # Look named wikis and live pages up again.
    refresh: bool = False
    # Download a dump again, if its harvest lacks some of the cues.
    download_again: bool = False


def accept(
    folder: BuildFolder, names: Names, access: Access, choices: Choices, may: Permissions
) -> request.BuildRequest:
    """Find the named sources, and record the request and the choices, unless it is refused."""
    earlier = request.recalled(folder)
    asked = replace(earlier, api=web.public(access.api) if access.api else earlier.api)
    if names:
        # Looking a wiki or a category up takes long and may fail, and was asked for all the same.
        is_new = names.remote() and names.key != earlier.naming and earlier.sources
        if is_new:
            request.record(folder, replace(earlier, unresolved=names.remote()))
        try:
            sources = _resolved(folder, names, access, choices, may)
        except (request.FewerSourcesError, UsageError):
            if is_new:
                request.record(folder, earlier)
            raise
        keys = set(map(inputs.key_of, sources))
        added = [] if may.replace else [s for s in asked.added if inputs.key_of(s) not in keys]
        live = names.pages, names.categories
        asked = request.BuildRequest(sources, added, *live, asked.api, names.key)
    elif may.replace:
        added = [source for source in asked.added if inputs.harvested(folder, source)]
        asked = replace(asked, added=added, unresolved=())
    choices.record(folder)
    request.record(folder, asked)
    return asked


def _resolved(
    folder: BuildFolder, names: Names, access: Access, choices: Choices, may: Permissions
) -> list[Source]:
    with _lookups(folder, may.refresh) as looked_up:
        sources = resolve(names, access, looked_up, choices.language)
        if not may.replace:
            request.refuse_fewer(folder, [_moved(s, looked_up, folder) for s in sources])
    return resolve(names, access, folder, choices.language) if may.refresh else sources


@contextmanager
def _lookups(folder: BuildFolder, refresh: bool) -> Iterator[BuildFolder]:
    """Fresh answers take the place of the recorded ones only if the block ends well."""
    if not refresh:
        yield folder
        return
    fresh = folder.with_lookups(folder.fresh_lookups)
    resume.sweep(fresh.lookups, keep=())
    yield fresh
    names = storage.list_files(fresh.lookups)
    for name in names:
        storage.move(storage.join(fresh.lookups, name), storage.join(folder.lookups, name))
    resume.sweep(folder.lookups, keep=[name.partition(".")[0] for name in names])


def _moved(source: Source, old: BuildFolder, new: BuildFolder) -> Source:
    """A live page's file as it will be known, once the fresh lookups are accepted."""
    if old is new or not source.location.startswith(storage.real(old.lookups)):
        return source
    name = source.location.rpartition("/")[2]
    return replace(source, location=storage.join(storage.real(new.lookups), name), size=-1)


def to_harvest(
    folder: BuildFolder, sources: Sequence[Source], choices: Choices, download_again: bool = False
) -> list[Source]:
    """Says how much that is. A harvest that lacks cues is redone if that costs no download."""
    cues_for = cache(choices.cues_for)

    def is_needed(source: Source) -> bool:
        if not (known := inputs.harvested(folder, source)):
            return True
        if source.is_download and not download_again:
            return known.falls_short(folder, choices.cues)
        harvest = known.harvest(folder)
        return bool(harvest.lacks(cues_for(language_of([harvest], choices.language).pack)))

    to_do = list(filter(is_needed, sources))
    note(f"Sources: {len(sources):,}, of which {len(to_do):,} to harvest")
    if downloads := [source for source in to_do if source.is_download]:
        size = decimal(sum(source.size for source in downloads))
        address = web.public(downloads[0].location).rpartition("/")[0]
        note(f"To download: {len(downloads):,} files, {size}, from {address}/")
    return to_do


def harvest(
    folder: BuildFolder,
    sources: Sequence[Source],
    choices: Choices,
    access: Access,
    runner: Runner,
    *,
    added: bool = False,
) -> None:
    """Run the stage on these sources. `added` marks them as an update's."""
    total = max(sum(source.size for source in sources), 1)
    resume.sweep(folder.connections, keep=())
    with ExitStack() as stack:
        scratch = folder.downloads if storage.is_local(folder.location) else None
        if runner.is_local:
            scratch = scratch or stack.enter_context(TemporaryDirectory(prefix="wnc-"))

        def unit(source: Source) -> HarvestUnit:
            # A file that is most of the work gets the cores that would stand idle.
            threads = max(1, round(runner.workers * source.size / total)) if runner.is_local else 1
            language, cues = choices.language, choices.cues
            return HarvestUnit(folder, source, access, language, cues, added, threads, scratch)

        units = list({each.key: each for each in map(unit, sources)}.values())
        downloads = stack.enter_context(closing(Downloads(units, scratch or "", runner.workers)))
        runner.run(HarvestStage(), units, folder, downloads.arrivals)
    resume.sweep(folder.downloads, keep=())
