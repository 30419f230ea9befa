"""spaCy's small English model. PyPI does not have it, so it comes from conda-forge on first use."""

import asyncio
import os
import tempfile
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from wnc.errors import WncError

NAME = "en_core_web_sm"
VERSION = "3.8.0"
_PACKAGE = f"noarch/spacy-model-{NAME}-{VERSION}-pyhd8ed1ab_0.conda"
_SHA256 = "27649bd0e680285e186c71d8e3e7ac393a6ead2b857b5fb45e391579280e4121"


def model_folder() -> Path:
    """The model as installed in this environment, or else in the user's cache."""
    release = f"{NAME}-{VERSION}"
    spec = find_spec(NAME)
    if spec and spec.origin and (installed := Path(spec.origin).with_name(release)).is_dir():
        return installed
    cached = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "wnc", release)
    if not cached.is_dir():
        _download(cached)
    return cached


def _download(folder: Path) -> None:
    from rattler import Channel, Client
    from rattler.package_streaming import download_and_extract

    url = Channel("conda-forge").base_url + _PACKAGE
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        package = Path(scratch, "package")
        try:
            asyncio.run(download_and_extract(Client(), url, package, bytes.fromhex(_SHA256)))
        except Exception as error:
            raise WncError(
                f"cannot download spaCy's {NAME} {VERSION} from conda-forge ({error}); "
                f"connect and try again, or install that model into this environment"
            ) from error
        with suppress(OSError):  # Another worker may have been quicker.
            (package / "site-packages" / NAME / folder.name).rename(folder)
