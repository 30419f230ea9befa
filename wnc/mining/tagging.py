"""Tokens with part-of-speech and dependency tags, stored so that trainers need no spaCy."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, TypedDict

from wnc.languages import ENGLISH, Language
from wnc.machine import on_one_core
from wnc.mining.components import annotate, use_numpy
from wnc.mining.language_model import import_spacy, model_folder
from wnc.mining.tag_rules import TagRules

# Enough that most of its words are repeats.
_BATCH = 512
_CACHED_WORDS = 200_000
_UNUSED = ["ner", "lemmatizer", "senter"]


class Tags(TypedDict):
    """The corpus columns of the same names, one item a token."""

    tokens: list[str]
    pos: list[str]
    deps: list[str]


def tag(sentences: Iterable[str], language: Language = ENGLISH) -> Iterator[Tags]:
    """The tags of each sentence. They are empty strings where the language has no spaCy model."""
    sentences = iter(sentences)
    while batch := list(islice(sentences, _BATCH)):
        yield from _tagger(model_folder(language)).tag(batch)


class _Tagger:
    def __init__(self, folder: Path | None) -> None:
        spacy = import_spacy()
        self._nlp: Any = spacy.load(folder, exclude=_UNUSED) if folder else spacy.blank("xx")
        self._nlp.tokenizer.max_cache_size = _CACHED_WORDS
        use_numpy(self._nlp)
        self._rules = TagRules([], self._nlp.vocab)
        for name, last in self._nlp.pipeline[-1:]:
            if name == "attribute_ruler" and TagRules.understood(last.patterns):
                self._rules = TagRules(last.patterns, self._nlp.vocab)
                self._nlp.remove_pipe(name)

    def tag(self, sentences: list[str]) -> Iterator[Tags]:
        docs = list(map(self._nlp.make_doc, sentences))
        with on_one_core():
            annotate(self._nlp, [doc for doc in docs if len(doc)])
        for doc in docs:
            pos, deps = self._rules.apply(doc)
            yield Tags(tokens=[token.text for token in doc], pos=pos, deps=deps)


_tagger = cache(_Tagger)
