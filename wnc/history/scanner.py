"""Walks a dump block by block, holding only the revisions near one that matters."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from wnc.history.blocks import Block, cut
from wnc.history.decoding import BadDumpError
from wnc.history.edit import Edit
from wnc.history.elements import Page, Revision, Site, Xml, outline, parse_page, parse_revision

# How far, in the file's order, a parent or a revert is looked for on each side.
NEARBY = 32


class Untagged(NamedTuple):
    """One of the baseline sample."""

    page: Page
    revision: Revision


class Boundary(NamedTuple):
    """A revision near an end of the file, where its page may go on in another file.

    A tagged one is `deferred` when some of its neighbours may be in that other file.
    """

    page: Page
    number: int
    deferred: bool
    xml: Xml


class Scanner:
    """Revisions are numbered from 0 in the order of the file."""

    def __init__(self) -> None:
        self.site = Site("", "", "", ())
        self.revisions = 0
        self._blocks: deque[tuple[int, Block]] = deque()
        self._tagged: deque[int] = deque()
        self._deferred: set[int] = set()
        self._head_stored = False
        self._first_page = Page(0, "", False)

    def scan(self, chunks: Iterable[bytes]) -> Iterator[Edit | Untagged | Boundary]:
        open_page = b""
        for position, xml in enumerate(cut(chunks)):
            if position == 0:
                self.site = Site.parse(xml)
            block = Block(xml, open_page)
            if not len(block):
                continue
            open_page = block.page(len(block) - 1)
            if not block.page(0):
                raise BadDumpError("is corrupt: it has a revision outside any page")
            if position == 0:
                self._first_page = parse_page(block.page(0), self.site)
            yield from self._admit(block)
            yield from self._resolve(before=self.revisions - NEARBY)
            if not self._head_stored and self.revisions >= 2 * NEARBY:
                yield from self._boundary(0)
            while self._blocks[0][0] + len(self._blocks[0][1]) <= self.revisions - 2 * NEARBY:
                self._blocks.popleft()
        if self.revisions:
            last = self.revisions - 1
            self._deferred |= {n for n in self._tagged if self._page(n).id == self._page(last).id}
            yield from self._resolve(before=self.revisions)
            if not self._head_stored:
                yield from self._boundary(0)
            yield from self._boundary(last)

    def _admit(self, block: Block) -> Iterator[Untagged]:
        self._blocks.append((self.revisions, block))
        tagged = block.tagged()
        for index in sorted(tagged | block.sampled()):
            page = parse_page(block.page(index), self.site)
            number = self.revisions + index
            if not page.is_article:
                continue
            if index not in tagged:
                yield Untagged(page, parse_revision(block.revision(index)))
            elif number < NEARBY and page.id == self._first_page.id:
                self._deferred.add(number)
            else:
                self._tagged.append(number)
        self.revisions += len(block)

    def _resolve(self, before: int) -> Iterator[Edit]:
        while self._tagged and self._tagged[0] < before:
            number = self._tagged.popleft()
            if number not in self._deferred:
                outlines = {n: outline(self._xml(n)) for n in self._around(number, NEARBY)}
                page = self._page(number)
                yield Edit.among(list(outlines.values()), outlines[number], page, self.site.base)

    def _boundary(self, end: int) -> Iterator[Boundary]:
        self._head_stored = True
        if (page := self._page(end)).is_article:
            for number in self._around(end, 2 * NEARBY - 1):
                yield Boundary(page, number, number in self._deferred, self._xml(number))

    def _around(self, number: int, distance: int) -> range:
        """The revisions of the same page within this distance."""
        page_id = self._page(number).id
        low = high = number
        while low > max(number - distance, 0) and self._page(low - 1).id == page_id:
            low -= 1
        while (
            high < min(number + distance, self.revisions - 1) and self._page(high + 1).id == page_id
        ):
            high += 1
        return range(low, high + 1)

    def _find(self, number: int) -> tuple[Block, int]:
        for first, block in reversed(self._blocks):
            if first <= number:
                return block, number - first
        raise AssertionError(f"revision {number} is no longer held")

    def _page(self, number: int) -> Page:
        block, index = self._find(number)
        return parse_page(block.page(index), self.site)

    def _xml(self, number: int) -> Xml:
        block, index = self._find(number)
        return block.revision(index)
