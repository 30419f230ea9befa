"""The files that `wnc release --exclude` reads."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import parse_qs, unquote, urlsplit

from wnc.errors import WncError
from wnc.tables.files import format_of
from wnc.tables.reading import BadRow, read_table, whole_number

_WORDS = {
    "rev_id": ("rev_id", "revision_id", "revision", "rev"),
    "page_id": ("page_id", "page"),
    "title": ("title", "page_title"),
    "id": ("id", "row_id", "row"),
}
_COLUMN_OF = {word: column for column, words in _WORDS.items() for word in words}
_LABELLED = re.compile(rf"({'|'.join(_COLUMN_OF)})(?:\s*[:=]\s*|\s+)(.+)", re.IGNORECASE)
_NUMBER = re.compile("[0-9]{1,18}")

# A corpus column, and a value in it.
Target = tuple[str, int | str]


class Request(NamedTuple):
    """One line. Without a label it has several readings, and the corpus tells which is meant."""

    where: str
    readings: list[Target]


def read_requests(location: str) -> list[Request]:
    is_table = format_of(location) in (".csv", ".tsv", ".jsonl", ".parquet")
    requests = list(_from_table(location) if is_table else _from_lines(location))
    if not requests:
        raise WncError(f"{location} names nothing to exclude")
    return requests


def _from_lines(location: str) -> Iterator[Request]:
    for row in read_table(location, {"line": []}):
        line = re.sub(r"(^|\s)#.*", "", row.values["line"]).strip()
        if line.startswith(("http://", "https://")):
            yield Request(row.where, [_in_url(row.where, line)])
        elif labelled := _LABELLED.fullmatch(line):
            yield Request(
                row.where, [_target(row.where, _COLUMN_OF[labelled[1].lower()], labelled[2])]
            )
        elif line:
            yield _unlabelled(row.where, line)


def _from_table(location: str) -> Iterator[Request]:
    for row in read_table(location, {}, _WORDS):
        # The narrowest counts: a row copied from an export also names its revision and page.
        filled = [c for c in ("id", "rev_id", "page_id", "title") if row.values.get(c, "").strip()]
        if not filled:
            raise BadRow(row.where, f"nothing in a column named {' or '.join(_WORDS)}")
        # Row ids are not plain numbers: this is a ticket's, a revision's or a page's.
        if _NUMBER.fullmatch(number := row.values.get("id", "").strip()):
            filled.remove("id")
        if filled:
            yield Request(row.where, [_target(row.where, filled[0], row.values[filled[0]])])
        else:
            yield _unlabelled(row.where, number)


def _unlabelled(where: str, text: str) -> Request:
    columns = ("rev_id", "page_id") if _NUMBER.fullmatch(text) else ("id", "title")
    return Request(where, [_target(where, column, text) for column in columns])


def _in_url(where: str, url: str) -> Target:
    parts = urlsplit(url)
    query = {name: values[0] for name, values in parse_qs(parts.query).items()}
    if query.get("diff") in ("next", "cur", "0"):
        raise BadRow(where, "this link does not name the newer revision: write 'rev NUMBER'")
    for name, column in (("diff", "rev_id"), ("oldid", "rev_id"), ("curid", "page_id")):
        if _NUMBER.fullmatch(query.get(name, "")):
            return column, int(query[name])
    title = query.get("title") or unquote(parts.path.partition("/wiki/")[2])
    if special := re.fullmatch(r"Special:\w+/(?:\d+/)?(\d+)", title):
        return _target(where, "rev_id", special[1])
    if not title:
        raise BadRow(where, "this link names no revision or page")
    return _target(where, "title", title)


def _target(where: str, column: str, text: str) -> Target:
    text = text.strip()
    if column == "id":
        return column, text
    if column == "title" or (column == "page_id" and not re.fullmatch(r"[\d\s.,Ee+]+", text)):
        # As MediaWiki spells a title.
        title = " ".join(unicodedata.normalize("NFC", text).replace("_", " ").split())
        return "title", title[:1].upper() + title[1:]
    return column, whole_number(where, column, text)
