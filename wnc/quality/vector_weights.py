"""Weights of words from their vectors, so that "lovely" is judged by what "beautiful" taught."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from wnc.quality.change import Change
from wnc.quality.word_weights import NO_WEIGHTS, Floats, WordWeights, climb, folds_of, probability

VectorOf = Callable[[str], NDArray[np.float32] | None]
_STEPS, _PENALTY = 150, 1.0


def fit_vector_reversals(changes: Sequence[Change], folds: int, vector_of: VectorOf) -> WordWeights:
    """Find the direction in which removed words differ from added ones, and weigh each word by it.

    `vector_of` gives a lower-case word's vector, or None. Scoring needs no vectors afterwards.
    """
    words = sorted({word for change in changes for word in change.changed_words})
    known = {w: v / np.linalg.norm(v) for w in words if (v := vector_of(w)) is not None and v.any()}
    if not known:
        return NO_WEIGHTS
    vectors = np.array(list(known.values()), np.float32)
    moves = np.zeros((len(changes), vectors.shape[1]), np.float32)
    for move, change in zip(moves, changes, strict=True):
        for side, sign in zip(change, (1, -1), strict=True):
            for at in side.changed:
                move += sign * len(side.changed) ** -0.5 * known.get(side.words[at], 0)

    # Logistic regression, with a column for each fold.
    used = folds_of(changes, folds)[:, None] != np.arange(folds)

    def gradient(directions: NDArray[np.float32]) -> Floats:
        errors = used * (1 - probability((moves @ directions).astype(np.float64)))
        slope: Floats = moves.T @ errors - _PENALTY * directions
        return slope

    directions = climb(np.zeros((vectors.shape[1], folds), np.float32), gradient, _STEPS)
    removed = (vectors @ directions).T
    return WordWeights(list(known), np.stack([removed, -removed], axis=1))
