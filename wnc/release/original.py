"""The files of the original WNC release (Pryzant et al. 2020): their names and their rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from wnc import tables
from wnc.corpus.schema import BIASED_FULL, BIASED_MULTI, BIASED_WORD, NEUTRAL
from wnc.errors import WncError

DIFF_URL = "https://en.wikipedia.org/w/index.php?diff={}"
# An export puts this in the first column where a row has no revision.
ROW_ID = re.compile("[0-9a-f]{20}")
_STEMS = {
    BIASED_WORD: "biased.word",
    BIASED_FULL: "biased.full",
    BIASED_MULTI: "biased.multi",
    NEUTRAL: "neutral",
}
_SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "dev": "validation",
    "val": "validation",
    "valid": "validation",
    "validation": "validation",
    "test": "test",
}


def file_name(subset: str, split: str) -> str:
    return f"{_STEMS.get(subset, subset)}.{'dev' if split == 'validation' else split}"


def subset_in_name(location: str) -> str | None:
    """The subset of `biased.word.test` and its kin. `unbiased` is an older name of `neutral`."""
    name = re.sub(r"[-_ ]", ".", tables.plain_name(location)).replace("unbiased", NEUTRAL)
    return next((s for s, stem in _STEMS.items() if f"{name}.".startswith(f"{stem}.")), None)


def split_named(word: str) -> str | None:
    return _SPLIT_WORDS.get(word.strip().lower())


def split_in_name(location: str) -> str | None:
    named = {split_named(word) for word in re.findall("[a-z]+", tables.plain_name(location))}
    named.discard(None)
    if len(named) > 1:
        raise WncError(f"the name of {location} has several splits in it: pass --split")
    return next(iter(named), None)


def is_row(cells: Sequence[str]) -> bool:
    return len(cells) in (5, 7) and bool(cells[0].strip().isdecimal() or ROW_ID.match(cells[0]))


def delimiter_of(location: str) -> str | None:
    """What parts the cells, if the file has this layout. A spreadsheet may have saved it as CSV."""
    for delimiter in "\t,;":
        with suppress(WncError):  # The table reader names whatever else is wrong.
            if is_row(next(rows(location, delimiter), (0, []))[1]):
                return delimiter
    return None


def rows(location: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    for line, cells in tables.read_headerless(location, delimiter):
        while len(cells) > 5 and not cells[-1].strip():
            cells.pop()
        yield line, cells
