"""Rebuild the English scorer of wnc. This needs the `models` extra and ../shared/data."""

import argparse

import numpy as np

from benchmarks.measuring import CACHE, require_data
from benchmarks.quality_scorer import examples
from benchmarks.quality_scorer.calibration import calibration
from benchmarks.quality_scorer.training import train_network
from benchmarks.quality_scorer.vectors import word_vectors
from wnc.quality.change import change_of
from wnc.quality.features import features_of
from wnc.quality.light import LightScorer
from wnc.quality.measures import auc
from wnc.quality.network import Network
from wnc.quality.scorer import SHIPPED
from wnc.quality.word_weights import WordWeights, fit_reversals, probability

NETWORKS = 5
THRESHOLD = 0.7
# At the same score, the Wikipedia-wide reverts in training are good at half the odds of the others.
REVERT_ODDS = 0.5
# WikiBias's annotators marked a biased source, which is not quite a good edit. The ordinary edits
# are from other kinds of text, and the made-up ones are many and alike.
IMPORTANCE = {
    examples.WIDE: 1.5,
    examples.ORIGINAL: 1.0,
    examples.WIKIBIAS: 0.3,
    examples.ORDINARY: 0.15,
    examples.ATTRIBUTED: 0.4,
    examples.DETAIL_LOST: 0.5,
    examples.TYPO: 0.3,
}
_SMALLEST_WEIGHT = 0.1


def rebuild() -> LightScorer:
    rows = examples.training_examples()
    good, kind = rows["good"].to_numpy(), rows["kind"].to_numpy()
    changes = [change_of(*pair) for pair in zip(rows["source"], rows["target"], strict=True)]
    real = ~np.isin(kind, examples.MADE_UP)
    vocabulary, vectors = word_vectors((rows["source"] + " " + rows["target"])[real])
    features = features_of(changes, {word: place for place, word in enumerate(vocabulary)})
    importance = rows["kind"].map(IMPORTANCE).to_numpy() * ~np.isnan(good)
    original, wide = (np.flatnonzero(kind == k) for k in (examples.ORIGINAL, examples.WIDE))

    def joined(trained: list[dict[str, np.ndarray]]) -> Network:
        layers = {name: np.array([t[name] for t in trained], np.float16) for name in trained[0]}
        return Network(vocabulary, vectors, layers)

    # Each network is kept from a fifth of the Wikipedia-wide edits, and calibrated on those.
    trained, unseen = [], np.zeros(len(wide))
    for number in range(NETWORKS):
        left_out = wide[number::NETWORKS]
        drawn = np.where(np.isin(np.arange(len(rows)), left_out), 0, importance)
        trained.append(train_network(vectors, features, good, drawn, original, seed=number))
        unseen[number::NETWORKS] = joined(trained[-1:]).log_odds([changes[at] for at in left_out])
    words = _pruned(fit_reversals([changes[at] for at in original], folds=1, penalty=1.5))
    both = np.column_stack([unseen, words.log_odds([changes[at] for at in wide])])
    slopes, bias = calibration(both, good[wide])
    _report(probability(both @ slopes + bias), good[wide])

    for layers in trained:
        layers |= {name: layers[name] * slopes[0] for name in ("answer", "answer_bias")}
    learned_from = {"pairs": len(original), "labels": int(np.sum((importance > 0) & real))}
    return LightScorer(
        "en", THRESHOLD, bias, words.times(slopes[1]), joined(trained), learned_from, REVERT_ODDS
    )


def _pruned(words: WordWeights) -> WordWeights:
    heavy = np.flatnonzero(abs(words.weights[0, 0]) >= _SMALLEST_WEIGHT)
    return WordWeights([words.terms[at] for at in heavy], words.weights[:, :, heavy].round(2))


def _report(scores: np.ndarray, good: np.ndarray) -> None:
    """Cross-validated figures, from which the threshold is chosen."""
    CACHE.mkdir(exist_ok=True)
    np.save(CACHE / "cross-validated-scores.npy", scores)
    print(f"AUC: {auc(scores, good):.3f}")
    for threshold in np.arange(0, 0.9, 0.05):
        kept = good[scores >= threshold]
        print(f"{threshold:.2f}: {kept.sum() / good.sum():.0%} recall, {1 - kept.mean():.1%} noise")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", default=str(SHIPPED / "en"))
    out = parser.parse_args().out
    require_data()
    rebuild().save(out)
