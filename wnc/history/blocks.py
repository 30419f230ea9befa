"""Indexes some whole revisions without parsing them.

Each "<" begins a tag. One pass finds them, and the next eight bytes tell which tag it is.
"""

from collections.abc import Iterable, Iterator
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wnc.history.decoding import BadDumpError
from wnc.history.elements import OVERSIZED, Outline, Xml
from wnc.history.skeleton import REVISION_END, Skeleton, skeletons

BASELINE_ONE_IN = 2048
Indexes = NDArray[np.intp]
_COMMENT = b"<comment>"
# What the search for tags makes of so many stays in the core's own cache.
_BYTES_AT_ONCE = 1 << 18
_PLACES = np.uint32(0x00010203)


@cache
def _word(start: bytes) -> tuple[np.uint64, np.uint64]:
    """Up to eight bytes as one number, and the mask that picks that many."""
    start = start[:8]
    return np.uint64(int.from_bytes(start, "little")), np.uint64(256 ** len(start) - 1)


def _tag_places(characters: NDArray[np.uint8]) -> Indexes:
    """Where each "<" is. `nonzero` is twice as fast on groups of four bytes: it need not branch."""
    found = [np.empty(0, np.intp)]
    for start in range(0, len(characters), _BYTES_AT_ONCE):
        is_tag = characters[start : start + _BYTES_AT_ONCE] == ord("<")
        fours = is_tag[: len(is_tag) // 4 * 4].view("<u4")
        groups = (fours != 0).nonzero()[0]
        if len(groups) == np.count_nonzero(is_tag) and not is_tag[fours.nbytes :].any():
            # The product has the place of a group's one "<" in its top byte.
            found.append(start + groups * 4 + (fours.take(groups) * _PLACES >> 24))
        else:
            found.append(start + is_tag.nonzero()[0])
    return np.concatenate(found)


class Block:
    """Some whole revisions, with the place of every tag. `previous` is the block before it.

    Methods that return tags give their indexes in `tags`.
    """

    def __init__(self, skeleton: Skeleton, previous: "Block | None" = None) -> None:
        self._skeleton = skeleton
        self.xml = xml = skeleton.xml
        # Revisions are numbered from 0 in the order of the file.
        self.first: int = previous.first + len(previous) if previous else 0
        self.page_before: bytes = previous.page(len(previous) - 1) if previous else b""
        characters = np.frombuffer(xml, np.uint8, skeleton.length)
        self.tags = _tag_places(characters[:-7])
        self.words = np.ndarray(max(len(xml) - 7, 0), "<u8", xml, strides=(1,))
        # One byte of each tag rules most of them out, and is far cheaper to gather than eight.
        self._third_bytes = characters[2:].take(self.tags)
        self.opening = self.named(b"<revision")
        self.closing = self.named(REVISION_END)
        self.page_tags = self.named(b"<page>")
        self._check()
        self._ids = self._last_digits(self.opening + 1, len(b"<id>"))
        self._id_before: int = previous._ids[-1] if previous else 0

    def _check(self) -> None:
        if len(self.named(b"<![CDATA")):
            raise BadDumpError("has a CDATA section, which MediaWiki never writes")
        if (
            len(self.opening) != len(self.closing)
            or (self.opening > self.closing).any()
            or (self.opening[1:] < self.closing[:-1]).any()
        ):
            raise BadDumpError("is corrupt: a revision is cut short")
        if len(self) and not self.page_before and self.page_of[0] < 0:
            raise BadDumpError("is corrupt: it has a revision outside any page")

    def __len__(self) -> int:
        return len(self.opening)

    def named(self, start: bytes) -> Indexes:
        """The tags that begin with these bytes, of which eight count."""
        candidates: Indexes = (self._third_bytes == start[2]).nonzero()[0]
        return candidates[self.are(candidates, start)] if len(candidates) else candidates

    def are(self, tags: Indexes, start: bytes) -> NDArray[np.bool_]:
        """Whether each of these tags begins with these bytes."""
        word, mask = _word(start)
        same: NDArray[np.bool_] = self.words[self.tags.take(tags, mode="clip")] & mask == word
        return same

    def revision(self, index: int) -> Xml:
        """With its text, unless that is too large."""
        start = self.tags.item(self.opening.item(index))
        end = self.tags.item(self.closing.item(index)) + len(REVISION_END)
        if whole := self._skeleton.original(start, end):
            return whole
        return self.xml[start:end].partition(b"<text")[0] + OVERSIZED + REVISION_END

    def outlines(self, start: int, end: int) -> list[Outline]:
        """Of the revisions from `start` up to `end`."""
        starts = self.tags[self.opening[start:end]].tolist()
        return [
            Outline.at(self.xml, position, partial(self.revision, index))
            for index, position in enumerate(starts, start)
        ]

    def page(self, index: int) -> bytes:
        """The XML from `<page>` to the first revision, for the page of this revision."""
        number = self.page_of[index] if len(self.page_tags) else -1
        if number < 0:
            return self.page_before
        start = self.tags[self.page_tags[number]]
        return self.xml[start : self.xml.index(b"<revision", start)]

    @cached_property
    def page_of(self) -> Indexes:
        """For each revision, its page's index in `page_tags`, or -1 for `page_before`."""
        return self.page_tags.searchsorted(self.opening) - 1

    def summaries_matching(self, pattern: Any) -> dict[int, bytes]:
        """By revision, the XML of the summaries that a `keyword_pattern` finds."""
        comments = self.named(_COMMENT)
        owners = self.opening.searchsorted(comments) - 1
        # An upload has a comment too, outside every revision.
        inside = (owners >= 0) & (comments < self.closing.take(owners))
        comments, owners = comments[inside], owners[inside]
        # Each ends with the next "<", so that no keyword is found across two of them.
        starts, ends = self.tags[comments] + len(_COMMENT), self.tags[comments + 1] + 1
        summaries = list(map(self.xml.__getitem__, map(slice, starts.tolist(), ends.tolist())))
        matches = [match.start() for match in pattern.finditer(b"".join(summaries))]
        return {
            owners.item(row): summaries[row][:-1]
            for row in (ends - starts).cumsum().searchsorted(matches, "right").tolist()
            if self.xml.endswith(_COMMENT, 0, starts.item(row))
        }

    def sampled(self) -> list[int]:
        """One revision in `BASELINE_ONE_IN`, by a hash of the last eight digits of its id."""
        mixed = self._ids * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ (mixed >> np.uint64(32))) * np.uint64(0xD6E8FEB86659FD93)
        found: list[int] = (mixed < np.uint64(2**64 // BASELINE_ONE_IN)).nonzero()[0].tolist()
        return found

    def breaks(self) -> tuple[Indexes, NDArray[np.bool_]]:
        """The revisions that begin a page or name another parent than the one before them.

        With them comes whether each resumes a history, which it does unless it created its page.
        """
        third = self.opening + 3
        has_parent = self.are(third, b"<parentid>")
        if not has_parent.any():
            breaks = self.page_starts
            return breaks, np.ones(len(breaks), bool)
        parents = self._last_digits(third, len(b"<parentid>"))
        broken = np.empty(len(self), bool)
        broken[0] = parents[0] != self._id_before
        np.not_equal(parents[1:], self._ids[:-1], out=broken[1:])
        broken &= has_parent
        broken[self.page_starts] = True
        breaks = broken.nonzero()[0]
        return breaks, has_parent[breaks] & (parents[breaks] != ord("0"))

    @cached_property
    def page_starts(self) -> Indexes:
        """The revisions that come first in a `<page>`."""
        if not len(self.page_tags):
            return self.page_tags
        firsts = self.opening.searchsorted(self.page_tags)
        # A page may have no revision.
        return firsts[firsts < np.append(firsts[1:], len(self))]

    def _last_digits(self, tags: Indexes, tag_length: int) -> NDArray[np.uint64]:
        """Up to eight bytes from the end of each element, as one number."""
        ends = self.tags.take(tags + 1, mode="clip")
        length = ends - self.tags.take(tags, mode="clip") - tag_length
        spare_bits = np.maximum(64 - 8 * length, 0).astype(np.uint64)
        digits: NDArray[np.uint64] = self.words[ends - 8] >> spare_bits
        return digits


def read_blocks(chunks: Iterable[bytes]) -> Iterator[Block]:
    """The first block holds the dump's header. Only it can be without revisions."""
    previous = None
    for skeleton in skeletons(chunks):
        block = Block(skeleton, previous)
        if len(block) or previous is None:
            yield block
            previous = block
