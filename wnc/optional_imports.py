"""Keeps a library from loading the optional packages that wnc never asks it to use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import get_ident


class _Refusal:
    def __init__(self, packages: tuple[str, ...]) -> None:
        self._packages, self._thread = packages, get_ident()

    def find_spec(self, name: str, *_: object) -> None:
        if name in self._packages and get_ident() == self._thread:
            raise ModuleNotFoundError(f"No module named '{name}'", name=name)


@contextmanager
def hidden(*packages: str) -> Iterator[None]:
    """To the block's thread, those of these packages that are not loaded seem not installed."""
    refusal = _Refusal(packages)
    # A new list each time, since another thread may be going through the old one.
    sys.meta_path = [refusal, *sys.meta_path]
    try:
        yield
    finally:
        sys.meta_path = [finder for finder in sys.meta_path if finder is not refusal]
