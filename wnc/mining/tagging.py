"""Tokens with part-of-speech and dependency tags, stored so that trainers need no spaCy."""

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypedDict

from wnc.mining.language_model import model_folder


class Tags(TypedDict):
    """The corpus columns of the same names, one item a token."""

    tokens: list[str]
    pos: list[str]
    deps: list[str]


@cache
def _pipeline() -> Any:
    import spacy

    return spacy.load(model_folder(), exclude=["ner", "lemmatizer", "senter"])


def tag(sentences: Iterable[str]) -> Iterator[Tags]:
    for doc in _pipeline().pipe(sentences, batch_size=64):
        yield Tags(
            tokens=[token.text for token in doc],
            pos=[token.pos_ for token in doc],
            deps=[token.dep_ for token in doc],
        )
