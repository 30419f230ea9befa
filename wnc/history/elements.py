"""Parses the few elements that the scanner picks out: the site, a page, a revision."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import urlsplit
from xml.etree import ElementTree

import mwxml
import xxhash

from wnc.history.blocks import MAX_REVISION_BYTES, OVERSIZED
from wnc.history.decoding import BadDumpError

Xml = bytes | memoryview

# For dumps that have neither `<ns>` nor a list of namespaces.
_CANONICAL_NAMESPACES = re.compile(
    r"Talk|(User|Wikipedia|Project|File|Image|MediaWiki|Template|Help|Category|Portal|Draft|Module)"
    r"( talk)?"
)
_KNOWN_CHILDREN = {"id", "parentid", "timestamp", "contributor", "comment", "username", "ip"}
_SHA1_OF_NOTHING = "phoiac9h4m842xq45sp7s6u21eteeq1"


class Missing(StrEnum):
    """Why a text is not there. All but STUB are also drop reasons."""

    HIDDEN = "text_hidden"
    LOST = "text_lost"
    UNAVAILABLE = "text_unavailable"
    OVERSIZED = "too_large"
    NO_PARENT = "no_parent"
    PARENT_UNAVAILABLE = "parent_unavailable"
    STUB = "stub"


class _Element(ElementTree.Element):
    attr = ElementTree.Element.get  # The name under which mwxml asks for an attribute.


def _parse(xml: Xml) -> ElementTree.Element:
    parser = ElementTree.XMLParser(target=ElementTree.TreeBuilder(element_factory=_Element))
    try:
        parser.feed(xml)
        element: ElementTree.Element = parser.close()
    except ElementTree.ParseError as error:
        raise BadDumpError(f"is corrupt: {error}, in {bytes(xml[:60])!r}") from error
    return element


@dataclass(frozen=True)
class Site:
    name: str
    base: str
    language: str
    namespaces: tuple[str, ...]

    @classmethod
    def parse(cls, xml: bytes) -> Self:
        found = re.search(rb"<siteinfo>.*?</siteinfo>", xml, re.S)
        info = _parse(found[0] if found else b"<siteinfo/>")
        language = re.search(rb"<mediawiki[^>]*xml:lang=[\"']([^\"']*)", xml)
        return cls(
            name=info.findtext("dbname") or info.findtext("sitename") or "",
            base=info.findtext("base") or "",
            language=language[1].decode() if language else "",
            namespaces=tuple(n.text for n in info.iter("namespace") if n.text),
        )


def host_of(base: str) -> str:
    """What tells one wiki from another: old dumps have no database name, and say "http"."""
    return urlsplit(base).netloc


def script_url(base: str, script: str) -> str | None:
    """The address of `index.php` or `api.php`, from that of the main page."""
    found = re.match(r"https?://([^/]+)(?:(.*?)/index\.php|/wiki/)", base)
    if not found:
        return None
    secure = base.startswith("https") or found[1].endswith(".wikipedia.org")
    folder = "/w" if found[2] is None else found[2]
    return f"{'https' if secure else 'http'}://{found[1]}{folder}/{script}"


class Page(NamedTuple):
    id: int
    title: str
    is_article: bool


@lru_cache(maxsize=256)
def parse_page(xml: bytes, site: Site) -> Page:
    page = _parse(xml + b"</page>")
    title, page_id = page.findtext("title") or "", (page.findtext("id") or "").strip()
    if not page_id.isdecimal():
        raise BadDumpError(f"has a page without an id: {title!r}")
    if (namespace := page.findtext("ns")) is not None:
        return Page(int(page_id), title, namespace.strip() == "0")
    prefix, colon, _ = title.partition(":")
    elsewhere = colon and (prefix in site.namespaces or _CANONICAL_NAMESPACES.fullmatch(prefix))
    return Page(int(page_id), title, not elsewhere)


class Outline(NamedTuple):
    """What it takes to place a revision among its neighbours. Outlines sort by time."""

    timestamp: bytes
    id: int
    parent_id: int | None
    fingerprint: int | bytes | None
    head: bytes
    xml: Xml


_ID = re.compile(rb"<id>\s*(\d+)")
_PARENT_ID = re.compile(rb"<parentid>\s*(\d+)")
_TIMESTAMP = re.compile(rb"<timestamp>([^<]*)")
_TEXT_TAG = re.compile(rb"<text\b[^>]*>")
_SHA1 = re.compile(rb"<sha1>(\w+)|sha1=\"(\w+)")
_TAIL_BYTES = 256


def outline(xml: Xml) -> Outline:
    """Read a revision's outline from its bytes: some sixty are needed for each one parsed."""
    text = _TEXT_TAG.search(xml)
    head = bytes(xml[: text.start()] if text else xml)
    rev_id, parent_id, timestamp = (
        _ID.search(head),
        _PARENT_ID.search(head),
        _TIMESTAMP.search(head),
    )
    if not rev_id or not timestamp:
        raise BadDumpError(f"has a revision without an id or a timestamp: {head[:80]!r}")
    parent = int(parent_id[1]) if parent_id else None
    return Outline(timestamp[1], int(rev_id[1]), parent, _fingerprint(xml, text), head, xml)


def _fingerprint(xml: Xml, tag: re.Match[bytes] | None) -> int | bytes | None:
    """Equal for equal texts. A blank or lost text has none, as two of those are no revert."""
    if tag is None or tag[0] == OVERSIZED or len(xml) > MAX_REVISION_BYTES:
        return None
    start = tag.end()
    if tag[0].endswith(b"/>") or xml[start : start + 1] == b"<":
        sha1 = _SHA1.search(xml, tag.start())
        digest = sha1 and (sha1[1] or sha1[2])
        return None if digest == _SHA1_OF_NOTHING.encode() else digest or None
    tail = max(start, len(xml) - _TAIL_BYTES)
    end = bytes(xml[tail:]).find(b"</text>")
    return xxhash.xxh3_64_intdigest(xml[start : tail + end] if end >= 0 else xml[start:])


class Revision(NamedTuple):
    id: int
    timestamp: datetime
    comment: str
    editor: str | None
    editor_id: int | None
    text: str | Missing


def parse_revision(xml: Xml) -> Revision:
    tag = _TEXT_TAG.search(xml)
    oversized = tag and (tag[0] == OVERSIZED or len(xml) > MAX_REVISION_BYTES)
    element = _parse(bytes(xml[: tag.start()]) + b"</revision>" if tag and oversized else xml)
    text = Missing.OVERSIZED if oversized else _text_of(element)
    # mwxml raises on elements that it does not know, and new ones appear without notice.
    for parent in element, *element.findall("contributor"):
        parent[:] = [child for child in parent if child.tag in _KNOWN_CHILDREN]
    try:
        revision = mwxml.Revision.from_element(element)
        timestamp = datetime.fromtimestamp(revision.timestamp.unix(), UTC)
    except (ValueError, TypeError, AttributeError) as error:
        raise BadDumpError(f"is corrupt: {error}, in {bytes(xml[:60])!r}") from error
    user = revision.user
    return Revision(
        id=revision.id,
        timestamp=timestamp,
        comment=revision.comment or "",
        editor=user.text if user else None,
        editor_id=user.id if user and user.id and user.id > 0 else None,
        text=text,
    )


def _text_of(revision: ElementTree.Element) -> str | Missing:
    """mwxml gives None for blank, hidden, lost and stub text alike."""
    text = revision.find("text")
    if text is None:
        return Missing.LOST
    if text.get("deleted") is not None:
        return Missing.HIDDEN
    if text.text:
        return text.text
    if text.get("bytes") == "0" or revision.findtext("sha1") == _SHA1_OF_NOTHING:
        return ""
    return Missing.STUB if text.get("id") or text.get("location") else Missing.LOST
