"""The transforms that make up each stage of a build, on every runner."""

from typing import Any

from wnc_pipelines.batches import through
from wnc_pipelines.reading import HarvestDumps, ReadUnits
from wnc_pipelines.transforms import (
    AlignSentences,
    FilterEdits,
    FilterPairs,
    ScorePairs,
    TagSentences,
)
from wnc_pipelines.units import HarvestStage, Report, ScoreStage, Stage
from wnc_pipelines.writing import WriteUnits


def outcomes(stage: Stage, units: Any, report: Report = lambda share: None) -> Any:
    """From a collection of units to one `Batch` for each, which says how it ended."""
    if isinstance(stage, HarvestStage):
        return units | HarvestDumps(report)
    if isinstance(stage, ScoreStage):
        scoring = ScorePairs(stage.scorer, language=stage.language)
        return through(units, ReadUnits(), scoring, WriteUnits())
    settings, language = stage.settings, stage.language
    return through(
        units,
        ReadUnits(),
        FilterEdits(**FilterEdits.share_of(settings)),
        AlignSentences(**AlignSentences.share_of(settings)),
        # Scores are a stage of their own, so that another scorer or threshold aligns nothing.
        FilterPairs(scorer=False, language=language, **FilterPairs.share_of(settings)),
        TagSentences(language=language, **TagSentences.share_of(settings)),
        WriteUnits(),
    )
