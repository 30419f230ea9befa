"""Cuts a dump's XML into blocks of whole revisions, and indexes each without parsing it.

MediaWiki escapes every "<" in text, so each one left begins a tag. One pass finds them, and the
next eight bytes tell which tag it is.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from wnc.history.decoding import BadDumpError

# Twice the largest text that Wikipedia accepts, which leaves room for escaping.
MAX_REVISION_BYTES = 4 << 20
OVERSIZED = b'<text oversized="">'
# A superset of what `wnc.mining.summaries` accepts. Widening it makes every harvest stale.
SUMMARY_KEYWORDS = (b"pov", b"p.o.v", b"neutral", b"point of view", b"point-of-view")
BASELINE_ONE_IN = 2048

_OPENING, _END = ord("<"), b"</revision>"
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<mediawiki[\s>]", re.S
)
_Positions = NDArray[np.intp]


def _word(tag: bytes) -> np.uint64:
    return np.uint64(int.from_bytes(tag[:8], "little"))


_REVISION, _REVISION_END, _COMMENT, _CDATA = map(
    _word, (b"<revision", _END, b"<comment", b"<![CDATA")
)
_PAGE, _SIX_BYTES = _word(b"<page>"), _word(b"\xff" * 6)


def cut(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """The XML in pieces that end with a revision, then whatever follows the last revision."""
    waiting: list[bytes | memoryview] = []
    size = 0
    checked = False
    for chunk in chunks:
        end = _after_last_revision(chunk)
        if not end and size + len(chunk) > MAX_REVISION_BYTES:
            chunk = b"".join([*waiting, chunk])
            checked = checked or _check_start(chunk)
            waiting, size = [], 0
            end = _after_last_revision(chunk)
            if not end:
                chunk = _without_oversized_text(chunk)
        if end:
            block = b"".join([*waiting, memoryview(chunk)[:end]])
            checked = checked or _check_start(block)
            yield block
            waiting, size = [], 0
        waiting.append(memoryview(chunk)[end:])
        size += len(chunk) - end
    rest = b"".join(waiting)
    if not checked:
        _check_start(rest)
    if not re.search(rb"</mediawiki>\s*(?:<!--.*?-->\s*)*\Z", rest, re.S):
        raise BadDumpError("is truncated: it does not end with </mediawiki>")
    yield rest


def _check_start(xml: bytes) -> bool:
    if not _START.match(xml):
        found = f"it begins {xml[:24]!r}" if xml else "it is empty"
        raise BadDumpError(f"is not MediaWiki XML in UTF-8, plain or as gz, bz2, xz or 7z: {found}")
    return True


def _after_last_revision(xml: bytes) -> int:
    # Stepping back from tag to tag uses memrchr, which is far faster than a search for the name.
    position = len(xml)
    while (position := xml.rfind(b"<", 0, position)) >= 0:
        if xml.startswith(_END, position):
            return position + len(_END)
    return 0


def _without_oversized_text(xml: bytes) -> bytes:
    """Forget the text of the open revision, once that alone has passed the limit."""
    start = xml.rfind(b"<revision>")
    if start >= 0 and len(xml) - start <= MAX_REVISION_BYTES:
        return xml
    text = xml.find(b"<text", start)
    if start < 0 or text < 0:
        raise BadDumpError(f"is not a dump of page history: {len(xml):,} bytes hold no text")
    # The last bytes stay, since the revision's end tag may have begun in them.
    return xml[:text] + OVERSIZED + xml[-len(_END) :]


def _tag_positions(xml: bytes, end: int) -> _Positions:
    """Hopping from tag to tag is the faster way through long texts, and NumPy through the rest."""
    found: list[int] = []
    position, find = -1, xml.find
    while len(found) <= 200 + (position >> 10):
        for _ in range(100):
            if (position := find(_OPENING, position + 1, end)) < 0:
                return np.array(found, np.intp)
            found.append(position)
    rest = np.flatnonzero(np.frombuffer(xml, np.uint8)[position:end] == _OPENING)
    rest += position
    return np.concatenate([found[:-1], rest])


class Block:
    """Some whole revisions. `page` is the page that was open before them."""

    def __init__(self, xml: bytes, page: bytes) -> None:
        self.xml, self._page_before = xml, page
        self._tags = _tag_positions(xml, max(len(xml) - 7, 0))
        self._words = np.ndarray(max(len(xml) - 7, 0), "<u8", xml, strides=(1,))
        self._names = self._words[self._tags]
        self._opening = np.flatnonzero(self._names == _REVISION)
        self.starts = self._tags[self._opening]
        self._ends = self._tags[self._names == _REVISION_END] + len(_END)
        self._pages = self._tags[self._names & _SIX_BYTES == _PAGE]
        self._check()

    def _check(self) -> None:
        if (self._names == _CDATA).any():
            raise BadDumpError("has a CDATA section, which MediaWiki never writes")
        if (
            len(self.starts) != len(self._ends)
            or (self.starts > self._ends).any()
            or (self.starts[1:] < self._ends[:-1]).any()
            or b"\0" in self.xml
        ):
            raise BadDumpError("is corrupt: a revision is cut short or holds a zero byte")

    def __len__(self) -> int:
        return len(self.starts)

    def revision(self, index: int) -> memoryview:
        return memoryview(self.xml)[self.starts[index] : self._ends[index]]

    def page(self, index: int) -> bytes:
        """The XML from `<page>` to the first revision, for the page of this revision."""
        number = self._page_numbers[index]
        if number < 0:
            return self._page_before
        start = self._pages[number]
        return self.xml[start : self.xml.index(b"<revision", start)]

    @cached_property
    def _page_numbers(self) -> _Positions:
        return np.searchsorted(self._pages, self.starts) - 1

    def tagged(self) -> set[int]:
        """The revisions whose summary has a keyword."""
        comments = np.flatnonzero(self._names[:-1] == _COMMENT)
        starts, ends = self._tags[comments], self._tags[comments + 1]
        spans = map(slice, starts.tolist(), ends.tolist())
        text = b"".join(map(self.xml.__getitem__, spans)).lower()
        hits = []
        for keyword in SUMMARY_KEYWORDS:
            position = -1
            while (position := text.find(keyword, position + 1)) >= 0:
                hits.append(position)
        if not hits:
            return set()
        found = starts[np.searchsorted(np.cumsum(ends - starts), hits, "right")]
        owners = np.searchsorted(self.starts, found) - 1
        # An upload has a comment too, outside every revision.
        return {
            int(i) for i, at in zip(owners, found, strict=True) if i >= 0 and at < self._ends[i]
        }

    def sampled(self) -> set[int]:
        """One revision in `BASELINE_ONE_IN`, by a hash of the last eight digits of its id."""
        id_tags = np.minimum(self._opening + 2, len(self._tags) - 1)
        ends = self._tags[id_tags]
        digits = np.maximum(np.minimum(ends - self._tags[id_tags - 1] - len(b"<id>"), 8), 1)
        ids = self._words[ends - 8] >> (64 - 8 * digits).astype(np.uint64)
        mixed = ids * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        return set(np.flatnonzero(mixed < np.uint64(2**64 // BASELINE_ONE_IN)).tolist())
