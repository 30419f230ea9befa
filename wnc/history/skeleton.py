"""Cuts a dump's XML into skeletons: some whole revisions, with their texts left out.

Texts are nearly all of a dump, and nearly none is needed. MediaWiki escapes every "<" in them, so
one `memchr` passes over each, and it is neither copied nor looked at again.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from wnc.history.decoding import BadDumpError

# Twice the largest text that Wikipedia accepts, which leaves room for escaping.
MAX_REVISION_BYTES = 4 << 20
REVISION_END = b"</revision>"
# Indexing a skeleton has a fixed cost, but what is held should stay in the processor's cache.
_MOST_CHUNKS, _MOST_BYTES = 12, 3 << 19
# Where revisions are shorter than this, leaving their texts out costs more than it saves.
_WORTH_SKIPPING = 1500
_START = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)*<mediawiki[\s>]", re.S
)
_OPENING, _TEXT = ord("<"), b"<text"


@dataclass
class Skeleton:
    """`xml` has only "<text" of most texts and their tags. `original` gives what stood there."""

    xml: bytes = b""
    # What `xml` has beyond this belongs to the next skeleton.
    length: int = 0
    # The parts of the dump that `xml` is made of, and the offset in the dump of each.
    parts: list[bytes | memoryview] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)
    # The decoded chunks by their offsets, apart from those inside an oversized text.
    chunks: list[tuple[int, bytes]] = field(default_factory=list)
    _part_starts: list[int] | None = None

    def original(self, start: int, end: int) -> bytes | memoryview | None:
        """The XML that `xml[start:end]` stands for. None if it is longer than a revision may be."""
        first, last = self._offset(start), self._offset(end - 1) + 1
        if last - first > MAX_REVISION_BYTES:
            return None
        views = [
            memoryview(chunk)[max(first - at, 0) : last - at]
            for at, chunk in self.chunks
            if at < last and first < at + len(chunk)
        ]
        return views[0] if len(views) == 1 else b"".join(views)

    def _offset(self, position: int) -> int:
        if self._part_starts is None:
            self._part_starts = [0, *accumulate(map(len, self.parts))]
        part = bisect_right(self._part_starts, position) - 1
        return self.offsets[part] + position - self._part_starts[part]

    def add(self, chunk: bytes, offset: int, position: int) -> bool:
        """Add the chunk from `position` on. Returns whether it ends inside a text."""
        add_part, add_offset, find = self.parts.append, self.offsets.append, chunk.find
        skipped = 0
        # This loop runs for every revision of a dump, so it looks up no constant.
        while skipped * _WORTH_SKIPPING <= position:
            for _ in range(32):
                add_offset(offset + position)
                if (text := find(b"<text", position)) < 0:
                    add_part(chunk[position:])
                    return False
                add_part(chunk[position : text + 5])
                if (position := find(60, text + 5)) < 0:  # The next "<".
                    return True
            skipped += 32
        add_offset(offset + position)
        add_part(memoryview(chunk)[position:])
        return chunk.startswith(_TEXT, chunk.rfind(_OPENING))

    def split(self) -> "Skeleton | None":
        """End with the last whole revision, and give the rest. None if no revision is whole."""
        self.xml = b"".join(self.parts)
        if (end := self.xml.rfind(REVISION_END)) < 0:
            return None
        self.length = end + len(REVISION_END)
        rest, left = Skeleton(), len(self.xml) - self.length
        for part, offset in zip(reversed(self.parts), reversed(self.offsets), strict=True):
            passed = max(len(part) - left, 0)
            rest.parts.insert(0, part[passed:])
            rest.offsets.insert(0, offset + passed)
            if (left := left - len(part)) < 0:
                break
        rest.chunks = [
            (at, chunk) for at, chunk in self.chunks if at + len(chunk) > rest.offsets[0]
        ]
        return rest


def skeletons(chunks: Iterable[bytes]) -> Iterator[Skeleton]:
    """Each ends with a revision, but for the last, which has whatever follows the last revision."""
    skeleton, offset, in_text, checked = Skeleton(), 0, False, False
    count = size = 0
    for chunk in chunks:
        position = chunk.find(_OPENING) if in_text else 0
        if position >= 0:
            in_text = skeleton.add(chunk, offset, position)
            count += 1
            # Of a chunk whose texts are skipped, little remains. Any other is one part.
            size += len(skeleton.parts[-1])
        if offset - skeleton.offsets[-1] - len(skeleton.parts[-1]) <= MAX_REVISION_BYTES:
            skeleton.chunks.append((offset, chunk))
        offset += len(chunk)
        if count >= _MOST_CHUNKS or size >= _MOST_BYTES:
            count = size = 0
            rest = skeleton.split()
            if rest or len(skeleton.xml) > MAX_REVISION_BYTES:
                checked = checked or _check_start(skeleton.xml)
            if rest:
                yield skeleton
                skeleton = rest
            elif len(skeleton.xml) > 8 * MAX_REVISION_BYTES:
                raise BadDumpError(
                    f"is no dump of history: {len(skeleton.xml):,} bytes hold no revision"
                )
    skeleton.xml = b"".join(skeleton.parts)
    skeleton.length = len(skeleton.xml)
    if not checked:
        _check_start(skeleton.xml)
    last = skeleton.xml[max(skeleton.xml.rfind(REVISION_END), 0) :]
    if not re.search(rb"</mediawiki>\s*(?:<!--.*?-->\s*)*\Z", last, re.S):
        raise BadDumpError("is truncated: it does not end with </mediawiki>")
    yield skeleton


def _check_start(xml: bytes) -> bool:
    if not _START.match(xml):
        found = f"it begins {xml[:24]!r}" if xml else "it is empty"
        packing = "plain or as gz, bz2, xz, zst or 7z"
        raise BadDumpError(f"is not MediaWiki XML in UTF-8, {packing}: {found}")
    return True
