"""Measures with 95% intervals, and the paired bootstrap test (Koehn 2004)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
Array = NDArray[np.float64]


@dataclass(frozen=True)
class Measure:
    """A row of counts for each sentence, and the figure that their sum gives."""

    counts: Array
    figure: Callable[[Array], Array]

    @property
    def value(self) -> float:
        return float(self.figure(self.counts.sum(0)))

    def resampled(self) -> Array:
        """Measures of equally many sentences draw the same resamples, which pairs them."""
        rng, size = np.random.default_rng(0), len(self.counts)
        draws = (
            np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
        )
        return self.figure(np.array([draw @ self.counts for draw in draws]))


def mean_of(values: Sequence[float]) -> Measure:
    """The mean of a value for each sentence, as a percentage."""
    counts = np.array([(value, 1) for value in values], np.float64)
    return Measure(counts, lambda sums: 100 * sums[..., 0] / sums[..., 1])


def wilson_interval(part: int, whole: int) -> tuple[float, float]:
    """The 95% interval of a share, from 0 to 1. Unlike a bootstrap's, it holds up near the ends."""
    z = NormalDist().inv_cdf(0.975)
    middle = (part + z * z / 2) / (whole + z * z)
    reach = z * sqrt(part * (whole - part) / whole + z * z / 4) / (whole + z * z)
    return (middle - reach if part else 0.0), (middle + reach if part < whole else 1.0)


def _interval(value: float, resampled: Array) -> dict[str, float]:
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    return {"value": round(value, 3), "low": round(low, 3), "high": round(high, 3)}


def summarise(measure: Measure) -> dict[str, float]:
    """The `value`, and the `low` and `high` ends of its bootstrap interval."""
    return _interval(measure.value, measure.resampled())


def compare(first: Measure, second: Measure) -> dict[str, float]:
    """The first less the second, with the two-sided p-value of no difference."""
    differences = first.resampled() - second.resampled()
    contrary = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    p_value = min(1.0, 2 * (contrary + 1) / (RESAMPLES + 1))
    return _interval(first.value - second.value, differences) | {"p_value": round(p_value, 4)}
