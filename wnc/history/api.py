"""MediaWiki's Action API, one request at a time and within its quota."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar
from urllib.parse import urlsplit

import requests

from wnc import resume, storage
from wnc.errors import WncError
from wnc.history import web
from wnc.history.elements import Missing, script_url

WIKIPEDIA_API = "https://en.wikipedia.org/w/api.php"
IDS_PER_REQUEST = 50
# Wikimedia allows 200 requests a minute with a contact, and 2,000 with an established account.
SECONDS_BETWEEN_REQUESTS = 0.3
_PASSING_ERRORS = re.compile(r"maxlag|ratelimited|readonly|internal_api_error.*")
Item = TypeVar("Item")
Json = dict[str, Any]


def not_in_english(wiki: str) -> WncError:
    return WncError(f"{wiki} is not in English, and the rules that find and clean pairs are")


def in_batches(items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[at : at + IDS_PER_REQUEST] for at in range(0, len(items), IDS_PER_REQUEST))


class Lane:
    """Requests to one JSON service, spaced out. The token comes from WNC_TOKEN alone."""

    def __init__(self, url: str, contact: str | None, *, send_token: bool = True) -> None:
        if not contact:
            raise WncError(
                f"requests to {web.public(url)} need your own e-mail address or URL, by which "
                f"Wikimedia counts them: pass --contact or set WNC_CONTACT"
            )
        self.url = url
        self._session = web.open_session(contact)
        self._interval = SECONDS_BETWEEN_REQUESTS
        self._last_request = 0.0
        if send_token and (token := os.environ.get("WNC_TOKEN", "").strip()):
            parts = urlsplit(url)
            if not re.fullmatch(r"[!-~]+", token):
                raise WncError("WNC_TOKEN holds a character that no token has")
            if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
                raise WncError(
                    f"WNC_TOKEN is not sent unencrypted, as it would be to {parts.hostname}"
                )
            self._session.headers["Authorization"] = f"Bearer {token}"
            self._interval /= 10

    def request(self, method: str, *, tolerate: Sequence[int] = (), **options: Any) -> Json:
        """The reply, or an empty one for a status to tolerate."""

        def attempt() -> Json:
            time.sleep(max(0, self._last_request + self._interval - time.monotonic()))
            self._last_request = time.monotonic()
            with self._session.request(
                method, self.url, timeout=web.TIMEOUT_SECONDS, stream=True, **options
            ) as response:
                if response.status_code in tolerate:
                    return {}
                response.raise_for_status()
                return self._read(response)

        return web.patiently(self.url, attempt)

    def _read(self, response: requests.Response) -> Json:
        try:
            reply: Json = response.json()
        except requests.ConnectionError:
            raise web.TryAgain("the reply stalled") from None
        except requests.JSONDecodeError:
            if response.text.lstrip()[:1] in "{":
                raise web.TryAgain("the reply broke off") from None
            raise WncError(f"{web.public(self.url)} is not an API: its reply is not JSON") from None
        if error := reply.get("error"):
            code, info = (
                (error.get("code"), error.get("info")) if isinstance(error, dict) else ("", error)
            )
            if _PASSING_ERRORS.fullmatch(str(code)):
                asked = response.headers.get("Retry-After", "")
                raise web.TryAgain(str(code), int(asked) if asked.isdecimal() else None)
            raise WncError(f"{web.public(self.url)} refused a request: {code} {info}")
        return reply


class Api(Lane):
    @classmethod
    def of_site(cls, base: str, chosen: str | None, contact: str | None) -> "Api":
        """The API that the operator chose, or else that of the wiki which a dump names."""
        url = chosen or script_url(base, "api.php")
        if not url:
            raise WncError("the sources do not say where their wiki is: pass --api URL")
        # A dump can name any host, and the token is not for any host.
        trusted = bool(chosen) or (urlsplit(url).hostname or "").endswith(".wikipedia.org")
        return cls(url, contact, send_token=trusted)

    def query(self, parameters: Mapping[str, Any], cache: str | None = None) -> Iterator[Json]:
        """Each part of the answer. Replies are kept in the `cache` folder, and not asked twice."""
        common = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
        more: Json = {}
        while True:
            asked = {**common, **parameters, **more}
            ask = partial(self.request, "GET", params=asked)
            reply = resume.remembered(cache, [self.url, asked], ask) if cache else ask()
            yield reply.get("query", {})
            if not reply.get("continue"):
                return
            if reply["continue"] == more:
                raise WncError(f"{web.public(self.url)} continues a reply without getting further")
            more = reply["continue"]

    def texts(self, rev_ids: Sequence[int]) -> Iterator[dict[int, str | Missing]]:
        """The texts in each reply, so that the caller can store them before the next request."""
        for revisions in self._revisions(rev_ids, {"rvprop": "ids|content", "rvslots": "main"}):
            yield {rev_id: _text_of(revision) for rev_id, revision in revisions.items()}

    def hidden_or_gone(self, rev_ids: Iterable[int]) -> set[int]:
        """The revisions that are deleted by now, or whose text is hidden."""
        return {
            rev_id
            for revisions in self._revisions(sorted(set(rev_ids)), {"rvprop": "ids|sha1"})
            for rev_id, revision in revisions.items()
            if revision is None or is_hidden(revision)
        }

    def _revisions(self, rev_ids: Sequence[int], wanted: Json) -> Iterator[dict[int, Json | None]]:
        for batch in in_batches(rev_ids):
            unanswered = set(batch)
            for reply in self.query(
                {"prop": "revisions", "revids": "|".join(map(str, batch)), **wanted}
            ):
                found: dict[int, Json | None] = dict.fromkeys(map(int, reply.get("badrevids", ())))
                for page in reply.get("pages", ()):
                    found |= {revision["revid"]: revision for revision in page.get("revisions", ())}
                yield {rev_id: found[rev_id] for rev_id in found.keys() & unanswered}
                unanswered -= found.keys()
            # Only now: an id that is absent from a cut reply is not missing.
            yield dict.fromkeys(unanswered)


def is_hidden(revision: Json) -> bool:
    """A privileged login is sent hidden text too, so only the flags can tell."""
    main = revision.get("slots", {}).get("main", {})
    return any(part.get(flag) for part in (revision, main) for flag in ("texthidden", "sha1hidden"))


def _text_of(revision: Json | None) -> str | Missing:
    if revision is None:
        return Missing.UNAVAILABLE
    if is_hidden(revision):
        return Missing.HIDDEN
    text: str | Missing = revision.get("slots", {}).get("main", {}).get("content", Missing.LOST)
    return text


def cache_folder(out: str) -> str:
    """Where the answers are kept that say what a named wiki, page or category holds."""
    return storage.join(out, "work", "lookups")
