"""What a scorer of either kind learns from a corpus: its pairs, and the reviews of them."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wnc.build_folder import BuildFolder
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import BIASED_FULL, BIASED_MULTI, BIASED_REVERT, BIASED_WORD, DROPPED, SPLITS
from wnc.curation.applying import reviewed_corpus
from wnc.curation.reviews import Verdict, read_reviews
from wnc.errors import UsageError, WncError
from wnc.languages import Language, NoLanguagePack, language_of_code
from wnc.mining.plan import Plan
from wnc.quality.fitting import Texts, sample_of

_SCORED_SUBSETS = (BIASED_FULL, BIASED_WORD, BIASED_MULTI, BIASED_REVERT)
_COLUMNS = ("source", "target", "language", "cue", "quality")


@dataclass(frozen=True)
class Examples:
    language: str
    # A sample of the pairs, with those that an earlier scorer dropped and none that is reviewed.
    pairs: list[Texts]
    # Whether each reviewed pair is good.
    reviewed: dict[Texts, bool]
    # The one that the corpus was built with, or else the shipped one.
    pack: Language | None = None


def read_examples(
    folder: str | os.PathLike[str], language: str | None = None, option: str = "--language"
) -> Examples:
    """The examples in a corpus. If it has several languages, the user's `option` names one."""
    corpus = reviewed_corpus(folder)
    if not set(_SCORED_SUBSETS) & set(corpus.subsets):
        raise WncError(f"{folder} has no biased-* subset, and only such pairs are scored")
    present = sorted({row["language"] for row in _rows(corpus, "language")})
    if not present:
        raise WncError(f"{folder} has no pairs for a scorer to learn from")
    if language not in present and (language or len(present) > 1):
        raise UsageError(
            f"choose one of the languages of {folder} with {option}: {', '.join(present)}"
        )
    language = language or present[0]
    reviewed = dict(_reviewed(corpus))
    # A corpus of several languages is a release, which has no reviews.
    pairs = sample_of(
        pair
        for row in _rows(corpus, *_COLUMNS)
        if row["language"] == language and (pair := (row["source"], row["target"])) not in reviewed
        # A pair under a user's own cue is another kind of edit, which is why it has no score.
        if row["quality"] is not None or row["cue"] is None or not corpus.manifest.get("scorer")
    )
    return Examples(language, pairs, reviewed, _pack(corpus, language))


def _pack(corpus: Corpus, code: str) -> Language | None:
    if (folder := BuildFolder(corpus.folder)).recalled("plan"):
        return Plan.recalled(folder).cues.language
    try:
        return language_of_code(code, "the corpus")
    except NoLanguagePack:
        return None


def _rows(corpus: Corpus, *columns: str) -> Iterator[dict[str, Any]]:
    """The pairs that a scorer judged or would judge. A corpus that names no language is English."""
    for table in _tables(corpus, columns):
        for row in table.to_pylist():
            yield dict.fromkeys(columns) | row | {"language": row.get("language") or "en"}


def _tables(corpus: Corpus, columns: Sequence[str]) -> Iterator[pa.Table]:
    for subset in filter(corpus.subsets.__contains__, _SCORED_SUBSETS):
        present = [name for name in ("id", *columns) if name in corpus.schema(subset).names]
        for split in SPLITS:
            yield from corpus.batches(subset, split, present)
    for table in corpus.dropped([name for name in ("reason", *columns) if name in DROPPED.names]):
        yield table.filter(pc.field("reason") == "low_quality")


def _reviewed(corpus: Corpus) -> Iterator[tuple[Texts, bool]]:
    for row_id, review in read_reviews(corpus.folder).items():
        source, target = review.source, review.correction or review.target
        taken_down = corpus.takedowns.covers(id=row_id, source=source, target=target)
        # The two are the same in a `neutral` row.
        if source and target and source != target and not taken_down:
            yield (source, target), review.verdict != Verdict.BAD
