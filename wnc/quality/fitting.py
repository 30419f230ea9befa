"""Fitting a light scorer to pairs, and to reviews of them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from heapq import nsmallest
from itertools import islice

import numpy as np
import xxhash

from wnc.quality.change import change_of
from wnc.quality.light import LightScorer
from wnc.quality.vector_weights import VectorOf, fit_vector_reversals
from wnc.quality.word_weights import NO_WEIGHTS, fit_labels, fit_reversals, probability

Texts = tuple[str, str]
# With fewer pairs, too few of the changed words have been seen before.
MIN_PAIRS = 300
MAX_PAIRS = 50_000
_FOLDS = 10
# These turn the log-odds of a pair's direction into those of its being good. They and the
# threshold were chosen on model-labelled edits, in English and Portuguese.
_SLOPE, _BIAS, _THRESHOLD = 0.6, 0.7, 0.7
# The same where words have vectors, chosen on the Portuguese edits that are not set aside.
_SLOPE_BESIDE_VECTORS, _VECTORS_SLOPE, _THRESHOLD_WITH_VECTORS = 0.25, 0.7, 0.85
# A shipped scorer has seen far more pairs than most corpora hold, so theirs only adjust it.
_SLOPE_BESIDE_SHIPPED = 0.1
_REVIEW_PENALTY = 1.0
_MAX_ANCHORS = 2_000


def sample_of(pairs: Iterable[Texts], size: int = MAX_PAIRS) -> list[Texts]:
    """Distinct pairs, drawn by a hash so that their order does not matter."""
    hashed = ((xxhash.xxh64_intdigest("\n".join(pair).encode()), pair) for pair in pairs)
    drawn: list[tuple[int, Texts]] = []
    while batch := list(islice(hashed, size)):
        drawn = nsmallest(size, {*drawn, *batch})
    return [pair for _, pair in drawn]


def fit_scorer(
    pairs: Iterable[Texts],
    language_code: str,
    start: LightScorer | None = None,
    vector_of: VectorOf | None = None,
) -> LightScorer | None:
    """Fit a scorer to pairs against their reversals, or adjust the scorer `start` to them.

    Where the pairs are too few, the result is `start`. `vector_of` gives a word's vector, which
    lets a new scorer judge words that it has seen only once.
    """
    changes = [change_of(*pair) for pair in sample_of(pairs)]
    changes = [change for change in changes if change.changes_a_word]
    if len(changes) < MIN_PAIRS:
        return start
    weights = fit_reversals(changes, _FOLDS)
    if start is None:
        learned_from = {"pairs": len(changes)}
        threshold = _THRESHOLD_WITH_VECTORS if vector_of else _THRESHOLD
        weights = weights.times(_SLOPE_BESIDE_VECTORS if vector_of else _SLOPE)
        if vector_of:
            by_vectors = fit_vector_reversals(changes, _FOLDS, vector_of)
            weights = weights.plus(by_vectors.times(_VECTORS_SLOPE))
        return LightScorer(language_code, threshold, _BIAS, weights, None, learned_from)
    weights = weights.times(_SLOPE_BESIDE_SHIPPED)
    return replace(
        start,
        # Reversals say which pairs are better, but not how many are good.
        bias=start.bias - float(weights.log_odds(changes).mean()),
        word_weights=start.word_weights.plus(weights),
        learned_from={"pairs": len(changes)},
    )


def untrained_scorer(language_code: str) -> LightScorer:
    """One for reviews alone to teach, which gives every pair the same score."""
    return LightScorer(language_code, _THRESHOLD, 0.0, NO_WEIGHTS)


def fit_to_reviews(
    scorer: LightScorer, reviewed: Mapping[Texts, bool], pairs: Iterable[Texts]
) -> LightScorer:
    """Correct a scorer by reviewed pairs, each good or not, from a corpus that holds `pairs`."""
    if not reviewed:
        return scorer
    changes = [change_of(*pair) for pair in reviewed]
    reviewed_words = {word for change in changes for word in change.changed_words}
    unreviewed = (change_of(*pair) for pair in sample_of(pairs, _MAX_ANCHORS))
    anchors = [change for change in unreviewed if not change.changed_words <= reviewed_words]
    changes += anchors
    log_odds = scorer.log_odds(changes)
    good, importance = probability(log_odds), np.ones(len(changes))
    good[: len(reviewed)] = list(reviewed.values())
    # Pairs unlike the reviewed ones anchor the scores where they are. They must hold hard where a
    # reviewer marks only the bad pairs, or only the good: that does not say that all pairs are so.
    one_sided = not 0.05 < good[: len(reviewed)].mean() < 0.95
    importance[len(reviewed) :] = len(reviewed) * (10 if one_sided else 0.2) / max(1, len(anchors))
    correction = fit_labels(changes, good, importance, log_odds, _REVIEW_PENALTY)
    return replace(
        scorer,
        word_weights=scorer.word_weights.plus(correction),
        learned_from=scorer.learned_from | {"reviews": len(reviewed)},
    )
