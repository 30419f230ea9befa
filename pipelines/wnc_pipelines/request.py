"""The sources that a folder was asked to hold, and whether its corpus is all that was asked for."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from wnc import storage
from wnc.build_folder import BuildFolder
from wnc.corpus.reader import MANIFEST, Corpus
from wnc.errors import WncError
from wnc.history import format_1
from wnc.history.source import Source
from wnc.report.page import write_report
from wnc_pipelines import inputs
from wnc_pipelines.choices import Choices

SAMPLE = Path(__file__).with_name("made-up-sample-history.xml")
_NAMES_SHOWN = 3
Partial = dict[str, Any]


@dataclass(frozen=True)
class BuildRequest:
    """Recorded before the work begins, so that it outlives a failure or a kill."""

    # Those of the last `wnc build` or `wnc harvest` that named any.
    named: Sequence[Source] = ()
    # Those of `wnc update`.
    added: Sequence[Source] = ()
    pages: Sequence[str] = ()
    categories: Sequence[str] = ()
    api: str | None = None
    # A hash of how the sources were named.
    naming: str | None = None
    # What a later command named, and did not finish looking up.
    unresolved: Sequence[str] = ()

    @property
    def sources(self) -> list[Source]:
        return [*self.named, *self.added]


def recalled(folder: BuildFolder) -> BuildRequest:
    if stored := folder.recalled("request"):
        sources = {part: [Source(**each) for each in stored[part]] for part in ("named", "added")}
        return BuildRequest(**stored | sources)
    # Format 1 recorded no request.
    held = inputs.held(folder)
    finished = not held or format_1.were_joined([known.harvest(folder) for known in held])
    unresolved = [] if finished else ["the rest of an unfinished harvest"]
    return BuildRequest([known.source for known in held], unresolved=unresolved)


def record(folder: BuildFolder, request: BuildRequest) -> None:
    """Also brings `partial` up to date in the manifest of a corpus that the folder has."""
    named, added = (list(map(inputs.stored, part)) for part in (request.named, request.added))
    folder.record("request", asdict(replace(request, named=named, added=added)))
    if not (manifest := _manifest(folder)):
        return
    known = [inputs.harvested(folder, source) for source in request.sources]
    built = {each["fingerprint"] for each in manifest["inputs"]}
    lacking = [
        source.name
        for source, each in zip(request.sources, known, strict=True)
        if not each or each.fingerprint not in built
    ]
    partial = _partial(lacking, request)
    surplus = built - {each.fingerprint for each in known if each}
    if not partial and (surplus or not Choices.recalled(folder).made(manifest)):
        partial = {"why": "A later build with other settings or sources has not finished."}
        partial["missing"] = []
    # What the harvests lack, the corpus lacks whatever is asked for.
    if not partial and manifest.get("partial"):
        partial = shortfall(folder, request, inputs.held(folder))
    if partial != manifest.get("partial"):
        if plan := folder.recalled("plan"):
            folder.record("plan", plan | {"details": plan["details"] | {"partial": partial}})
        storage.write_json(storage.join(folder.location, MANIFEST), manifest | {"partial": partial})
        # A change of settings alone is soon over, and writing the report would double its time.
        if lacking or not partial:
            write_report(folder.location)


def is_partial(folder: BuildFolder) -> bool:
    return bool(_manifest(folder).get("partial"))


def shortfall(
    folder: BuildFolder, request: BuildRequest, held: Sequence[inputs.Input]
) -> Partial | None:
    """The `partial` of a corpus that is built from `held`, which the folder has harvested."""
    cues = Choices.recalled(folder, reread_pack=False).cues
    whole = {known.source for known in held if not known.falls_short(folder, cues)}
    return _partial([s.name for s in request.sources if inputs.stored(s) not in whole], request)


def refuse_fewer(folder: BuildFolder, sources: Sequence[Source]) -> None:
    """Refuse a request that leaves out a source of the folder's harvests or of its corpus."""
    held, keys = inputs.held(folder), set(map(inputs.key_of, sources))
    # Where its work is gone, a download or a live page can be known only by its name.
    live = storage.real(folder.lookups)
    names = {s.name for s in sources if s.is_download or s.location.startswith(live)}
    names |= {known.source.name for known in held}
    fingerprints = {known.fingerprint for known in held}
    left_out = {
        each["fingerprint"]: Source("", each["name"], each["size"], "")
        for each in _manifest(folder).get("inputs", ())
        if each["name"] not in names and each["fingerprint"] not in fingerprints
    }
    for known in held:
        if not known.added and inputs.key_of(known.source) not in keys:
            left_out[known.fingerprint] = known.source
    # Made-up rows are no loss, and the sample changes from release to release.
    left_out = {key: source for key, source in left_out.items() if source.name != SAMPLE.name}
    sizes = {source.size for source in left_out.values()}
    for source in sources if left_out else ():
        if found := inputs.harvested(folder, source):
            left_out.pop(found.fingerprint, None)
        elif source.size in sizes and not source.is_download:
            left_out.pop(inputs.fingerprint_of(source.location), None)
    if left_out:
        raise FewerSourcesError(
            f"{folder} holds sources that this command leaves out "
            f"({_some(sorted(source.name for source in left_out.values()))}): "
            f"name them too, or add --replace to discard what came from them"
        )


class FewerSourcesError(WncError):
    """The request is refused, so the folder goes on as if it had not been made."""


def warning(partial: Partial) -> str:
    return (
        f"This corpus is partial. {partial['why']} Missing: {_some(partial['missing'])}. "
        f"Build or update with the sources named again to complete it. `wnc build --replace` "
        f"withdraws the file of an update that failed."
    )


def _manifest(folder: BuildFolder) -> dict[str, Any]:
    built = storage.exists(storage.join(folder.location, MANIFEST))
    return Corpus(folder.location).manifest if built else {}


def _partial(lacking: Sequence[str], request: BuildRequest) -> Partial | None:
    if request.unresolved:
        why = "A command that asked for further sources did not finish."
    else:
        why = f"It lacks {len(lacking):,} of the {len(request.sources):,} sources asked for."
    missing = [*lacking, *request.unresolved]
    return {"why": why, "missing": missing} if missing else None


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
