"""Finding sentences inside other texts, when only hashes of those sentences are known.

A text is compared whole, and part by part between its stops and quotation marks. A long sentence
also has an *anchor*: its length and a short hash of its first letters. Every position of a text is
tried against the anchors at once, and only where one fits is the stretch from there hashed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from wnc.corpus.identity import folded_words, letters_and_digits, letters_key, sentence_key
from wnc.corpus.keys import Mask, distinct_texts, is_known

# Arrow and Python both read this pattern.
_BREAK = r"""[.!?…:]['’)\]]*\s|["“”«»\n]"""
_MOST_PARTS = 12
# "No." can stand in any text without being a quotation, and "He died in 1990" in any sentence.
_FEWEST_WORDS = 3
_FEWEST_LETTERS = 24
_PHRASE_LETTERS = 30
_WINDOW_BYTES = 16
_BLOCK_BYTES = 1 << 16
_MIX = np.uint64(0x9E3779B97F4A7C15)
_LENGTHS = 1 << 20
_SIEVE = 1 << 18


def anchors_of(letters: str) -> set[int]:
    """The anchor of a text's `letters_and_digits`, if it is long enough to have one."""
    encoded = letters.encode()
    if len(letters) < _FEWEST_LETTERS or len(encoded) >= _LENGTHS:
        return set()
    return {int(_window_hashes(encoded[:_WINDOW_BYTES])[0]) * _LENGTHS + len(encoded)}


def phrases_of(letters: str) -> list[str]:
    """The start, middle and end of a sentence, by which it is known even where markup breaks it."""
    last = len(letters) - _PHRASE_LETTERS
    return [letters[at : at + _PHRASE_LETTERS] for at in (0, last // 2, last)] if last > 0 else []


def _window_hashes(text: bytes) -> npt.NDArray[np.int64]:
    """32 bits for the 16 bytes at each position. They are stored, so they must never change."""
    eights = np.ndarray(len(text) - 7, "<u8", text, strides=(1,))
    mixed: npt.NDArray[np.uint64] = (eights[:-8] * _MIX + eights[8:]) * _MIX
    return (mixed >> np.uint64(32)).view(np.int64)


class Quotations:
    """A search for the texts with these sentence keys.

    With `whole_words`, "He has 2 sons." is not found in "She has 2 sons." A phrase needs it off.
    """

    def __init__(
        self, keys: Collection[int], anchors: Collection[int], whole_words: bool = True
    ) -> None:
        self._whole_words = whole_words
        self._wanted = frozenset(keys)
        self._keys = np.array(sorted(keys), np.int64)
        self._lengths: dict[int, list[int]] = defaultdict(list)
        for anchor in anchors:
            self._lengths[anchor // _LENGTHS].append(anchor % _LENGTHS)
        self._starts = np.array(sorted(self._lengths), np.int64)
        self._sieve = np.zeros(_SIEVE, bool)
        self._sieve[self._starts % _SIEVE] = True

    def __bool__(self) -> bool:
        return bool(len(self._keys))

    def find(self, batch: pa.Table, columns: Sequence[str]) -> tuple[Mask, set[int]]:
        """Which cells are or quote one, with a row for each column, and the keys found."""
        distinct, cells = distinct_texts(batch, columns)
        texts = distinct.to_pylist()
        letters = list(map(letters_and_digits, texts))
        owners = list(range(len(texts)))
        keys = [
            letters_key(a) if a else sentence_key(b) for a, b in zip(letters, texts, strict=True)
        ]
        for owner in np.flatnonzero(pc.match_substring_regex(distinct, _BREAK)).tolist():
            keys += _part_keys(texts[owner])
            owners += [owner] * (len(keys) - len(owners))
        for owner, key in self._anchored(texts, letters):
            owners.append(owner)
            keys.append(key)
        candidates = np.array(keys, np.int64)
        found = is_known(candidates, self._keys)
        quoting = np.zeros(len(texts), bool)
        quoting[np.array(owners, np.intp)[found]] = True
        return quoting[cells], set(candidates[found].tolist())

    def _anchored(self, texts: list[str], letters: list[str]) -> Iterator[tuple[int, int]]:
        """The position of a text and the key of each wanted stretch of it that has an anchor."""
        if not self._lengths:
            return
        joined = "\n".join([*letters, ""]).encode()
        ends = np.flatnonzero(np.frombuffer(joined, np.uint8) == ord("\n"))
        for block in range(0, len(joined) - _WINDOW_BYTES, _BLOCK_BYTES):
            hashes = _window_hashes(joined[block : block + _BLOCK_BYTES + _WINDOW_BYTES - 1])
            likely = np.flatnonzero(self._sieve.take(hashes & (_SIEVE - 1)))
            for at in likely[is_known(hashes[likely], self._starts)].tolist():
                start, owner = block + at, int(ends.searchsorted(block + at))
                first = start - (int(ends[owner - 1]) + 1 if owner else 0)
                for length in self._lengths[int(hashes[at])]:
                    key = letters_key(joined[start : start + length].decode(errors="replace"))
                    if key in self._wanted and not (
                        self._whole_words and _inside_words(texts[owner]) & {first, first + length}
                    ):
                        yield owner, key


def _inside_words(text: str) -> set[int]:
    """The byte positions in a text's letters that are in the middle of a word.

    Scripts without letter case may put no space between words, so they have none.
    """
    inner, start = set[int](), 0
    for word in folded_words(text):
        end = start + len(word.encode())
        if all(letter.islower() or letter.isdigit() for letter in word):
            inner.update(range(start + 1, end))
        start = end
    return inner


def _part_keys(text: str) -> Iterator[int]:
    parts = re.split(_BREAK, text)
    for start in range(len(parts)):
        for end in range(start + 1, min(start + _MOST_PARTS, len(parts)) + 1):
            if len((run := " ".join(parts[start:end])).split()) >= _FEWEST_WORDS:
                yield sentence_key(run)
