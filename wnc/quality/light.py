"""The light scorer: weights of changed words, and a small network where a language has one."""

import io
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
import xxhash
from numpy.typing import NDArray

from wnc import storage
from wnc.errors import WncError
from wnc.machine import on_one_core
from wnc.quality.change import Change, change_of, weigh_words
from wnc.quality.network import Network
from wnc.quality.scorer import LIGHT, Description, WeighedWords, describe
from wnc.quality.word_weights import Floats, WordWeights, probability

# Few enough pairs that the network's arrays stay in the processor's cache.
_BATCH = 32
_LAYER = "layer_"


@dataclass(frozen=True, eq=False)
class LightScorer:
    """A `Scorer` whose log-odds are `bias`, plus those of `word_weights`, plus `network`'s."""

    language: str
    threshold: float
    bias: float
    word_weights: WordWeights
    network: Network | None = None
    learned_from: dict[str, int] = field(default_factory=dict)
    revert_odds: float = 1.0

    def score(self, sources: Sequence[str], targets: Sequence[str]) -> Floats:
        """Each pair's probability of being a neutralization."""
        pairs = list(zip(sources, targets, strict=True))
        scores = np.zeros(len(pairs))
        for start in range(0, len(pairs), _BATCH):
            changes = [change_of(*pair) for pair in pairs[start : start + _BATCH]]
            scores[start : start + _BATCH] = scores_of(changes, self.log_odds(changes))
        return scores

    def weighed(self, source: str, target: str) -> list[WeighedWords]:
        """The changed words that weighed most in a pair's score, the heaviest first."""
        return weigh_words(change_of(source, target), lambda some: self.log_odds(some).tolist())

    def log_odds(self, changes: Sequence[Change]) -> Floats:
        log_odds = self.bias + self.word_weights.log_odds(changes)
        if self.network:
            for start in range(0, len(changes), _BATCH):
                batch = slice(start, start + _BATCH)
                with on_one_core():
                    log_odds[batch] += self.network.log_odds(changes[batch])
        return log_odds

    @cached_property
    def fingerprint(self) -> str:
        digest = xxhash.xxh64(str(self.revert_odds).encode())
        for _, array in sorted(self._arrays().items()):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def save(self, folder: str) -> None:
        """Write the scorer into `folder`, a path or an object-store URL."""
        content = io.BytesIO()
        np.savez_compressed(content, **self._arrays())  # type: ignore[arg-type]
        about = Description(
            LIGHT,
            self.language,
            self.threshold,
            self.fingerprint,
            self.learned_from,
            revert_odds=self.revert_odds,
        )
        about.save(str(folder), {"weights.npz": content.getvalue()})

    @classmethod
    def load(cls, folder: str) -> Self:
        about = describe(folder)
        location = about.locate(folder, "weights.npz")
        try:
            with storage.open_read(location) as file, np.load(file) as stored:
                return cls._from_arrays(about, dict(stored))
        except (OSError, ValueError, KeyError, EOFError, BadZipFile, zlib.error) as error:
            raise WncError(f"cannot read the scorer's weights, {location}: {error}") from error

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays = {
            "bias": np.array(self.bias),
            "terms": _packed(self.word_weights.terms),
            "term_weights": self.word_weights.weights,
        }
        if self.network:
            arrays |= {"words": _packed(self.network.vocabulary), "vectors": self.network.vectors}
            arrays |= {_LAYER + name: layer for name, layer in self.network.layers.items()}
        return arrays

    @classmethod
    def _from_arrays(cls, about: Description, arrays: Mapping[str, NDArray[Any]]) -> Self:
        layers = {n.removeprefix(_LAYER): a for n, a in arrays.items() if n.startswith(_LAYER)}
        return cls(
            about.language,
            about.threshold,
            float(arrays["bias"]),
            WordWeights(_unpacked(arrays["terms"]), arrays["term_weights"]),
            Network(_unpacked(arrays["words"]), arrays["vectors"], layers) if layers else None,
            about.learned_from,
            about.revert_odds,
        )


def scores_of(changes: Sequence[Change], log_odds: Floats) -> Floats:
    """The values of the `quality` column, for a scorer of either kind."""
    return np.where([c.changes_a_word for c in changes], probability(log_odds), 0).round(4)


def _packed(words: Sequence[str]) -> NDArray[np.uint8]:
    return np.frombuffer("".join(f"{word}\n" for word in words).encode(), np.uint8)


def _unpacked(array: NDArray[np.uint8]) -> list[str]:
    return array.tobytes().decode().split("\n")[:-1]
