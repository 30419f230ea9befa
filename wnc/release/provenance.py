"""How a corpus was made, as its report shows it and a release passes it on."""

from typing import Any

from wnc import storage
from wnc.corpus.reader import Corpus

AUDIT = "audit.json"
# Whatever else a manifest holds stays out of releases.
_PUBLIC_KEYS = (
    "kind",
    "wnc_version",
    "licence",
    "inputs",
    "settings",
    "site",
    "length_ratio_limit",
    "counts",
    "enrichment",
    "sections",
)
_AUDIT_KEYS = ("subset", "sample", "seed", "labelled_by", "shares")


def origins(corpus: Corpus) -> list[dict[str, Any]]:
    """One record for a corpus; for a release, one for each corpus in it."""
    if corpus.manifest["kind"] == "release":
        return list(corpus.manifest["corpora"])
    origin = {key: corpus.manifest[key] for key in _PUBLIC_KEYS if key in corpus.manifest}
    origin["subsets"] = corpus.subsets
    if storage.exists(location := storage.join(corpus.folder, AUDIT)):
        audit = storage.read_json(location)
        origin["audit"] = {key: audit[key] for key in _AUDIT_KEYS}
    return [origin]
