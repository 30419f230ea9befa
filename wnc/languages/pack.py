"""The entries of a language pack. Each class is a table of the TOML file."""

import hashlib
import json
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from wnc.languages.conventions import Prose, Sentences, Templates, Words
from wnc.languages.entries import (
    NOTHING,
    WHOLE_WORDS,
    EntryError,
    Patterns,
    WordPatterns,
    any_of,
    read_entry,
)
from wnc.languages.keywords import keywords_of


@dataclass(frozen=True)
class Cue:
    """Words of an edit summary that select the edit, `unless` they lie in one of these phrases."""

    words: tuple[str, ...]
    unless: Patterns = NOTHING
    pattern: re.Pattern[str] = field(init=False)

    def __post_init__(self) -> None:
        if not self.words:
            raise EntryError("words", "is empty")
        vars(self)["pattern"] = any_of(self.words, WHOLE_WORDS, "words")
        for word in self.words:
            if not keywords_of(word):
                raise EntryError(
                    "words",
                    f"has '{word}', which gives harvest nothing to search for: a cue needs some "
                    f"plain letters outside brackets, and each alternative is an item of the list",
                )

    @cached_property
    def keywords(self) -> frozenset[str]:
        return frozenset(keyword for word in self.words for keyword in keywords_of(word))


@dataclass(frozen=True)
class CueTables:
    """By name. Core cues cite the policy of neutrality, and wider ones name a fault of wording."""

    core: Mapping[str, Cue]
    wider: Mapping[str, Cue] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.core:
            raise EntryError("core", "has no cue")
        for name in self.core.keys() & self.wider.keys():
            raise EntryError("wider", f"has '{name}', which is the name of a core cue too")


@dataclass(frozen=True)
class Summaries:
    automatic: Patterns = NOTHING
    reverts: Patterns = NOTHING
    not_reverts: Patterns = NOTHING
    undo: Patterns = NOTHING

    def __post_init__(self) -> None:
        if self.undo is not NOTHING and not self.undo.groups:
            raise EntryError("undo", r"needs (\d+) where the revision's number stands")


@dataclass(frozen=True)
class Namespaces:
    """Local names and aliases. MediaWiki's canonical names work on every wiki, and are added."""

    file: tuple[str, ...] = ()
    category: tuple[str, ...] = ()
    template: tuple[str, ...] = ()
    user: tuple[str, ...] = ()
    special: tuple[str, ...] = ()

    def names(self, kind: str) -> tuple[str, ...]:
        """Every name of one of the five kinds of namespace."""
        canonical = {"file": ("file", "image"), "user": ("user", "user talk")}.get(kind, (kind,))
        return (*canonical, *getattr(self, kind))

    def pattern(self, *kinds: str) -> str:
        """A regular expression for every name of these kinds, to be used ignoring case."""
        names = (name.replace("_", " ") for kind in kinds for name in self.names(kind))
        return "(?:" + "|".join(re.escape(name).replace("\\ ", "[ _]") for name in names) + ")"


@dataclass(frozen=True)
class Abuse:
    """Obscene `words` and `accusations` in an article, and the `summaries` that remove them."""

    words: WordPatterns = NOTHING
    accusations: WordPatterns = NOTHING
    summaries: WordPatterns = NOTHING


@dataclass(frozen=True)
class SpacyModel:
    model: str = ""
    sha256: str = ""

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\w*", self.model):
            raise EntryError("model", "takes the name of a spaCy model, such as de_core_news_sm")
        if not re.fullmatch("(?:[0-9a-f]{64})?", self.sha256):
            raise EntryError("sha256", "takes 64 hexadecimal digits")


@dataclass(frozen=True, eq=False, repr=False)
class Language:
    """A language pack. It pickles as the text of its file, so a worker needs no copy of that."""

    code: str
    name: str
    cues: CueTables
    other_codes: tuple[str, ...] = ()
    summaries: Summaries = field(default_factory=Summaries)
    namespaces: Namespaces = field(default_factory=Namespaces)
    prose: Prose = field(default_factory=Prose)
    sentences: Sentences = field(default_factory=Sentences)
    templates: Templates = field(default_factory=Templates)
    words: Words = field(default_factory=Words)
    abuse: Abuse = field(default_factory=Abuse)
    spacy: SpacyModel = field(default_factory=SpacyModel)
    text: str = field(init=False, default="")
    # Of the entries, so that a comment in the file makes no stored work stale.
    fingerprint: str = field(init=False, default="")

    def __post_init__(self) -> None:
        if not re.fullmatch("[a-z]{2,8}(?:-[A-Za-z0-9]+)*", self.code):
            raise EntryError("code", f"takes a language code such as de, not '{self.code}'")

    @staticmethod
    @lru_cache(maxsize=16)
    def parse(text: str) -> "Language":
        """The pack in this TOML text. Raises `ValueError` for a mistake in it."""
        values = tomllib.loads(unicodedata.normalize("NFC", text))
        language: Language = read_entry(Language, values)
        digest = hashlib.sha256(json.dumps(values).encode()).hexdigest()
        vars(language).update(text=text, fingerprint=digest[:16])
        return language

    def __reduce__(self) -> tuple[Any, ...]:
        return Language.parse, (self.text,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Language) and self.fingerprint == other.fingerprint

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        return f"Language({self.code}, {self.fingerprint})"
