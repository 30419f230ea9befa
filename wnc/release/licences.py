"""The licences of a release's subsets, by their Hugging Face ids."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from wnc.corpus.reader import Corpus
from wnc.errors import WncError

WIKIPEDIA = "cc-by-sa-4.0"
UNKNOWN = "unknown"


def address(licence: str) -> str | None:
    if creative_commons := re.fullmatch(r"cc-(by[a-z-]*)-(\d\.\d)", licence):
        return "https://creativecommons.org/licenses/{}/{}/".format(*creative_commons.groups())
    return "https://creativecommons.org/publicdomain/zero/1.0/" if licence == "cc0-1.0" else None


def licences_of(corpora: Sequence[Corpus], options: Sequence[str]) -> dict[str, list[str]]:
    """`options` are SUBSET=ID. They cover the rows whose licence is not known, and no others."""
    found: dict[str, set[str]] = {}
    for corpus in corpora:
        for subset in corpus.subsets:
            found.setdefault(subset, set()).update(_known(corpus, subset))
    for option in options:
        subset, _, licence = option.partition("=")
        if subset not in found or not re.fullmatch(r"[\w.+-]+", licence):
            raise WncError(
                f"--licence {option}: write SUBSET=ID, as in detox=cc-by-4.0; "
                f"the subsets are {', '.join(found)}"
            )
        if UNKNOWN not in found[subset] and found[subset] - {licence.lower()}:
            raise WncError(f"{subset} is under {' and '.join(sorted(found[subset]))} already")
        found[subset] = found[subset] - {UNKNOWN} | {licence.lower()}
    return {subset: sorted(licences) for subset, licences in found.items()}


def _known(corpus: Corpus, subset: str) -> set[str]:
    manifest = corpus.manifest
    if manifest["kind"] == "release":
        return set(manifest["licences"][subset])
    other = manifest.get("licence") or UNKNOWN
    host = urlsplit((manifest.get("site") or {}).get("base") or "").hostname or ""
    from_wikipedia = manifest["kind"] == "import" or host.endswith(".wikipedia.org")
    if not from_wikipedia or "rev_id" not in corpus.schema(subset).names:
        return {other}
    has_revision = corpus.load(subset, columns=["rev_id"])["rev_id"].is_valid().unique()
    return {WIKIPEDIA if mined else other for mined in has_revision.to_pylist()}
