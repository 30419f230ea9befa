"""From what the user named to the files to harvest. Lookups are stored for a resumed build."""

import os
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import typer

from wnc import resume, storage
from wnc.build_folder import BuildFolder
from wnc.errors import UsageError, WncError
from wnc.history import web
from wnc.history.api import WIKIPEDIA_API, Api
from wnc.history.catalogue import DUMP_HOST, FORMS, WIKI_NAME, Catalogue, web_source
from wnc.history.live import LiveWiki
from wnc.history.source import Source, find_files, in_page_order, is_web_address
from wnc.languages import Language
from wnc.output import note

Location = str | os.PathLike[str]
Sources = Location | Sequence[Location]


@dataclass(frozen=True)
class Access:
    """How sources are reached."""

    api: str | None = None
    contact: str | None = None
    keep_dumps: bool = False


@dataclass(frozen=True)
class Names:
    """The sources as the user named them."""

    dumps: Sequence[str] = ()
    pages: Sequence[str] = ()
    categories: Sequence[str] = ()
    form: str = "7z"
    mirror: str | None = None
    limit: int | None = None

    @classmethod
    def of(
        cls, dumps: Sources = (), pages: Sources = (), categories: Sources = (), **options: Any
    ) -> Self:
        """From a user's arguments, each of which may be one name or several."""
        names = cls(
            storage.listed(dumps), storage.listed(pages), storage.listed(categories), **options
        )
        if names.limit is not None and names.limit < 1:
            raise UsageError(f"the limit must be at least 1, not {names.limit}")
        if names.form not in FORMS:
            raise UsageError(f"--form is one of {', '.join(FORMS)}, not '{names.form}'")
        # An address is remembered without its query, which may hold a key.
        addresses = Counter(map(web.public, set(filter(is_web_address, names.dumps))))
        for address in (address for address, count in addresses.items() if count > 1):
            raise UsageError(
                f"several addresses are {address} but for their query or password, so wnc could "
                f"not tell them apart: download them, and name the files"
            )
        _ = names.local_files
        return names

    def __bool__(self) -> bool:
        return bool(self.dumps or self.pages or self.categories)

    @cached_property
    def local_files(self) -> list[Source]:
        """Found first, so that a mistyped path is refused before anything is asked or written."""
        names = [name for name in self.dumps if not is_web_address(name) and not _is_wiki(name)]
        return [source for name in names for source in find_files(name)]

    def remote(self) -> list[str]:
        """The names that have to be looked up on a host, without any password."""
        addresses = [web.public(name) for name in self.dumps if is_web_address(name)]
        return [*filter(_is_wiki, self.dumps), *addresses, *self.pages, *self.categories]

    @property
    def key(self) -> str:
        return resume.work_key(self.remote(), self.form, self.limit)

    def hosts(self) -> list[str]:
        """The addresses that files would be downloaded from."""
        wikis = [self.mirror or DUMP_HOST for name in self.dumps if _is_wiki(name)]
        return [*wikis, *filter(is_web_address, self.dumps)]


def _is_wiki(name: str) -> bool:
    return bool(WIKI_NAME.fullmatch(name)) and not Path(name).exists()


def with_contact(access: Access, names: Names) -> Access:
    """Asks for the contact that Wikimedia wants, before the first request to it."""
    contact = access.contact
    live = [access.api or WIKIPEDIA_API] if names.pages or names.categories else []
    for url in [*names.hosts(), *live]:
        contact = web.contact_for(url, contact)
    return Access(access.api, contact, access.keep_dumps)


def resolve(
    names: Names,
    access: Access,
    folder: BuildFolder,
    language: Language | None = None,
    *,
    list_live_pages: bool = True,
) -> list[Source]:
    """The files to harvest, in page order. A live page's history becomes a file of stubs."""
    sources = list(names.local_files)
    with web.open_session(access.contact) as session:
        catalogue = Catalogue(session, names.mirror or DUMP_HOST)
        for name in names.dumps:
            if is_web_address(name):
                sources.append(_at_address(name, catalogue, folder.lookups))
            elif _is_wiki(name):
                sources += _of_wiki(name, names, catalogue, folder.lookups, language)
    sources = sorted({s.location: s for s in sources}.values(), key=lambda s: in_page_order(s.name))
    if names.pages or names.categories:
        wiki = LiveWiki(Api(access.api or WIKIPEDIA_API, access.contact), folder, language)
        articles = dict(list(wiki.articles(names.pages, names.categories).items())[: names.limit])
        note(f"Live pages: {len(articles):,}")
        sources += wiki.sources(articles) if list_live_pages else []
    return sources[: names.limit]


def _of_wiki(
    name: str, names: Names, catalogue: Catalogue, lookups: str, language: Language | None
) -> list[Source]:
    def accept_bz2(problem: str) -> bool:
        return sys.stdin.isatty() and typer.confirm(f"{problem}. Take it?", err=True)

    files = resume.remembered(
        lookups,
        [name, names.form, names.mirror],
        lambda: [asdict(each) for each in catalogue.files(name, names.form, accept_bz2, language)],
    )
    chosen = [Source(**fields) for fields in files[: names.limit]]
    measured = resume.remembered(
        lookups, chosen, lambda: [asdict(catalogue.measured(s)) for s in chosen]
    )
    return [Source(**fields) for fields in measured]


def _at_address(url: str, catalogue: Catalogue, lookups: str) -> Source:
    """Asked about each time, to notice a replaced file. One that has gone counts as last seen."""
    record = storage.join(lookups, f"{resume.work_key(web.public(url))}.json")
    try:
        source = catalogue.measured(web_source(url))
    except WncError:
        if not storage.exists(record):
            raise
        return Source(url, **storage.read_json(record))
    storage.write_json(record, {k: v for k, v in asdict(source).items() if k != "location"})
    return source
