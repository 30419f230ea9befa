"""Which words a language has, as far as its spaCy model tells. Words are given in lower case."""

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import islice
from typing import Any

from wnc.languages import Language
from wnc.mining.language_model import import_spacy, model_folder

# With the hashes that spaCy stores them under. Importing it would take a third of `wnc explain`.
_KINDS = {
    "noun": 16833663260455505849,
    "verb": 6360137228241296794,
    "adj": 12401032943472870168,
    "adv": 10054248821341768113,
}
# Further down a list of words by frequency, misspellings outnumber real words.
_COMMON_WORDS = 150_000
_NOT_KEYS = ["strings", "vectors"]
_MIN_STEM_LETTERS = 3


class Dictionary:
    """For a language with no list of words: every word is taken to exist, and may be a name."""

    def __init__(self, language: Language) -> None:
        self._words = language.words
        self.is_known = lru_cache(maxsize=50_000)(self._is_known)
        self.is_no_name = lru_cache(maxsize=50_000)(self._is_no_name)

    def are_inflections(self, one: str, other: str) -> bool:
        """Whether both are forms of the same word."""
        return bool(self._stems(one) & self._stems(other))

    def _is_known(self, word: str) -> bool:
        return all(
            part in self._words.function_words or self._is_listed(part)
            for part in word.removesuffix(self._words.possessive).split("-")
        )

    def _is_listed(self, word: str) -> bool:
        return True

    def _is_no_name(self, word: str) -> bool:
        return word in self._words.function_words

    def _stems(self, word: str) -> set[tuple[Any, str]]:
        return {
            (endings, stem)
            for endings in self._words.inflections
            for ending in endings
            if word.endswith(suffix := ending.lstrip("-"))
            and len(stem := word.removesuffix(suffix)) >= _MIN_STEM_LETTERS
        }


class _Lemmas(Dictionary):
    """The lemmas and inflections of a model's lemmatizer. Those of English are WordNet's."""

    def __init__(self, language: Language, tables: Any) -> None:
        super().__init__(language)
        index, irregular, endings = (
            tables.get(f"lemma_{table}", {}) for table in ("index", "exc", "rules")
        )
        self._index = {kind: set(index.get(key, ())) for kind, key in _KINDS.items()}
        self._irregular = {kind: irregular.get(key, {}) for kind, key in _KINDS.items()}
        self._endings = {kind: endings.get(key, []) for kind, key in _KINDS.items()}

    def _lemmas(self, word: str, kind: str) -> set[str]:
        stems = {word.removesuffix(a) + b for a, b in self._endings[kind] if word.endswith(a)}
        return ({word} | stems) & self._index[kind] | set(self._irregular[kind].get(word, ()))

    def _is_listed(self, word: str) -> bool:
        return any(self._lemmas(word, kind) for kind in _KINDS)

    def _is_no_name(self, word: str) -> bool:
        """WordNet lists names among its nouns, so only other words and inflections tell."""
        return self._is_known(word) and word not in self._index["noun"]

    def _stems(self, word: str) -> set[tuple[Any, str]]:
        lemmas = {(kind, lemma) for kind in ("noun", "verb") for lemma in self._lemmas(word, kind)}
        return lemmas | super()._stems(word)


class _Frequencies(Dictionary):
    """The words that a model has vectors for, which it lists with the most frequent first."""

    def __init__(self, language: Language, hashes: Any) -> None:
        super().__init__(language)
        self._hash = import_spacy().strings.hash_string
        self._ranks = {key: rank for rank, key in enumerate(islice(hashes, _COMMON_WORDS))}

    def _rank(self, word: str) -> int:
        return self._ranks.get(self._hash(word), _COMMON_WORDS)

    def _is_listed(self, word: str) -> bool:
        return min(self._rank(word), self._rank(word.capitalize())) < _COMMON_WORDS

    def _is_no_name(self, word: str) -> bool:
        return 2 * self._rank(word) < self._rank(word.capitalize())


@cache
def dictionary(language: Language) -> Dictionary:
    """The best dictionary that the language's spaCy model offers."""
    import srsly  # Late: harvest imports this module, and reads no dictionary.

    if folder := model_folder(language):
        lookups = folder / "lemmatizer" / "lookups" / "lookups.bin"
        if lookups.is_file() and "lemma_index" in (tables := srsly.read_msgpack(lookups)):
            return _Lemmas(language, tables)
        spacy = import_spacy()
        if hashes := spacy.vectors.Vectors().from_disk(folder / "vocab", exclude=_NOT_KEYS).key2row:
            return _Frequencies(language, hashes)
    return Dictionary(language)


def word_vectors(language: Language) -> Callable[[str], Any] | None:
    """What gives a word's vector, or None for a word that has none, if the model has vectors."""
    if not (folder := model_folder(language)):
        return None
    spacy = import_spacy()
    vectors = spacy.vectors.Vectors().from_disk(folder / "vocab", exclude=["strings"])

    def vector_of(word: str) -> Any:
        row = vectors.key2row.get(spacy.strings.hash_string(word))
        return None if row is None else vectors.data[row]

    return vector_of if vectors.key2row else None
