"""Fits a light scorer to a user's corpus."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from wnc.errors import WncError
from wnc.mining.dictionary import word_vectors
from wnc.quality.examples import Examples, read_examples
from wnc.quality.fitting import MIN_PAIRS, fit_scorer, fit_to_reviews, untrained_scorer
from wnc.quality.light import LightScorer
from wnc.quality.measures import auc
from wnc.quality.scorer import LIGHT, earlier_scorer, shipped_scorer

# Of each verdict: with fewer, reviews can neither teach a scorer alone nor measure one.
_MIN_REVIEWS = 10
_CHECKS = 5


def fit_to_corpus(
    folder: str | os.PathLike[str], out: str | os.PathLike[str], *, language: str | None = None
) -> dict[str, Any]:
    """Fit a light scorer to a corpus and its reviews, and say what it learned from.

    Args:
        folder: A corpus, a release, or a folder of versions.
        out: The folder for the scorer, which replaces any scorer that is there.
        language: The code of the language to fit, where the corpus has several.
    """
    earlier = earlier_scorer(os.fspath(out))
    if earlier and earlier.kind != LIGHT:
        raise WncError(f"{out} holds a trained transformer scorer; choose another folder")
    examples = read_examples(folder, language)
    unreviewed = scorer_before_reviews(examples)
    scorer = fit_to_reviews(unreviewed, examples.reviewed, examples.pairs)
    learned_from = {"pairs": len(examples.pairs), "reviews": len(examples.reviewed)}
    scorer = replace(scorer, learned_from=learned_from)
    scorer.save(os.fspath(out))
    before, after = _cross_validated(unreviewed, examples)
    return {
        "out": os.fspath(out),
        "language": scorer.language,
        "threshold": scorer.threshold,
        **learned_from,
        "auc_before": before,
        "auc_after": after,
    }


def scorer_before_reviews(examples: Examples) -> LightScorer:
    """The language's shipped scorer adjusted to the pairs, or else one fitted to them."""
    shipped, vector_of = shipped_scorer(examples.language), None
    if not shipped and len(examples.pairs) >= MIN_PAIRS:
        vector_of = word_vectors(examples.pack) if examples.pack else None
    scorer = fit_scorer(examples.pairs, examples.language, shipped, vector_of)
    if not scorer and not _has_both_verdicts(examples):
        raise WncError(
            f"a scorer for '{examples.language}' needs {MIN_PAIRS} pairs, or {_MIN_REVIEWS} good "
            f"and {_MIN_REVIEWS} bad reviews; there are {len(examples.pairs)} pairs and "
            f"{len(examples.reviewed)} reviews"
        )
    return scorer or untrained_scorer(examples.language)


def _has_both_verdicts(examples: Examples) -> bool:
    good = sum(examples.reviewed.values())
    return min(good, len(examples.reviewed) - good) >= _MIN_REVIEWS


def _cross_validated(scorer: LightScorer, examples: Examples) -> tuple[float | None, float | None]:
    """The AUC on the reviews without them, and with all but the fifth that is being scored."""
    if not _has_both_verdicts(examples):
        return None, None
    pairs, good = list(examples.reviewed), list(examples.reviewed.values())
    sources, targets = [pair[0] for pair in pairs], [pair[1] for pair in pairs]
    after = np.zeros(len(pairs))
    for check in range(_CHECKS):
        part = slice(check, None, _CHECKS)
        shown = {pair: good[at] for at, pair in enumerate(pairs) if at % _CHECKS != check}
        taught = fit_to_reviews(scorer, shown, examples.pairs)
        after[part] = taught.score(sources[part], targets[part])
    return auc(scorer.score(sources, targets), good), auc(after, good)
