"""What every request has in common: who is asking, and patience with a struggling server."""

import itertools
import os
import re
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import requests
import typer
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from wnc import __version__
from wnc.errors import UsageError, WncError
from wnc.output import note

TIMEOUT_SECONDS = 60
# The first wait. It doubles until it is 120 times as long.
BACKOFF_SECONDS = 0.5
# Enough to wait for 80 minutes.
ATTEMPTS = 87
# A host that has never answered is more likely mistyped than away.
_ATTEMPTS_AT_FIRST = 4
# Sizes, ranges and checksums are those of the stored file.
UNENCODED = {"Accept-Encoding": "identity"}
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)
_PASSING_FAULTS = (
    requests.ConnectionError,
    requests.Timeout,
    requests.exceptions.ChunkedEncodingError,
    requests.exceptions.ContentDecodingError,
)
_WIKIMEDIA = re.compile(
    r"(?:.+\.)?(?:wiki(?:[mp]edia|books|data|news|quote|source|versity|voyage)|wiktionary|mediawiki)"
    r"\.org\.?"
)
_hosts_that_answered: set[str] = set()
# Until one of these works again, its other requests do not each wait as long.
_hosts_given_up: set[str] = set()


class TryAgain(Exception):
    """A fault that may pass. `seconds` is how long the server asked us to wait."""

    def __init__(self, cause: str, seconds: float = 0) -> None:
        super().__init__(cause)
        self.seconds = seconds


def is_wikimedia(url: str) -> bool:
    return bool(_WIKIMEDIA.fullmatch(urlsplit(url).hostname or ""))


def contact_for(url: str, contact: str | None) -> str | None:
    """The contact for requests to this address. Wikimedia gets no request without one."""
    return required_contact(url, contact) if is_wikimedia(url) else contact


def required_contact(url: str, contact: str | None) -> str:
    """The contact that was given, or `WNC_CONTACT`, or what the user types at a terminal."""
    if contact := contact or os.environ.get("WNC_CONTACT"):
        return contact
    if sys.stdin and sys.stdin.isatty() and sys.stderr.isatty():
        return _typed_contact()
    raise WncError(
        f"requests to {public(url)} need your own e-mail address or URL, by which Wikimedia "
        f"counts them: pass --contact or set WNC_CONTACT"
    )


@cache
def _typed_contact() -> str:
    note("Wikimedia asks for a contact with every request. Set WNC_CONTACT to skip this question.")
    return str(typer.prompt("Your e-mail address or URL", err=True)).strip()


class _Session(requests.Session):
    def __init__(self, contact: str | None) -> None:
        super().__init__()
        self._contact = contact
        _user_agent(contact)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        # Here, because a mirror can redirect to Wikimedia.
        url = request.url or ""
        request.headers["User-Agent"] = _user_agent(contact_for(url, self._contact))
        response = super().send(request, **options)
        _hosts_that_answered.add(_operator(url))
        return response


def open_session(contact: str | None) -> requests.Session:
    return _Session(contact)


def _user_agent(contact: str | None) -> str:
    if contact and not re.fullmatch(r"(?=[ -~]+$).*(\S@\S+\.\S|https?://\S).*", contact):
        raise UsageError(f"the contact must be your e-mail address or a URL, not {contact!r}")
    return f"wnc/{__version__}" + (f" ({contact})" if contact else "")


def _operator(url: str) -> str:
    """Once one of Wikimedia's hosts has answered, the silence of another is an outage."""
    return "wikimedia" if is_wikimedia(url) else urlsplit(url).netloc.rpartition("@")[2]


def public(url: str) -> str:
    """An address without the password or the signature that it may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def asked_wait(response: requests.Response) -> float:
    """The seconds in a reply's Retry-After, or 0."""
    with suppress(InvalidHeader):
        return min(Retry().parse_retry_after(response.headers.get("Retry-After", "0")), 3600)
    return 0


def patiently[Result](url: str, attempt: Callable[[], Result], *, known: bool = False) -> Result:
    """Repeat a request through an outage, and turn a lasting failure into a WncError.

    Args:
        url: What `attempt` asks for.
        attempt: Makes the request. It raises an error of `requests`, or `TryAgain`.
        known: Whether the host is known to exist, though it has not answered this process yet.
    """
    started, host = time.monotonic(), _operator(url)
    for tries in itertools.count(1):
        try:
            result = attempt()
            _hosts_given_up.discard(host)
            return result
        except (TryAgain, requests.RequestException) as error:
            problem, asked = _passing_problem(url, error)
        worth_waiting = (known or host in _hosts_that_answered) and host not in _hosts_given_up
        if tries >= _ATTEMPTS_AT_FIRST and not worth_waiting:
            raise WncError(problem)
        minutes = (time.monotonic() - started) / 60
        if tries >= ATTEMPTS:
            _hosts_given_up.add(host)
            raise WncError(f"{problem}, and wnc gave up after {minutes:.0f} minutes")
        if tries % 5 == 0:
            note(f"{problem}. Waiting and trying again, for {minutes:.0f} minutes so far.")
        time.sleep(max(asked, BACKOFF_SECONDS * min(2 ** (tries - 1), 120)))
    raise AssertionError


def _passing_problem(url: str, error: Exception) -> tuple[str, float]:
    """What went wrong, and how long the server asks us to wait. Raises if waiting cannot help."""
    if isinstance(error, TryAgain):
        return f"{public(url)} failed: {error}", error.seconds
    if isinstance(error, requests.HTTPError) and error.response is not None:
        problem = f"{public(url)} answered {error.response.status_code} {error.response.reason}"
        if error.response.status_code in _PASSING_STATUSES:
            return problem, asked_wait(error.response)
    else:
        problem = f"cannot reach {public(url)}: {type(error).__name__}"
        if isinstance(error, _PASSING_FAULTS):
            return problem, 0
    raise WncError(problem) from None
