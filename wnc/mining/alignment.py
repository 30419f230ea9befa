"""Which sentence became which, by BLEU in a sliding window."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from wnc.corpus.edits import differences, words
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.settings import Settings

# BLEU is slow, and cannot pair sentences that share fewer of their words than this.
_MIN_SHARED_WORDS = 0.25
_MAX_ORDER = 4


class Match(NamedTuple):
    old: int
    new: int
    score: float


class Alignment(NamedTuple):
    matches: list[Match]
    # Reworded, added and removed sentences. One that only moved is not changed.
    changed: int


class _Ngrams(NamedTuple):
    """A sentence's n-grams by order. Repeats are numbered, so that sets count what is shared."""

    sets: list[set[Any]]
    length: int


@cache
def _bleu() -> Any:
    from sacrebleu.metrics import BLEU

    return BLEU()


def _ngrams(sentence: str) -> _Ngrams:
    tokens = _bleu().tokenizer(sentence.lower()).split()
    sets: list[set[Any]] = []
    for order in range(1, _MAX_ORDER + 1):
        ngrams = list(zip(*(tokens[start:] for start in range(order)), strict=False))
        sets.append(set(ngrams))
        if len(sets[-1]) < len(ngrams):
            counts = Counter(ngrams).items()
            sets[-1].update((g, n) for g, count in counts if count > 1 for n in range(1, count))
    return _Ngrams(sets, len(tokens))


def _score(old: _Ngrams, new: _Ngrams) -> float:
    """sacreBLEU's sentence score, from n-grams that are counted once for all comparisons."""
    shared = [len(a & b) for a, b in zip(old.sets, new.sets, strict=True)]
    totals = [len(ngrams) for ngrams in new.sets]
    bleu = _bleu().compute_bleu(shared, totals, new.length, old.length, "exp", effective_order=True)
    return min(100.0, float(bleu.score))


def align(old: Sequence[str], new: Sequence[str], settings: Settings) -> Alignment:
    gaps = differences(old, new)
    removed = _not_moved([i for gone, _ in gaps for i in gone], old, new)
    added = _not_moved([j for _, come in gaps for j in come], new, old)
    if (most := max(len(removed), len(added))) > settings.max_changed_sentences:
        raise Dropped(Reason.TOO_LARGE, "max_changed_sentences", most)
    old_words = {i: set(words(old[i])) for i in removed}
    new_words = {j: set(words(new[j])) for j in added}
    # A sentence that took the place of the only other one is its rewrite, however unlike.
    alone = len(removed) == len(added) == 1
    ngrams = cache(_ngrams)
    candidates = []
    for i, j in _within_window(gaps, min(settings.window, len(old) + len(new))):
        if i in removed and j in added:
            shared = len(old_words[i] & new_words[j])
            if alone or shared >= _MIN_SHARED_WORDS * max(len(old_words[i]), len(new_words[j])):
                score = _score(ngrams(old[i]), ngrams(new[j]))
                if alone or score >= settings.min_alignment_score:
                    candidates.append(Match(i, j, round(score, 2)))
    matches = []
    for match in sorted(candidates, key=lambda m: (-m.score, abs(m.old - m.new), m)):
        if match.old in removed and match.new in added:
            removed.remove(match.old)
            added.remove(match.new)
            matches.append(match)
    return Alignment(sorted(matches), len(matches) + len(removed) + len(added))


def _not_moved(positions: Sequence[int], here: Sequence[str], there: Sequence[str]) -> set[int]:
    surplus = Counter(here) - Counter(there)
    kept = set()
    for position in positions:
        if surplus[here[position]] > 0:
            surplus[here[position]] -= 1
            kept.add(position)
    return kept


def _within_window(gaps: Sequence[tuple[range, range]], k: int) -> Iterator[tuple[int, int]]:
    """The window slides from the unchanged sentence on either side, so long insertions are safe."""
    for gone, come in gaps:
        for i in gone:
            centres = (come.start + i - gone.start, come.stop + i - gone.stop)
            for j in {j for centre in centres for j in range(centre - k, centre + k + 1)}:
                yield i, j
