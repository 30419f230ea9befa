"""MediaWiki's Action API, one request at a time and within its quota."""

import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import requests

from wnc import resume
from wnc.errors import UsageError, WncError
from wnc.history import web
from wnc.history.elements import Missing, script_url

WIKIPEDIA_API = "https://en.wikipedia.org/w/api.php"
IDS_PER_REQUEST = 50
# Wikimedia allows 200 requests a minute, with a token too unless its account is established.
SECONDS_BETWEEN_REQUESTS = 0.3
# Its robot policy allows 10 a second at most, and asks for a wait after a slow reply.
_MOST_REQUESTS_A_MINUTE = 600
_SLOW_REPLY_SECONDS = 1
SECONDS_AFTER_SLOW_REPLY = 5
_PASSING_ERRORS = re.compile(r"maxlag|ratelimited|readonly|internal_api_error.*")
# By address, since each stage of a command connects anew.
_next_request: dict[str, float] = {}
Json = dict[str, Any]


def in_batches[Item](items: Sequence[Item]) -> Iterator[Sequence[Item]]:
    return (items[at : at + IDS_PER_REQUEST] for at in range(0, len(items), IDS_PER_REQUEST))


class Service:
    """Requests to one JSON service, spaced out. The token comes from WNC_TOKEN alone.

    Attributes:
        interval: The seconds from one request to the next, at the least.
    """

    def __init__(self, url: str, contact: str | None, *, send_token: bool = True) -> None:
        self.url, self.interval = url, SECONDS_BETWEEN_REQUESTS
        self._session = web.open_session(web.required_contact(url, contact))
        if send_token and (token := os.environ.get("WNC_TOKEN", "").strip()):
            parts = urlsplit(url)
            if not re.fullmatch(r"[!-~]+", token):
                raise WncError("WNC_TOKEN holds a character that no token has")
            if parts.scheme != "https" and parts.hostname not in ("localhost", "127.0.0.1", "::1"):
                raise WncError(
                    f"WNC_TOKEN is not sent unencrypted, as it would be to {parts.hostname}"
                )
            self._session.headers["Authorization"] = f"Bearer {token}"
            if pace := os.environ.get("WNC_REQUESTS_A_MINUTE", "").strip():
                if not (pace.isdecimal() and 0 < int(pace) <= _MOST_REQUESTS_A_MINUTE):
                    raise UsageError(
                        f"WNC_REQUESTS_A_MINUTE takes 1 to {_MOST_REQUESTS_A_MINUTE}, "
                        f"which is Wikimedia's limit, not '{pace}'"
                    )
                self.interval = 60 / int(pace)

    def request(self, method: str, *, tolerate: Sequence[int | str] = (), **options: Any) -> Json:
        """The reply. For an HTTP status or an error code to `tolerate`, it is `{"error": that}`."""

        def attempt() -> Json:
            time.sleep(max(0, _next_request.get(self.url, 0) - time.monotonic()))
            _next_request[self.url] = time.monotonic() + self.interval
            with self._session.request(
                method, self.url, timeout=web.TIMEOUT_SECONDS, stream=True, **options
            ) as response:
                try:
                    if response.status_code in tolerate:
                        return {"error": response.status_code}
                    if response.status_code == 429:  # The account is not allowed a faster pace.
                        self.interval = max(self.interval, SECONDS_BETWEEN_REQUESTS)
                    response.raise_for_status()
                    return self._read(response, tolerate)
                finally:
                    if response.elapsed.total_seconds() > _SLOW_REPLY_SECONDS:
                        _next_request[self.url] = time.monotonic() + SECONDS_AFTER_SLOW_REPLY

        return web.patiently(self.url, attempt)

    def _read(self, response: requests.Response, tolerate: Sequence[int | str]) -> Json:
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
                raise web.TryAgain(str(code), web.asked_wait(response))
            if code in tolerate:
                return {"error": code}
            raise WncError(f"{web.public(self.url)} refused a request: {code} {info}")
        return reply


class Api(Service):
    @classmethod
    def of_site(cls, base: str, chosen: str | None, contact: str | None) -> "Api":
        """The API that the operator chose, or else that of the wiki which a dump names."""
        url = chosen or script_url(base, "api.php")
        if not url:
            raise WncError("the sources do not say where their wiki is: pass --api URL")
        # A dump can name any host, and the token is not for any host.
        trusted = bool(chosen) or web.is_wikimedia(url)
        return cls(url, contact, send_token=trusted)

    def query(
        self, parameters: Mapping[str, Any], cache: str | None = None, tolerate: Sequence[str] = ()
    ) -> Iterator[Json]:
        """Each part of the answer. Replies are kept in the `cache` folder, and not asked twice."""
        common = {"action": "query", "format": "json", "formatversion": 2, "maxlag": 5}
        more: Json = {}
        while True:
            asked = {**common, **parameters, **more}
            ask = partial(self.request, "GET", tolerate=tolerate, params=asked)
            reply = resume.remembered(cache, [self.url, asked], ask) if cache else ask()
            yield reply.get("query", {})
            if not reply.get("continue"):
                return
            if reply["continue"] == more:
                raise WncError(f"{web.public(self.url)} continues a reply without getting further")
            more = reply["continue"]

    def texts(
        self, rev_ids: Sequence[int]
    ) -> Iterator[dict[int, tuple[str | Missing, str | None]]]:
        """The texts and timestamps in each reply, for the caller to store before the next."""
        wanted = {"rvprop": "ids|timestamp|content", "rvslots": "main"}
        for revisions in self.revisions(rev_ids, wanted):
            yield {
                rev_id: (_text_of(revision), (revision or {}).get("timestamp"))
                for rev_id, revision in revisions.items()
            }

    def hidden_or_gone(self, rev_ids: Iterable[int]) -> set[int]:
        """The revisions that are deleted by now, or whose text is hidden."""
        return {
            rev_id
            for revisions in self.revisions(sorted(set(rev_ids)), {"rvprop": "ids|sha1"})
            for rev_id, revision in revisions.items()
            if revision is None or is_hidden(revision)
        }

    def revisions(
        self, rev_ids: Sequence[int], wanted: Json, cache: str | None = None
    ) -> Iterator[dict[int, Json | None]]:
        """The revisions in each reply, each with its `page`. One that the wiki lacks is None."""
        for batch in in_batches(rev_ids):
            unanswered = set(batch)
            question = {"prop": "revisions", "revids": "|".join(map(str, batch)), **wanted}
            for reply in self.query(question, cache):
                found: dict[int, Json | None] = dict.fromkeys(map(int, reply.get("badrevids", ())))
                for page in reply.get("pages", ()):
                    found |= {r["revid"]: r | {"page": page} for r in page.get("revisions", ())}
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
