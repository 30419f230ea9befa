"""What must stay the same from build to build: row ids, sentence identity and splits."""

import hashlib
import re
import unicodedata

_NOT_A_LETTER = re.compile(r"[\W_]+")
_IN_A_NUMBER = re.compile(r"(?<=\d)[.,](?=\d)")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())


def _digest(text: str, size: int) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=size).digest()


def row_id(*parts: object) -> str:
    return _digest("\x1f".join(map(str, parts)), 10).hex()


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def letters_and_digits(text: str) -> str:
    """What spellings of a text share that differ in case, spacing or punctuation."""
    # The table is many times faster than the pattern, which only marks beyond ASCII need.
    letters = _folded(text).encode().translate(None, _ASCII_MARKS).decode()
    return letters if letters.isascii() or letters.isalnum() else _NOT_A_LETTER.sub("", letters)


def folded_words(text: str) -> list[str]:
    """The text's `letters_and_digits`, cut where its words end. "2,500" is one word."""
    return _NOT_A_LETTER.split(_IN_A_NUMBER.sub("", _folded(text)))


def sentence_key(sentence: str) -> int:
    """An int64 shared by spellings of a sentence that differ in case, spacing or punctuation."""
    return letters_key(letters_and_digits(sentence) or _folded(sentence))


def letters_key(letters: str) -> int:
    """The sentence key of a text that `letters_and_digits` has reduced already."""
    return int.from_bytes(_digest(letters, 8), signed=True)


def split_of(group: int) -> str:
    """90% train, 5% validation and 5% test, by a hash of a page id or a sentence key."""
    percentile = int.from_bytes(_digest(str(group), 8)) % 100
    return "train" if percentile < 90 else "validation" if percentile < 95 else "test"
