"""Weights of removed and added words: a logistic regression that needs nothing but pairs."""

import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wnc.quality.change import Change, Side

Floats = NDArray[np.float64]
_STEM_LETTERS, _ENDING_LETTERS = 5, 3
_STEPS, _STEP_SIZE = 80, 0.3


class _Terms(NamedTuple):
    """A sparse table with a row for each change, and a column for each term removed or added."""

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    values: Floats


@dataclass(frozen=True, eq=False)
class WordWeights:
    """`weights` is indexed by fold, by side (removed or added) and by term.

    The pairs that it learned from were dealt into folds, and each fold's weights were fitted
    without that fold. Every pair is weighed by its own fold's weights, so none is remembered.
    """

    terms: list[str]
    weights: NDArray[np.float32]

    @cached_property
    def _places(self) -> dict[str, int]:
        return {term: place for place, term in enumerate(self.terms)}

    def log_odds(self, changes: Sequence[Change]) -> Floats:
        rows, columns, values = _table(changes, self._places)
        folds = folds_of(changes, len(self.weights))
        weights = self.weights.reshape(len(self.weights), -1)[folds[rows], columns]
        return np.bincount(rows, values * weights, len(changes)).astype(np.float64)

    def times(self, factor: float) -> "WordWeights":
        return WordWeights(self.terms, self.weights * np.float32(factor))

    def plus(self, other: "WordWeights") -> "WordWeights":
        """The sum of two, which have the same folds unless one has a single fold."""
        terms = sorted({*self.terms, *other.terms})
        places = {term: place for place, term in enumerate(terms)}
        weights = np.zeros((max(len(self.weights), len(other.weights)), 2, len(terms)), np.float32)
        for part in self, other:
            weights[:, :, [places[term] for term in part.terms]] += part.weights
        return WordWeights(terms, weights)


NO_WEIGHTS = WordWeights([], np.zeros((1, 2, 0), np.float32))


def fit_reversals(changes: Sequence[Change], folds: int, penalty: float = 0.5) -> WordWeights:
    """Weights that tell which way round a change was made. `penalty` pulls them towards 0."""
    places = _frequent_terms(changes, at_least=2)
    rows, columns, values = _table(changes, places)
    # Adding a word is removing it, reversed, so the sides share one weight with opposite signs.
    added, columns = np.divmod(columns, max(1, len(places)))
    table = _Terms(rows, columns, np.where(added, -values, values))
    fold_of, ones = folds_of(changes, folds), np.ones(len(changes))
    removed = np.array(
        [
            _regress(table, len(places), ones, (fold_of != fold) | (folds == 1), 0 * ones, penalty)
            for fold in range(folds)
        ],
        np.float32,
    )
    return WordWeights(list(places), np.stack([removed, -removed], axis=1))


def fit_labels(
    changes: Sequence[Change], good: Floats, importance: Floats, log_odds: Floats, penalty: float
) -> WordWeights:
    """Weights that, added to each change's `log_odds`, bring its probability nearer to `good`."""
    places = _frequent_terms(changes, at_least=1)
    fitted = _regress(_table(changes, places), 2 * len(places), good, importance, log_odds, penalty)
    return WordWeights(list(places), fitted.astype(np.float32).reshape(1, 2, -1))


def probability(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


def _regress(
    table: _Terms, size: int, good: Floats, importance: Floats, offset: Floats, penalty: float
) -> Floats:
    rows, columns, values = table

    def gradient(weights: Floats) -> Floats:
        log_odds = offset + np.bincount(rows, values * weights[columns], len(good))
        errors = importance * (good - probability(log_odds))
        return np.bincount(columns, values * errors[rows], size) - penalty * weights

    return climb(np.zeros(size), gradient, _STEPS)


def climb(weights: NDArray[Any], gradient: Callable[[Any], Any], steps: int) -> NDArray[Any]:
    """Follow a gradient by AdaGrad, whose step for each weight suits how common its term is."""
    squares = np.full_like(weights, 0.01)
    for _ in range(steps):
        slope = gradient(weights)
        squares += slope**2
        weights += _STEP_SIZE * slope / np.sqrt(squares)
    return weights


def _terms_of(side: Side) -> tuple[list[str], float]:
    """The terms of a side's changed words, and the value of each. Stems and endings generalize."""
    terms: list[str] = []
    changed = side.changed
    for at in changed:
        word = side.words[at]
        terms += word, f"{side.words[at - 1] if at else ''} {word}"
        if word[0].isdigit():
            terms.append("<number>")
        elif at and side.written[at][0].isupper():
            terms.append("<name>")
        else:
            terms += f"{word[:_STEM_LETTERS]}-", f"-{word[-_ENDING_LETTERS:]}"
    return terms + ["<words>"] * bool(changed), max(1, len(changed)) ** -0.5


def _frequent_terms(changes: Iterable[Change], at_least: int) -> dict[str, int]:
    counts = Counter(t for old, new in changes for t in {*_terms_of(old)[0], *_terms_of(new)[0]})
    frequent = sorted(term for term, count in counts.items() if count >= at_least)
    return {term: place for place, term in enumerate(frequent)}


def _table(changes: Sequence[Change], places: dict[str, int]) -> _Terms:
    found: list[int] = []
    counts, values = [], []
    for change in changes:
        for side in change:
            terms, value = _terms_of(side)
            found += map(places.get, terms, repeat(-1))
            counts.append(len(terms))
            values.append(value)
    columns = np.array(found, np.intp)
    known = columns >= 0
    sides = np.repeat(np.arange(len(counts)), counts)[known]
    return _Terms(sides // 2, columns[known] + sides % 2 * len(places), np.array(values)[sides])


def folds_of(changes: Sequence[Change], folds: int) -> NDArray[np.intp]:
    """By the words that stayed, so that an edit and its revert share a fold."""
    if folds == 1:
        return np.zeros(len(changes), np.intp)
    hashes = [zlib.crc32(" ".join(sorted(change.kept_words)).encode()) for change in changes]
    return np.array(hashes, np.intp) % folds
