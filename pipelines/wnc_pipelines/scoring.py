"""What follows align and precedes assemble: the scores, and the user's own rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.errors import UsageError
from wnc.languages.cues import CueKind, Cues
from wnc.mining.aligned import read_passed
from wnc.mining.dictionary import word_vectors
from wnc.mining.plan import file_in
from wnc.mining.user_rules import UserRule, first_objection, meaning_of
from wnc.progress import progress
from wnc.quality import fit_to_reversals
from wnc.quality.scorer import DESCRIPTION, SHIPPED, Description, describe
from wnc.rows import read_table, write_rows
from wnc_pipelines.runners import Runner
from wnc_pipelines.units import AlignUnit, ScoreStage, ScoreUnit

_OBJECTIONS = pa.schema([("objection", pa.string())])


@dataclass(frozen=True)
class ChosenScorer:
    # "shipped", "given" or "fitted".
    source: str
    # None for the shipped one, which each worker has in a place of its own.
    folder: str | None
    description: Description

    def for_manifest(self) -> dict[str, Any]:
        told = ("kind", "language", "threshold", "fingerprint", "learned_from")
        return {"source": self.source} | {name: getattr(self.description, name) for name in told}


def choose_scorer(
    folder: BuildFolder, given: str | None, cues: Cues, aligned: Sequence[AlignUnit]
) -> ChosenScorer | None:
    """The user's, or the shipped one, or one fitted to the pairs. None if those are too few."""
    code = cues.language.code
    if given:
        if (description := describe(given)).language != code:
            raise UsageError(
                f"the scorer {given} is for '{description.language}', and the pairs are in "
                f"'{code}': name another, or pass --unset scorer"
            )
        return ChosenScorer("given", given, description)
    if (SHIPPED / code).is_dir():
        return ChosenScorer("shipped", None, describe(str(SHIPPED / code)))
    key = resume.work_key("fitted", sorted(unit.key for unit in aligned))
    fitted = storage.join(folder.scores, f"{key}.scorer")
    if not storage.exists(storage.join(fitted, DESCRIPTION)):
        pairs = {
            (row.source or "", row.target or "")
            for unit in aligned
            for row in read_passed(unit.output, cues, tags=False)
            if row.cue_kind != CueKind.CUSTOM
        }
        sources, targets = [s for s, _ in pairs], [t for _, t in pairs]
        if not (scorer := fit_to_reversals(sources, targets, code, word_vectors(cues.language))):
            return None
        scorer.save(fitted)
    return ChosenScorer("fitted", fitted, describe(fitted))


def score(
    folder: BuildFolder,
    aligned: Sequence[AlignUnit],
    scorer: ChosenScorer,
    cues: Cues,
    runner: Runner,
) -> list[str]:
    """Run the stage, and give the key of each aligned file's scores."""
    keys = [resume.work_key(unit.key, scorer.description.fingerprint) for unit in aligned]
    units = [
        ScoreUnit(key, folder.scores, unit.weight, cues, unit.output)
        for key, unit in zip(keys, aligned, strict=True)
    ]
    to_do = [unit for unit in units if not unit.finished()]
    runner.run(ScoreStage(cues.language, scorer.folder), to_do, folder)
    return keys


def apply_rules(
    folder: BuildFolder,
    aligned: Sequence[AlignUnit],
    scores: Sequence[str],
    rules: Sequence[UserRule],
) -> tuple[str | None, dict[str, str]]:
    """Store what the rules drop. Gives the key of that, and the meaning of each reason.

    They run here and in every build. So they need not be installed on a cluster, and no result
    outlives a change to a rule or to a file that it reads.
    """
    if not rules:
        return None, {}
    reasons: list[str | None] = []
    meanings: dict[str, str] = {}
    with progress("Applying rules", len(aligned)) as show:
        for number, unit in enumerate(aligned):
            rows = read_passed(unit.output, unit.cues)
            if scores:
                qualities = read_table(file_in(folder.scores, scores[number]))[0].to_pylist()
                for row, quality in zip(rows, qualities, strict=True):
                    row.quality = quality
            for objection in (first_objection(rules, row) for row in rows):
                reasons.append(objection[1] if objection else None)
                if objection and objection[1] not in meanings:
                    meanings[objection[1]] = meaning_of(objection[0])
            show(number + 1)
    key = resume.work_key(reasons)
    with write_rows(file_in(folder.scores, key), _OBJECTIONS) as add:
        for reason in reasons:
            add({"objection": reason}, 0)
    return key, meanings
