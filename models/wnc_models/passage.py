"""A sentence, or a part of a long one, as every system sees it: blind to case and to spacing."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from wnc.corpus.edits import WORD, Replacement

# Combining accents stay with their word. Invisible marks are no tokens, so no edit removes them.
_ACCENTED_WORD = WORD.pattern.replace(r"\w", r"[\w\u0300-\u036f\u00ad]")
_TOKEN = re.compile(rf"{_ACCENTED_WORD}|[^\s\u200b-\u200f\u2060\ufeff]")
_VERBATIM = re.compile(r"(?:https?://|www\.)\S+|[\w.+-]{1,64}@[\w.-]+|`[^`]+`")
_PLAIN = str.maketrans("‘’“”", "''\"\"", "\u00ad")
_LONGEST_TOKEN = 40
CLOSERS = frozenset(",.;:!?)]%")
OPENERS = frozenset("([$")


def fold(token: str) -> str:
    return unicodedata.normalize("NFC", token).lower().translate(_PLAIN)[:_LONGEST_TOKEN]


def spaced(tokens: Sequence[str]) -> list[str]:
    """Each token behind the space that ordinary prose would give it."""
    return [
        token if token in CLOSERS or (i and tokens[i - 1] in OPENERS) else f" {token}"
        for i, token in enumerate(tokens)
    ]


@dataclass(frozen=True)
class Passage:
    """`tags` holds a corpus row's (token, part of speech, dependency) triples.

    `focus` is the index of the token that the user wants rewritten, and `one_word` asks for a
    change of one word only. `protected` has the stretches of `text` that no edit may touch.
    """

    text: str
    topic: str | None = None
    tags: tuple[tuple[str, str, str], ...] | None = None
    focus: int | None = None
    one_word: bool = False
    protected: tuple[tuple[int, int], ...] = ()

    @property
    def takes_one_change(self) -> bool:
        return self.one_word or self.focus is not None

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [found.span() for found in _TOKEN.finditer(self.text) if found[0].strip("\u00ad")]

    @cached_property
    def tokens(self) -> list[str]:
        return [fold(self.text[start:end]) for start, end in self.spans]

    @cached_property
    def is_word(self) -> list[bool]:
        return [bool(WORD.match(token)) for token in self.tokens]

    @cached_property
    def verbatim(self) -> set[int]:
        """The indexes of the tokens in addresses, code and the protected stretches."""
        found = [*(match.span() for match in _VERBATIM.finditer(self.text)), *self.protected]
        return set(self.touched_by(Replacement(start=a, end=b, replacement="") for a, b in found))

    @cached_property
    def editable(self) -> list[int]:
        """The indexes of the words that a system may pick."""
        return [
            index
            for index, is_word in enumerate(self.is_word)
            if is_word and index not in self.verbatim and self.focus in (None, index)
        ]

    @cached_property
    def view(self) -> str:
        """The text that models read.

        The paper's release has stray spaces beside the edited word ("a famous , rich man"), and
        is lower-case. A model that saw either would learn a cue that real text lacks.
        """
        return "".join(spaced(self.tokens)).strip()

    def intrudes(self, start: int, end: int) -> bool:
        """Whether a change of these tokens would be an insertion between two verbatim ones."""
        return start == end and {start - 1, end} <= self.verbatim

    def written(self, index: int) -> str:
        return self.text[slice(*self.spans[index])]

    def touched_by(self, edits: Iterable[Replacement]) -> list[int]:
        """The indexes of the tokens that these edits remove or replace."""
        return [
            index
            for edit in edits
            for index, (start, end) in enumerate(self.spans)
            if start < edit["end"] and edit["start"] < end
        ]
