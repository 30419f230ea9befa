"""Parallel corpora for neutralizing text.

`load` reads a corpus. The other functions in `__all__` do what the commands of the same names do,
and each imports what it needs when it is first used.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import import_module
from pkgutil import resolve_name
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pyarrow as pa

    from wnc.curation.applying import review_corpus as review
    from wnc.exchange.exporting import export_corpus as export
    from wnc.exchange.importing import import_files
    from wnc.quality.corpus_fitting import fit_to_corpus as fit_scorer
    from wnc.release.difference import diff
    from wnc.release.publishing import publish
    from wnc.release.releasing import release
    from wnc.release.verification import verify
    from wnc.report.page import report_corpus as report

__version__ = "0.2.0"
__all__ = [
    "diff",
    "export",
    "fit_scorer",
    "import_files",
    "load",
    "publish",
    "release",
    "report",
    "review",
    "verify",
]

_FUNCTIONS = {
    "diff": "wnc.release.difference:diff",
    "export": "wnc.exchange.exporting:export_corpus",
    "fit_scorer": "wnc.quality.corpus_fitting:fit_to_corpus",
    "import_files": "wnc.exchange.importing:import_files",
    "publish": "wnc.release.publishing:publish",
    "release": "wnc.release.releasing:release",
    "report": "wnc.report.page:report_corpus",
    "review": "wnc.curation.applying:review_corpus",
    "verify": "wnc.release.verification:verify",
}


def load(
    folder: str | os.PathLike[str],
    subset: str = "biased-full",
    split: str | None = None,
    min_quality: float | None = None,
) -> pa.Table:
    """The rows of one subset, without those that were taken down or reviewed as bad.

    Args:
        folder: A corpus, a release, or a folder of versions, of which the newest is read.
            It may be the URL of a folder in an object store.
        subset: Its name, such as "biased-word".
        split: "train", "validation" or "test". None gives all three in that order.
        min_quality: Leave out the pairs whose `quality` is lower. Rows without a score stay,
            but a subset of pairs that were never scored is an error.
    """
    from wnc.curation.applying import reviewed_corpus  # Late: `wnc --help` needs no pyarrow.

    return reviewed_corpus(folder).load(subset, split, min_quality=min_quality)


def _function(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = resolve_name(_FUNCTIONS[name])
    return function


class _CallablePackage(ModuleType):
    """`wnc.release` and `wnc.report` each name a package and a function, so one object is both."""

    @property
    def __wrapped__(self) -> Callable[..., Any]:
        return _function(self.__name__.removeprefix("wnc."))

    __doc__ = property(lambda self: self.__wrapped__.__doc__)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self.__wrapped__(*arguments, **options)

    def __reduce__(self) -> tuple[Any, ...]:
        return import_module, (self.__name__,)


for _package in ("wnc.release", "wnc.report"):
    import_module(_package).__class__ = _CallablePackage

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _FUNCTIONS:
            raise AttributeError(f"module 'wnc' has no attribute '{name}'")
        return _function(name)

    def __dir__():
        return sorted({*globals(), *__all__})
