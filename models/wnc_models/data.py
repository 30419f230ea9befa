"""The one path from a corpus folder to examples."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from wnc.corpus.edits import Replacement
from wnc.corpus.identity import sentence_key
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import BIASED_FULL, BIASED_WORD, NEUTRAL
from wnc.errors import UsageError, WncError
from wnc.languages import ENGLISH, Language, language_of_code
from wnc_models.passage import Passage
from wnc_models.settings import Settings

_COLUMNS = ("id", "source", "target", "edits", "rev_id", "topics", "quality", "language")
_TAG_COLUMNS = ("tokens", "pos", "deps")
_BIASED = "biased-"


@dataclass(frozen=True)
class Example:
    """A corpus row as systems read it.

    `origin` is the key of the source sentence, or of the source that this one was made from.
    `weight` is the row's `quality`, and 1 where it has none.
    """

    id: str
    source: Passage
    target: Passage
    edits: list[Replacement]
    origin: int
    rev_id: int | None = None
    weight: float = 1.0
    language: str = "en"

    @cached_property
    def changed_words(self) -> list[int]:
        return [i for i in self.source.touched_by(self.edits) if self.source.is_word[i]]

    def settled(self) -> "Example":
        """The target, as a sentence that needs no edit."""
        return replace(self, source=self.target, edits=[])


def _example(row: dict[str, Any]) -> Example:
    topic = (row.get("topics") or [None])[0]
    tagged = [row.get(column) for column in _TAG_COLUMNS]
    tags = tuple(zip(*tagged, strict=False)) if all(tagged) else None
    return Example(
        row["id"],
        Passage(row["source"], topic, tags),
        Passage(row["target"], topic),
        row["edits"],
        sentence_key(row["source"]),
        row.get("rev_id"),
        1.0 if row.get("quality") is None else row["quality"],
        row.get("language") or "en",
    )


def read_pairs(
    corpus: Corpus, subset: str, split: str, tags: bool = True, min_quality: float | None = None
) -> list[Example]:
    """The rows of a split. `tags` reads their parts of speech too, which are most of their size."""
    wanted = _COLUMNS + _TAG_COLUMNS * tags
    columns = [name for name in wanted if name in corpus.schema(subset).names]
    batches = corpus.batches(subset, split, columns, min_quality)
    return [_example(row) for batch in batches for row in batch.to_pylist()]


def pack_or_english(code: str) -> Language:
    """The shipped pack of a model's language. A user's own pack is not stored with the model."""
    try:
        return language_of_code(code, "")
    except WncError:
        return ENGLISH


def usual_subset(corpus: Corpus) -> str:
    """The subset meant when none is named."""
    for subset in (BIASED_WORD, BIASED_FULL):
        if subset in corpus.subsets:
            return subset
    if len(corpus.subsets) != 1:
        raise UsageError(f"name one of the subsets with --subset: {', '.join(corpus.subsets)}")
    return corpus.subsets[0]


def sample[Item](pairs: list[Item], count: int, seed: object) -> list[Item]:
    return random.Random(str(seed)).sample(pairs, min(count, len(pairs)))


@dataclass
class TrainingData:
    """`pairs` is the subset to learn. `wider` is the rest of the `biased-*` subsets."""

    pairs: list[Example]
    wider: list[Example] = field(default_factory=list)
    neutral: list[Example] = field(default_factory=list)
    held_out_neutral: list[Example] = field(default_factory=list)

    @property
    def everything(self) -> Iterable[Example]:
        return (*self.pairs, *self.wider, *self.neutral)


def read_training_data(corpus: Corpus, subset: str, settings: Settings) -> TrainingData:
    """Only what the settings use, and never a test row.

    Targets stand in for `neutral` where the corpus has none.
    """

    def read(name: str, split: str) -> list[Example]:
        if name not in (subset, *corpus.subsets):
            return []
        least = settings.min_quality if name != NEUTRAL and split == "train" else 0
        tags = settings.features and name != NEUTRAL
        pairs = read_pairs(corpus, name, split, tags, least or None)
        return sample(pairs, settings.limit, name) if settings.limit else pairs

    data = TrainingData(read(subset, "train"))
    if not data.pairs:
        good = f" with a quality of {settings.min_quality} or more" * bool(settings.min_quality)
        raise WncError(f"{corpus.folder} has no training rows{good} in '{subset}'")
    if subset in (BIASED_WORD, BIASED_FULL) and (settings.wider_epochs or settings.memory):
        others = [name for name in corpus.subsets if name.startswith(_BIASED) and name != subset]
        wider = {pair.id: pair for name in others for pair in read(name, "train")}
        taken = {pair.id for pair in data.pairs}
        data.wider = [pair for pair in wider.values() if pair.id not in taken]

    def neutral(split: str) -> list[Example]:
        return read(NEUTRAL, split) if subset.startswith(_BIASED) else []

    if settings.neutral_share or settings.denoising_epochs:
        data.neutral = neutral("train") or [pair.settled() for pair in data.pairs + data.wider]
    if settings.leave_alone:
        data.held_out_neutral = neutral("validation") or [
            pair.settled() for pair in read(subset, "validation")
        ]
    return data
