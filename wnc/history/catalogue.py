"""Which files make up a wiki's history, in Wikimedia's content exports or its legacy dumps."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from urllib.parse import quote, unquote, urljoin

import requests

from wnc.errors import WncError
from wnc.history import web
from wnc.history.api import not_in_english
from wnc.history.source import Source, in_page_order

DUMP_HOST = "https://dumps.wikimedia.org"
WIKI_NAME = re.compile(r"([a-z_\d]+wik(?:i|tionary)[a-z]*)(?:@(.*))?")
_ENGLISH = re.compile(r"(?:en|simple|test2?|nostalgia)wik\w+")
_LEGACY_JOBS = {"7z": "metahistory7zdump", "bz2": "metahistorybz2dump", "stubs": "xmlstubsdump"}
_EXPORT_FOLDERS = {"7z": "7z", "bz2": "bzip2"}
FORMS = tuple(_LEGACY_JOBS)


@dataclass(frozen=True)
class _Run:
    date: str
    is_export: bool
    url: str


class Catalogue:
    def __init__(self, session: requests.Session, mirror: str = DUMP_HOST) -> None:
        self._session, self._mirror = session, mirror.rstrip("/")

    def files(self, name: str, form: str, accept_bz2: Callable[[str], bool]) -> list[Source]:
        """The newest complete run of `wiki`, or the run of `wiki@date`, in page order."""
        wiki, _, date = name.partition("@")
        if not _ENGLISH.fullmatch(wiki):
            raise not_in_english(wiki)
        runs = sorted(self._runs(wiki), key=lambda run: (run.date, run.is_export), reverse=True)
        if not runs:
            raise WncError(f"{web.public(self._mirror)} has no dumps of {wiki}")
        wanted = [run for run in runs if not date or run.date == date.replace("-", "")]
        dates = ", ".join(dict.fromkeys(run.date for run in runs))
        if not wanted:
            raise WncError(f"there is no dump of {wiki} dated {date}; these exist: {dates}")
        if files := self._first_complete(wanted, form):
            return files
        if form == "7z" and (files := self._first_complete(wanted, "bz2")):
            problem = f"{name} has no complete 7z run, and bz2 is about six times the download"
            if accept_bz2(problem):
                return files
            raise WncError(f"{problem}: pass --form bz2 to take it")
        raise WncError(f"{name} has no complete {form} run; its dates are {dates}")

    def measured(self, source: Source) -> Source:
        """With the size that the host reports. Without a checksum, its headers tell a change."""
        if source.size:
            return source

        def ask() -> requests.Response:
            response = self._session.head(
                source.location,
                timeout=web.TIMEOUT_SECONDS,
                allow_redirects=True,
                headers=web.UNENCODED,
            )
            response.raise_for_status()
            return response

        headers = web.patiently(source.location, ask).headers
        signature = source.checksum or f"{headers.get('ETag')} {headers.get('Last-Modified')}"
        return replace(source, size=int(headers.get("Content-Length", 0)), signature=signature)

    def _runs(self, wiki: str) -> Iterator[_Run]:
        for is_export, folder in (True, f"other/mediawiki_content_history/{wiki}"), (False, wiki):
            listing = self._text(f"{self._mirror}/{folder}/")
            for date in set(re.findall(r"href=\"[^\"]*?(\d{4}-?\d\d-?\d\d)/?\"", listing)):
                yield _Run(date.replace("-", ""), is_export, f"{self._mirror}/{folder}/{date}/")

    def _first_complete(self, runs: list[_Run], form: str) -> list[Source]:
        for run in runs:
            if files := (self._export if run.is_export else self._legacy)(run.url, form):
                return sorted(files, key=lambda source: in_page_order(source.name))
        return []

    def _export(self, run: str, form: str) -> list[Source]:
        if form not in _EXPORT_FOLDERS:
            return []
        folder = f"{run}xml/{_EXPORT_FOLDERS[form]}/"
        sums = re.findall(
            r"^([0-9a-f]{64}) [ *]?(\S+)\s*$", self._text(folder + "SHA256SUMS"), re.M
        )
        return [
            web_source(urljoin(folder, quote(name)), 0, f"sha256:{digest}") for digest, name in sums
        ]

    def _legacy(self, run: str, form: str) -> list[Source]:
        try:
            status = json.loads(self._text(run + "dumpstatus.json") or "{}")
        except ValueError:
            raise WncError(f"{web.public(run)}dumpstatus.json is not JSON") from None
        job = status.get("jobs", {}).get(_LEGACY_JOBS[form], {})
        return [
            web_source(self._mirror + file["url"], file["size"], _checksum(file))
            for name, file in (job["files"] if job.get("status") == "done" else {}).items()
            if "-meta-history" in name
        ]

    def _text(self, url: str) -> str:
        """Empty where there is no such file."""

        def ask() -> str:
            response = self._session.get(url, timeout=web.TIMEOUT_SECONDS)
            if response.status_code == 404:
                return ""
            response.raise_for_status()
            return response.text

        return web.patiently(url, ask)


def _checksum(file: dict[str, str]) -> str:
    return next((f"{kind}:{file[kind]}" for kind in ("sha1", "md5") if file.get(kind)), "")


def web_source(url: str, size: int = 0, checksum: str = "") -> Source:
    name = unquote(web.public(url).rstrip("/").rpartition("/")[2]).replace("/", "_")
    return Source(url, name, size, checksum, checksum)
