"""Errors that users can act on."""

from collections.abc import Iterator
from contextlib import contextmanager


class WncError(Exception):
    """A fault in the input or the surroundings. The command line prints it as one line."""


class UsageError(WncError):
    """The call itself is wrong, so repeating it cannot help. The command line exits with 2."""


def first_line(error: Exception) -> str:
    """Of a library's error, to stand in brackets in one of ours."""
    return str(error).strip().partition("\n")[0][:200]


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Wrap the imports of an optional dependency, so that its absence names the extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise WncError(
            f"{error.name} is missing: it comes with the '{extra}' extra "
            f"(in a checkout: pip install '.[{extra}]')"
        ) from error
