"""Which of the tagger's likely changes to make: those that should come nearest to the editor's."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wnc.scoring.bleu import ORDERS
from wnc_models.passage import Passage
from wnc_models.surface import Change

NGRAMS_IN_A_SENTENCE = 100
_LIKELY = 0.2
_SHORT_SPAN = 3
_PAUSES = ("", ",", ";", ":", "(", "[", "-", "—", "–")
_STOPS = ("", ",", ";", ":", ")", "]", ".", "!", "?", "-", "—", "–")


class Candidate(NamedTuple):
    """`chance` is the probability that an editor would make this very change."""

    change: Change
    chance: float


def _imbalance(tokens: Sequence[str]) -> tuple[int, ...]:
    brackets = (tokens.count(opener) - tokens.count(closer) for opener, closer in ("()", "[]"))
    return (*brackets, tokens.count('"') % 2)


def is_clean(sentence: Passage, change: Change) -> bool:
    """Whether a change touches a word, leaves one, and strands no punctuation mark."""
    tokens, (start, end, text) = sentence.tokens, change
    old, new = tokens[start:end], Passage(text)
    kept_words = sum(sentence.is_word) - sum(sentence.is_word[start:end])
    if old == new.tokens or not (any(new.is_word) or 0 < kept_words < sum(sentence.is_word)):
        return False
    before, after = tokens[start - 1] if start else "", "".join(tokens[end : end + 1])
    empties_quote = before == after == '"' and tokens[:start].count('"') % 2 and not text
    joints = pairwise([before, *new.tokens, after])
    strands = any(left in _PAUSES and right in _STOPS for left, right in joints)
    return _imbalance(old) == _imbalance(new.tokens) and not (
        strands or empties_quote or sentence.intrudes(start, end)
    )


def _is_safe(candidate: Candidate) -> bool:
    """A long change can win on n-grams by covering several short ones, and take a fact along."""
    start, end, _ = candidate.change
    return end - start <= _SHORT_SPAN or candidate.chance >= _LIKELY


def _ngram_gain(sentence: Passage, candidate: Candidate, chances: NDArray[Any]) -> float:
    """How many more n-grams of the editor's sentence the change should get right than wrong."""
    (start, end, text), length = candidate.change, len(sentence.tokens)
    starts = np.arange(len(chances))[:, None]
    ends = starts + np.arange(chances.shape[1])
    added, gain = len(Passage(text).tokens), 0.0
    for order in ORDERS:
        firsts = np.arange(max(0, start - order + 1), min(end, length - order + 1))[:, None, None]
        broken = (chances * ((starts < firsts + order) & (ends > firsts))).sum((1, 2))
        new_ngrams = len(firsts) + added - (end - start)
        gain += (2 * broken.clip(max=1) - 1).sum() + new_ngrams * (2 * candidate.chance - 1)
    return gain


def choose_changes(
    sentence: Passage,
    candidates: Sequence[Candidate],
    chances: NDArray[Any],
    bleu_weight: float,
    force: bool,
) -> list[Change]:
    """The change with the best expected score, and every other that is likely and helps.

    Args:
        sentence: A sentence that is taken to be biased.
        candidates: Its likeliest changes.
        chances: The probability that each span is edited, by start and width.
        bleu_weight: What n-grams count for beside the chance of matching the editor exactly.
        force: Make a change even where keeping the sentence would score better.
    """
    gains = {
        candidate: _ngram_gain(sentence, candidate, chances)
        for candidate in candidates
        if is_clean(sentence, candidate.change)
    }

    # Where keeping the sentence is no option, the full weight would favour the smallest change.
    weight = bleu_weight / 4 if force else bleu_weight

    def score(candidate: Candidate) -> float:
        return candidate.chance + weight * gains[candidate] / NGRAMS_IN_A_SENTENCE

    ranked = sorted(list(filter(_is_safe, gains)) or gains, key=score, reverse=True)
    if not ranked or (score(ranked[0]) <= 0 and not force):
        return []
    chosen = [ranked[0].change]
    for candidate in [] if sentence.takes_one_change else ranked[1:]:
        start, end, _ = candidate.change
        apart = all(end < other.start or other.end < start for other in chosen)
        if apart and gains[candidate] > 0 and candidate.chance >= _LIKELY:
            chosen.append(candidate.change)
    return sorted(chosen)
