"""A build from end to end: harvest, join, align, score, the user's rules, and assemble."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from wnc import resume
from wnc.build_folder import BuildFolder
from wnc.corpus.reader import Corpus
from wnc.history.elements import host_of, script_url
from wnc.history.source import Source
from wnc.languages.cues import Cues
from wnc.mining.assemble import write_corpus
from wnc.mining.language_model import model_folder
from wnc.mining.plan import Plan
from wnc.output import note
from wnc_pipelines import harvesting, inputs, request, scoring
from wnc_pipelines.aligning import Harvested, align_units
from wnc_pipelines.choices import Choices
from wnc_pipelines.language import language_of
from wnc_pipelines.naming import Access
from wnc_pipelines.runners import Runner
from wnc_pipelines.units import AlignStage


def cues_of(folder: BuildFolder) -> Cues:
    """The cues that a build of this folder goes by."""
    choices, harvests = Choices.recalled(folder), [i.harvest(folder) for i in inputs.held(folder)]
    return choices.cues_for(language_of(harvests, choices.language).pack)


def extend(
    folder: BuildFolder, sources: Sequence[Source], access: Access, runner: Runner
) -> Corpus:
    """Add sources that later builds keep without naming them, and build. Hold the lock."""
    choices, asked = Choices.recalled(folder), request.recalled(folder)
    choices.check()
    named = set(map(inputs.key_of, asked.named))
    added = {inputs.key_of(source): source for source in [*asked.added, *sources]}
    asked = replace(
        asked,
        named=[added.get(inputs.key_of(source), source) for source in asked.named],
        added=[source for key, source in added.items() if key not in named],
    )
    choices.record(folder)
    request.record(folder, asked)
    to_do = harvesting.to_harvest(folder, sources, choices)
    harvesting.harvest(folder, to_do, choices, access, runner, added=True)
    return make_corpus(folder, choices, replace(access, api=access.api or asked.api), runner)


def gather(folder: BuildFolder, choices: Choices, access: Access) -> Harvested:
    """What the folder has harvested. Unwanted sources go once all that was asked for is there."""
    asked, held = request.recalled(folder), inputs.held(folder)
    if not request.shortfall(folder, asked, held):
        held = inputs.keep_only(folder, held, asked.sources)
    harvested = Harvested.of(folder, held, choices, access)
    harvested.sweep()
    return harvested


def make_corpus(folder: BuildFolder, choices: Choices, access: Access, runner: Runner) -> Corpus:
    """All the stages after harvest. Each finds out what is done already, and runs the rest."""
    harvested, settings = gather(folder, choices, access), choices.settings_in_force()
    cues = harvested.cues
    units = align_units(harvested, settings, access)
    to_align = [unit for unit in units if not unit.finished()]
    if to_align and runner.is_local:
        model_folder(cues.language)  # Downloaded once, not by every worker.
    runner.run(AlignStage(cues.language, settings), to_align, folder)
    scorer = None
    if not harvested.unknown_language:
        scorer = scoring.choose_scorer(folder, choices.scorer, cues, units)
    scores = scoring.score(folder, units, scorer, cues, runner) if scorer else []
    objections, meanings = scoring.apply_rules(folder, units, scores, choices.loaded_rules())
    if scorer and settings.min_quality is None:
        settings = replace(settings, min_quality=scorer.description.threshold)
    summaries = [harvest.summary() for harvest in harvested.harvests]
    plan = Plan(
        settings,
        cues,
        sum(summary["revisions"] for summary in summaries),
        [unit.key for unit in units],
        scores,
        (scorer.folder or "").removeprefix(f"{folder.scores}/") if scorer else "",
        objections,
        meanings,
        {
            "inputs": list(map(_described, harvested.held)),
            "partial": request.shortfall(folder, request.recalled(folder), harvested.held),
            "site": _site(summaries),
            "language": cues.language.code,
            "cues": cues.custom,
            "rules": choices.rule_names(),
            "scorer": scorer.for_manifest() if scorer else None,
            "notes": _notes(harvested, scored=bool(scorer), wide_cues=settings.wide_cues),
        },
    )
    corpus = write_corpus(folder, plan)
    plan.record(folder)
    resume.sweep(folder.aligned, plan.aligned)
    fitted = plan.scorer.partition(".")[0]
    resume.sweep(folder.scores, [*scores, objections or "", fitted])
    for sentence in plan.details["notes"]:
        note(sentence)
    if partial := plan.details["partial"]:
        note(request.warning(partial))
    return corpus


def _notes(harvested: Harvested, scored: bool, wide_cues: bool) -> list[str]:
    cues = Cues(harvested.cues.language, harvested.cues.custom, wider=wide_cues)
    notes = [sentence for harvest in harvested.harvests for sentence in harvest.lacks(cues)]
    if harvested.unknown_language:
        notes.append(
            f"The sources are in '{harvested.unknown_language}', which has no language pack, so "
            f"the English rules were applied and the rows are unscored. See docs/languages.md."
        )
    elif not scored:
        notes.append(
            f"The rows are unscored: wnc has no scorer for {cues.language.name}, and there are "
            f"too few pairs to fit one."
        )
    return list(dict.fromkeys([*notes, *harvested.joined.notes]))


def _described(known: inputs.Input) -> dict[str, Any]:
    return {"name": known.source.name, "size": known.source.size, "fingerprint": known.fingerprint}


def _site(summaries: Sequence[dict[str, Any]]) -> dict[str, str | None] | None:
    """The wiki, where all the sources come from one."""
    sites = sorted((s["site"]["base"], s["site"]["name"]) for s in summaries if s["site"]["base"])
    if len({host_of(base) for base, _ in sites}) != 1:
        return None
    base, name = sites[-1]
    return {"name": name, "base": base, "api": script_url(base, "api.php")}
