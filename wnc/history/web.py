"""What every request has in common: who is asking, and patience with a struggling server."""

import re
import time
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from wnc import __version__
from wnc.errors import WncError

TIMEOUT_SECONDS = 60
BACKOFF_SECONDS = 0.5
ATTEMPTS = 10
# Sizes, ranges and checksums are those of the stored file.
UNENCODED = {"Accept-Encoding": "identity"}
Result = TypeVar("Result")


class TryAgain(Exception):
    """A fault that `Retry` cannot see, because it lies in the body of the reply."""

    def __init__(self, cause: str, seconds: float | None = None) -> None:
        super().__init__(cause)
        self.seconds = seconds


def open_session(contact: str | None) -> requests.Session:
    if contact and not re.fullmatch(r"(?=[ -~]+$).*(\S@\S+\.\S|https?://\S).*", contact):
        raise WncError(f"the contact must be your e-mail address or a URL, not {contact!r}")
    retry = Retry(
        total=ATTEMPTS,
        connect=3,
        backoff_factor=BACKOFF_SECONDS,
        backoff_max=60,
        status_forcelist=(429, 500, 502, 503, 504),
        allowed_methods=None,
        raise_on_status=False,
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    session.headers["User-Agent"] = f"wnc/{__version__}" + (f" ({contact})" if contact else "")
    return session


def public(url: str) -> str:
    """An address without the password or the signature that it may carry."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def patiently(url: str, attempt: Callable[[], Result]) -> Result:
    """Repeat a request whose reply broke off, and turn a lasting failure into a WncError."""
    cause = ""
    for tries in range(ATTEMPTS):
        try:
            return attempt()
        except (TryAgain, requests.exceptions.ChunkedEncodingError) as error:
            cause = str(error) if isinstance(error, TryAgain) else "the reply broke off"
            asked = error.seconds if isinstance(error, TryAgain) else None
            time.sleep(min(60, BACKOFF_SECONDS * 2**tries) if asked is None else asked)
        except requests.HTTPError as error:
            assert error.response is not None
            status = f"{error.response.status_code} {error.response.reason}"
            raise WncError(f"{public(url)} answered {status}") from None
        except requests.RequestException as error:
            raise WncError(f"cannot reach {public(url)}: {type(error).__name__}") from None
    raise WncError(f"gave up on {public(url)} after {ATTEMPTS} tries: {cause}")
