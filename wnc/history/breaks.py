"""Finds where a file breaks off an article's history, and gathers the rows of `ENDS` there.

Most revisions of short pages are near a break, so this works on whole blocks, without parsing.
"""

from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from wnc.history.blocks import Block, Indexes
from wnc.history.elements import Outline, Site, as_timestamp, parse_page, sha1_of
from wnc.history.ends import ENDS, NO_ARTICLE, PAGES, REACH, Columns

_GROUP_ROWS = 50_000
_ID_DIGITS = 12
_MINUS = (ord("-") - ord("0")) % 256
_NEVER = 2**62


class Breaks:
    """Where, in a file, a revision begins a page or does not follow its parent."""

    def __init__(self) -> None:
        self._numbers = np.array([-_NEVER, _NEVER])
        self._resumes = np.zeros(2, bool)

    def add(self, block: Block, oldest_held: int) -> None:
        indexes, resumes = block.breaks()
        if len(indexes):
            kept = slice(max(0, self._numbers.searchsorted(oldest_held - REACH) - 1), -1)
            self._numbers = np.concatenate([self._numbers[kept], block.first + indexes, [_NEVER]])
            self._resumes = np.concatenate([self._resumes[kept], resumes, [False]])

    def end_at(self, revisions: int) -> None:
        self._numbers[-1] = revisions

    def any_near(self, first: int, last: int) -> bool:
        """Whether one of these revisions is within `REACH` of a break."""
        following = self._numbers[self._numbers.searchsorted(first - REACH, "right") :]
        return len(following) > 0 and bool(following[0] <= last + REACH)

    def follows(self, number: int) -> bool:
        """Whether this revision is the last before a break."""
        return number + 1 in self._numbers

    def rows_of(self, block: Block, site: Site) -> Columns:
        """The columns of `ENDS` for this block, with the ids still in digits, and its `PAGES`."""
        numbers = np.arange(block.first, block.first + len(block))
        following = self._numbers.searchsorted(numbers, "right")
        runs = self._numbers[following - 1]
        at_head = numbers - runs < REACH
        page_ids, articles = _pages(block, site)
        near = at_head | (self._numbers[following] - numbers <= REACH)
        chosen = (near & articles[block.page_of]).nonzero()[0]
        resumed = (at_head & self._resumes[following - 1])[chosen].nonzero()[0]
        opening, closing = block.opening[chosen], block.closing[chosen]

        def first(start: bytes, usually: Indexes) -> Indexes:
            """The first such tag in each revision, or -1."""
            if block.are(usually, start).all():
                return usually
            return _first_between(block.named(start), opening, closing)

        has_parent = block.are(opening + 3, b"<parentid>")
        timestamps = first(b"<timestamp>", opening + 3 + 2 * has_parent)
        sha1s = _heads(block, first(b"<sha1>", closing - 2), len(b"<sha1>"), 8)
        for row in (sha1s[:, 0] < ord("0")).nonzero()[0].tolist():
            sha1s[row] = memoryview(sha1_of(block.revision(chosen[row]))[:8].ljust(8, b"\0"))
        comments = first(b"<comment>", opening)[resumed] if len(resumed) else resumed
        spans = block.tags[comments] + len(b"<comment>"), block.tags[comments + 1]
        resumes = self._resumes[following[block.page_starts] - 1]
        listed = articles[block.page_of[block.page_starts]] | resumes
        starts, titled = block.page_starts[listed], resumes[listed].nonzero()[0]

        def title(start: int) -> str:
            is_article = articles[block.page_of[start]]
            return parse_page(block.page(start), site).title if is_article else NO_ARTICLE

        return {
            "page_id": page_ids[block.page_of[chosen]],
            "number": numbers[chosen],
            "run": runs[chosen],
            "rev_id": _digits(block, opening + 1),
            "parent_id": _digits(block, np.where(has_parent, opening + 3, -1)),
            "timestamp": _heads(block, timestamps, len(b"<timestamp>"), 20),
            "sha1": sha1s,
            "summary_xml": {
                row: block.xml[start:end]
                for row, start, end in zip(*(a.tolist() for a in (resumed, *spans)), strict=True)
            },
            "pages": page_ids[block.page_of[starts]],
            "title": {n: title(starts[n]) for n in titled.tolist()},
        }


def _first_between(tags: Indexes, opening: Indexes, closing: Indexes) -> Indexes:
    """The first of these tags in each element, or -1."""
    if not len(tags):
        return np.full(len(opening), -1)
    found = tags.take(tags.searchsorted(opening), mode="clip")
    return np.where((opening < found) & (found < closing), found, -1)


def _windows(block: Block, starts: Indexes, width: int) -> NDArray[np.uint8]:
    every = np.ndarray(len(block.xml) - width + 1, f"V{width}", block.xml, strides=(1,))
    return every[np.minimum(starts, len(every) - 1)].view(np.uint8).reshape(-1, width)


def _heads(block: Block, tags: Indexes, tag_length: int, width: int) -> NDArray[np.uint8]:
    """The first bytes of each element. Zeros where it is absent or shorter."""
    starts = block.tags[tags] + tag_length
    heads = _windows(block, starts, width)
    heads[block.tags[tags + 1] - starts < width] = 0
    return heads


def _digits(block: Block, tags: Indexes) -> NDArray[np.uint8]:
    """The last bytes of each element, for `_numbers`. Zeros where it is absent."""
    windows = _windows(block, block.tags.take(tags + 1, mode="clip") - _ID_DIGITS, _ID_DIGITS)
    windows[tags < 0] = 0
    return windows


def _numbers(windows: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The number at the end of each window, or 0 if it has none or is negative."""
    numbers = np.zeros(len(windows), np.int64)
    within = np.ones(len(windows), bool)
    for place, column in enumerate(windows.T[::-1]):
        digits = column - np.uint8(ord("0"))
        numbers[within & (digits == _MINUS)] = 0
        within &= digits < 10
        if not within.any():
            break
        numbers += (digits * within).astype(np.int64) * 10**place
    return numbers


def _pages(block: Block, site: Site) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    """The digits of each page's id and whether it is an article, to be indexed by `page_of`."""
    tags = np.append(block.page_tags, 0)
    # As MediaWiki writes it: <page><title></title><ns></ns><id></id>.
    digits = _digits(block, tags + 5)
    articles = block.are(tags + 3, b"<ns>0<")
    usual = block.are(tags + 3, b"<ns>") & block.are(tags + 5, b"<id>")
    usual[-1] = False
    for number in (~usual).nonzero()[0].tolist():
        revisions = (block.page_of == (number if number < len(tags) - 1 else -1)).nonzero()[0]
        if len(revisions):
            page = parse_page(block.page(revisions[0]), site)
            digits[number] = memoryview((b"%*d" % (_ID_DIGITS, page.id))[-_ID_DIGITS:])
            articles[number] = page.is_article
    return digits, articles


class EndsWriter:
    """Gathers the rows of many blocks before it converts them, since each call has a fixed cost."""

    def __init__(self, ends: Callable[[pa.Table], None], pages: Callable[[pa.Table], None]) -> None:
        self._write_ends, self._write_pages = ends, pages
        self._waiting: list[Columns] = []
        self._rows = 0
        # The timestamp of the newest revision that is not dated in the future.
        self.newest = ""

    def add(self, columns: Columns) -> None:
        self._waiting.append(columns)
        self._rows += len(columns["number"])
        if self._rows >= _GROUP_ROWS:
            self.flush()

    def flush(self) -> None:
        if self._rows:
            times = self._joined("timestamp")
            arrays = [
                pa.array(_numbers(self._joined("page_id"))),
                pa.array(self._joined("number")),
                pa.array(self._joined("run")),
                pa.array(_numbers(self._joined("rev_id"))),
                pa.array(_numbers(self._joined("parent_id"))),
                _of_bytes(times),
                _of_bytes(self._joined("sha1")),
                self._sparse("summary_xml", "number", pa.binary()),
            ]
            self._write_ends(pa.Table.from_arrays(arrays, schema=ENDS))
            page_ids = pa.array(_numbers(self._joined("pages")))
            titles = self._sparse("title", "pages", pa.string())
            self._write_pages(pa.Table.from_arrays([page_ids, titles], schema=PAGES))
            stamps = times.view("S20").ravel()
            past = stamps[stamps <= as_timestamp(datetime.now(UTC)).encode()]
            if len(past) and (newest := Outline(past[past.argmax()], 0, 0, b"").time):
                self.newest = max(self.newest, as_timestamp(newest))
        self._waiting, self._rows = [], 0

    def _joined(self, name: str) -> NDArray[Any]:
        return np.concatenate([columns[name] for columns in self._waiting])

    def _sparse(self, name: str, as_long_as: str, kind: pa.DataType) -> pa.Array:
        """A column of the few values that the blocks give by their rows, and of nulls."""
        values: dict[int, Any] = {}
        length = 0
        for columns in self._waiting:
            values |= {length + row: value for row, value in columns[name].items()}
            length += len(columns[as_long_as])
        places = np.zeros(length, np.int64)
        places[list(values)] = np.arange(1, len(values) + 1)
        return pa.array([None, *values.values()], kind).take(places)


def _of_bytes(rows: NDArray[np.uint8]) -> pa.Array:
    """A value for each row of bytes."""
    return pa.Array.from_buffers(pa.binary(rows.shape[1]), len(rows), [None, pa.py_buffer(rows)])
