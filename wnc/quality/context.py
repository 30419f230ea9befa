"""What a pair's revision adds to its score, which a scorer cannot see in the two sentences."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from wnc.quality.scorer import Scorer

# An editor who rewords several sentences cites neutrality for some of them, and mends style or
# facts in the rest. So the odds are divided by this power of their number (see docs/quality.md).
_FALL_WITH_SENTENCES = 0.55


def in_context(
    scores: ArrayLike, scorer: Scorer, sentences_changed: ArrayLike, is_revert: ArrayLike
) -> NDArray[np.float64]:
    """The `scores` that `scorer` gave to mined pairs, lowered for what each one's revision did."""
    alone = np.asarray(scores, np.float64)
    weighted = alone * np.where(is_revert, scorer.revert_odds, 1)
    weighted /= np.maximum(sentences_changed, 1) ** _FALL_WITH_SENTENCES
    return (weighted / (weighted + 1 - alone)).round(4)
