"""A language's spaCy model. PyPI does not have it, so it comes from conda-forge on first use."""

import asyncio
import os
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from wnc.errors import WncError
from wnc.languages import ENGLISH, Language
from wnc.optional_imports import hidden

VERSION = "3.8.0"


def model_folder(language: Language = ENGLISH) -> Path | None:
    """The model as installed in this environment, or else in the user's cache.

    None where the language's pack names no model.
    """
    if not (name := language.spacy.model):
        return None
    release = f"{name}-{VERSION}"
    spec = find_spec(name)
    if spec and spec.origin and (installed := Path(spec.origin).with_name(release)).is_dir():
        return installed
    cached = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wnc", release)
    if not cached.is_dir():
        _download(name, bytes.fromhex(language.spacy.sha256) or None, cached)
    return cached


def import_spacy() -> Any:
    """spaCy imports torch wherever that is installed, which takes seconds and only plug-ins use."""
    needless = "spacy" not in sys.modules and not entry_points(group="spacy_factories")
    with hidden("torch") if needless else nullcontext():
        import spacy
    return spacy


def _download(name: str, sha256: bytes | None, folder: Path) -> None:
    from rattler import Channel, Client
    from rattler.package_streaming import download_and_extract

    url = f"{Channel('conda-forge').base_url}noarch/spacy-model-{folder.name}-pyhd8ed1ab_0.conda"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        package = Path(scratch, "package")
        try:
            # In a thread, since a notebook already runs an event loop in its own.
            with ThreadPoolExecutor(1) as thread:
                download = download_and_extract(Client(), url, package, sha256)
                thread.submit(asyncio.run, download).result()
        except Exception as error:
            raise WncError(
                f"cannot download spaCy's {name} {VERSION} from conda-forge ({error}); "
                f"connect and try again, or install that model into this environment"
            ) from error
        with suppress(OSError):  # Another worker may have been quicker.
            (package / "site-packages" / name / folder.name).rename(folder)
