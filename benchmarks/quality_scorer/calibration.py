"""Turns scores into probabilities."""

import numpy as np

from wnc.quality.word_weights import Floats, probability


def calibration(log_odds: Floats, good: Floats) -> tuple[Floats, float]:
    """The slope for each column of `log_odds`, and the bias, that make their sum a probability.

    `good` holds a label or a probability for each row. This is Platt's method, by Newton's steps.
    """
    inputs = np.column_stack([log_odds, np.ones(len(good))])
    weights = np.zeros(inputs.shape[1])
    for _ in range(25):
        found = probability(inputs @ weights)
        curvature = inputs.T * (found * (1 - found)) @ inputs + np.eye(len(weights))
        weights += np.linalg.solve(curvature, inputs.T @ (good - found) - weights)
    return weights[:-1], float(weights[-1])
