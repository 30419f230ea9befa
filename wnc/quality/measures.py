"""How well scores agree with labels."""

import numpy as np
from numpy.typing import ArrayLike


def auc(scores: ArrayLike, good: ArrayLike) -> float | None:
    """The chance that a good pair scores above a bad one, or None unless there are both."""
    values, labels = np.asarray(scores), np.asarray(good, bool)
    if labels.all() or not labels.any():
        return None
    bad = np.sort(values[~labels])
    below = np.searchsorted(bad, values[labels], "left") + np.searchsorted(
        bad, values[labels], "right"
    )
    return float(below.mean() / 2 / len(bad))
