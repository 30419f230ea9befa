"""The language of imported pairs, and the tags and scores that depend on it."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import groupby
from multiprocessing import get_context
from operator import itemgetter
from typing import IO, Any, NoReturn

import pyarrow as pa
import pyarrow.parquet as pq

from wnc import resume, storage
from wnc.corpus.edits import words
from wnc.corpus.schema import COLUMNS, DETOX, NEUTRAL
from wnc.errors import UsageError, WncError
from wnc.exchange.import_files import ImportedPair
from wnc.exchange.import_folder import ImportFolder
from wnc.languages import ENGLISH, Language, language_of_code
from wnc.mining import language_model
from wnc.mining.dictionary import word_vectors
from wnc.mining.scorers import ScorerFolder
from wnc.mining.tagging import Tags, tag
from wnc.quality import Scorer, fit_to_reversals, shipped_scorer
from wnc.rows import read_table

TAGS = pa.schema([(name, COLUMNS[name]) for name in Tags.__annotations__])
_SAMPLED_PAIRS = 500
# The commonest words are about 30% of English prose. A few, such as "in", are German words too.
_MIN_COMMON_SHARE = 0.1
_ACCENTED_SHARE = 0.25


def may_be_english(pairs: Sequence[ImportedPair]) -> bool:
    """False where English's commonest words are rare, and letters that it lacks are frequent."""
    sample = [words(pair.source) for pair in pairs[:: len(pairs) // _SAMPLED_PAIRS + 1]]
    common = sum(len(w) > 1 and w in ENGLISH.words.commonest for each in sample for w in each)
    accented = sum(not "".join(each).replace("'", "").isascii() for each in sample)
    has_common_words = common >= _MIN_COMMON_SHARE * sum(map(len, sample))
    return has_common_words or accented < _ACCENTED_SHARE * len(sample)


def is_scored(pair: ImportedPair) -> bool:
    return pair.subset not in (NEUTRAL, DETOX)


def facts_of(scorer: Scorer) -> dict[str, Any]:
    return {name: getattr(scorer, name) for name in ("language", "threshold", "fingerprint")}


@dataclass(frozen=True)
class _AbsentScorer:
    """One that has been moved or deleted. Its stored scores still serve for a review."""

    location: str
    language: str
    threshold: float
    fingerprint: str
    revert_odds: float = 1.0

    def score(self, *_: Any, **__: Any) -> NoReturn:
        raise WncError(f"the scorer {self.location} is gone: pass --scorer to score new pairs")

    weighed = score


def _own_scorer(folder: ImportFolder) -> Scorer | None:
    if not (location := folder.settings.get("scorer")):
        return None
    if folder.scorer_facts and not storage.exists(location):
        return _AbsentScorer(location, **folder.scorer_facts)
    scorer = ScorerFolder.at(location).opened()
    folder.scorer_facts = facts_of(scorer)
    return scorer


def _pack(folder: ImportFolder, code: str | None) -> Language | None:
    if code in folder.packs:
        return Language.parse(folder.packs[code])
    with suppress(WncError):
        return language_of_code(code, "") if code else None
    return None


def choose_scorers(
    folder: ImportFolder, pairs: Sequence[ImportedPair]
) -> dict[str | None, Scorer | None]:
    """For each language: the user's scorer, a shipped one, one fitted to the pairs, or none."""
    by_language: dict[str | None, list[ImportedPair]] = {}
    for pair in filter(is_scored, pairs):
        by_language.setdefault(pair.columns.get("language"), []).append(pair)
    own, given = _own_scorer(folder), folder.settings.get("scorer")
    if own and by_language and own.language not in by_language:
        raise UsageError(f"the scorer {given} judges '{own.language}', and no pair is in that")

    def scorer(code: str, of: list[ImportedPair]) -> Scorer | None:
        if own and own.language == code:
            return own
        sides = [pair.source for pair in of], [pair.target for pair in of]
        if shipped := shipped_scorer(code):
            return shipped
        pack = _pack(folder, code)
        return fit_to_reversals(*sides, code, word_vectors(pack) if pack else None)

    return {code: scorer(code, of) if code else None for code, of in by_language.items()}


def scores(
    folder: ImportFolder, pairs: Sequence[ImportedPair], scorers: Mapping[str | None, Scorer | None]
) -> list[float | None]:
    """Each pair's quality. Scores are stored, so that another threshold costs no scoring."""
    quality: dict[int, float] = {}
    for code, scorer in scorers.items():
        mine = {
            i: p for i, p in enumerate(pairs) if is_scored(p) and p.columns.get("language") == code
        }
        if scorer and mine:
            sides = [p.source for p in mine.values()], [p.target for p in mine.values()]
            unit = folder.unit("scores", scorer.fingerprint, sides)
            stored = read_table(resume.once(unit, partial(_write_scores, scorer, *sides)))
            quality |= zip(mine, stored["quality"].to_pylist(), strict=True)
    return [quality.get(index) for index in range(len(pairs))]


def _write_scores(scorer: Scorer, sources: list[str], targets: list[str], file: IO[bytes]) -> None:
    pq.write_table(pa.table({"quality": scorer.score(sources, targets)}), file)


def tags(
    folder: ImportFolder, chunks: Sequence[Sequence[ImportedPair]], workers: int
) -> Iterator[pa.Table]:
    """A table of tags for each chunk of pairs. They are null where a language has no pack."""
    pack = cache(partial(_pack, folder))
    sentences = [[(pack(p.columns.get("language")), p.source) for p in chunk] for chunk in chunks]
    units = [
        folder.unit(
            "tags", language_model.VERSION, [(pack and pack.spacy.model, s) for pack, s in each]
        )
        for each in sentences
    ]
    workers = min(workers, sum(not storage.exists(unit) for unit in units))
    with ExitStack() as stack:
        done: Iterator[str] = map(_tag_unit, units, sentences)
        if workers > 1:
            for language in {language for each in sentences for language, _ in each if language}:
                language_model.model_folder(language)  # Downloaded once, not by every worker.
            pool = ProcessPoolExecutor(workers, get_context("spawn"))
            stack.callback(pool.shutdown, cancel_futures=True)
            done = pool.map(_tag_unit, units, sentences)
        yield from map(read_table, done)


def _tag_unit(location: str, sentences: list[tuple[Language | None, str]]) -> str:
    def write(file: IO[bytes]) -> None:
        # A source that has several targets is tagged once.
        distinct = sorted(dict.fromkeys(s for s in sentences if s[0]), key=lambda s: repr(s[0]))
        found: dict[tuple[Language | None, str], Tags] = {}
        for language, group in groupby(distinct, itemgetter(0)):
            texts = [text for _, text in group]
            found |= {
                (language, t): tags for t, tags in zip(texts, tag(texts, language), strict=True)
            }
        pq.write_table(pa.Table.from_pylist([found.get(s, {}) for s in sentences], TAGS), file)

    return resume.once(location, write)
