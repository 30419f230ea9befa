"""Pages of a live wiki, written as stub dumps so that they take the same route as any other."""

from collections.abc import Iterator, Sequence
from typing import IO
from xml.sax.saxutils import escape

from numpy import base_repr

from wnc import resume, storage
from wnc.errors import WncError
from wnc.history.api import Api, Json, cache_folder, in_batches, is_hidden, not_in_english
from wnc.history.source import Source, file_source
from wnc.progress import progress

# XML has no way to write these, and old summaries have a few.
_UNWRITABLE = dict.fromkeys([*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF], " ")


class LiveWiki:
    def __init__(self, api: Api, out: str) -> None:
        self._api, self._cache = api, cache_folder(out)
        self._site: Json = next(self._ask(meta="siteinfo")).get("general", {})
        if not self._site:
            raise WncError(f"{api.url} is not a MediaWiki API")
        if self._site["lang"].partition("-")[0] not in ("en", "simple"):
            raise not_in_english(self._site["base"])

    def articles(self, titles: Sequence[str], categories: Sequence[str]) -> dict[int, str]:
        """Titles by page id. Redirects are followed; subcategories are not."""
        pages = []
        for batch in in_batches(titles):
            for reply in self._ask(titles="|".join(batch), redirects=1):
                pages += reply.get("pages", [])
        for page in pages:
            if "pageid" not in page or page["ns"] != 0:
                raise WncError(f"{self._site['sitename']} has no article '{page['title']}'")
        for name in categories:
            title = name if name.lower().startswith("category:") else f"Category:{name}"
            replies = self._ask(list="categorymembers", cmtitle=title, cmnamespace=0, cmlimit="max")
            members = [page for reply in replies for page in reply["categorymembers"]]
            if not members:
                raise WncError(f"{self._site['sitename']} has no articles in '{title}'")
            pages += members
        return {page["pageid"]: page["title"] for page in pages}

    def sources(self, articles: dict[int, str]) -> list[Source]:
        sources = []
        with progress("Listing revisions", len(articles)) as report:
            for page_id, title in articles.items():
                name = f"{resume.work_key(self._api.url, page_id)}.xml"
                location = storage.join(self._cache, name)
                resume.once(location, lambda file: self._write(file, page_id, title))  # noqa: B023
                sources.append(file_source(location, title))
                report(len(sources))
        return sources

    def _ask(self, **parameters: object) -> Iterator[Json]:
        return self._api.query(parameters, self._cache)

    def _write(self, file: IO[bytes], page_id: int, title: str) -> None:
        site = _tag("dbname", self._site.get("wikiid")) + _tag("base", self._site["base"])
        page = _tag("title", title) + _tag("ns", 0) + _tag("id", page_id)
        file.write(f'<mediawiki xml:lang="en"><siteinfo>{site}</siteinfo><page>{page}\n'.encode())
        for reply in self._ask(
            prop="revisions",
            pageids=page_id,
            rvprop="ids|timestamp|comment|user|userid|sha1",
            rvdir="newer",
            rvlimit="max",
        ):
            for revision in reply["pages"][0].get("revisions", ()):
                file.write(_stub(revision).encode())
        file.write(b"</page></mediawiki>\n")


def _tag(name: str, value: object) -> str:
    return "" if value is None else f"<{name}>{escape(str(value).translate(_UNWRITABLE))}</{name}>"


def _stub(revision: Json) -> str:
    editor = _tag("username", revision.get("user")) + _tag("id", revision.get("userid"))
    parts = [
        _tag("id", revision["revid"]),
        _tag("parentid", revision.get("parentid")),
        _tag("timestamp", revision["timestamp"]),
        "" if revision.get("userhidden") else f"<contributor>{editor}</contributor>",
        "" if revision.get("commenthidden") else _tag("comment", revision.get("comment")),
        '<text deleted="deleted" />'
        if is_hidden(revision)
        else f'<text id="{revision["revid"]}" />' + _tag("sha1", _base36(revision.get("sha1"))),
    ]
    return f"<revision>{''.join(parts)}</revision>\n"


def _base36(sha1: str | None) -> str | None:
    """As dumps write it; the API writes hexadecimal."""
    return base_repr(int(sha1, 16), 36).lower().zfill(31) if sha1 else None
