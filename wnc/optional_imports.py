"""Keeps a library from loading the optional packages that wnc never asks it to use."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

_hidden: ContextVar[tuple[str, ...]] = ContextVar("hidden", default=())


class _Overlooking(PathFinder):
    """None in `sys.modules` would hold for every thread, and Cython takes it for the module."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if name in _hidden.get() else super().find_spec(name, path, target)


@contextmanager
def hidden(*packages: str) -> Iterator[None]:
    """To the block's thread, those of these packages that are not loaded seem not installed."""
    before = _hidden.set((*_hidden.get(), *packages))
    _exchange(PathFinder, _Overlooking)
    try:
        yield
    finally:
        _exchange(_Overlooking, PathFinder)
        _hidden.reset(before)


def _exchange(old: Any, new: Any) -> None:
    sys.meta_path[:] = [new if finder is old else finder for finder in sys.meta_path]
