"""Runs the components of a spaCy model with less work than spaCy does, and the same result."""

from collections.abc import Sequence
from typing import Any

import numpy as np

# All that a word's first vector depends on.
_WORD = ["ORTH", "NORM", "SPACY"]
# Larger batches outgrow the processor's cache.
_ENCODED_TOGETHER, _PARSED_TOGETHER = 16, 128


def use_numpy(nlp: Any) -> None:
    """NumPy multiplies matrices, and compares them, faster than spaCy's own routines."""
    from thinc.api import NumpyOps

    class Ops(NumpyOps):  # type: ignore[misc]
        def maxout(self, pieces: Any) -> Any:
            best = pieces[..., 0]
            for number in range(1, pieces.shape[-1]):
                best = np.maximum(best, pieces[..., number])
            return best, None  # Only training asks which piece won.

    ops = Ops(use_blis=False)
    for _, component in nlp.pipeline:
        for layer in component.model.walk() if hasattr(component, "model") else ():
            layer.ops = ops


def annotate(nlp: Any, docs: Sequence[Any]) -> None:
    """Applies each component of `nlp` to these documents, none of which may be empty."""
    for name, component in nlp.pipeline if docs else ():
        if name == "tok2vec":
            _set_vectors(component.model, docs)
        elif name == "parser":
            for start in range(0, len(docs), _PARSED_TOGETHER):
                _parse(component, docs[start : start + _PARSED_TOGETHER])
        else:
            list(component.pipe(docs))


def _set_vectors(model: Any, docs: Sequence[Any]) -> None:
    """A word is embedded once, however often it occurs, and then encoded in each context."""
    places: dict[tuple[int, ...], int] = {}
    rows = [
        [places.setdefault(tuple(word), len(places)) for word in doc.to_array(_WORD).tolist()]
        for doc in docs
    ]
    words = type(docs[0])(docs[0].vocab, words=[orth for orth, _, _ in places])
    words.from_array(_WORD, np.array(list(places), np.uint64))
    (vectors,) = model.get_ref("embed").predict([words])
    for start in range(0, len(docs), _ENCODED_TOGETHER):
        batch = slice(start, start + _ENCODED_TOGETHER)
        encoded = model.get_ref("encode").predict([vectors[row] for row in rows[batch]])
        for doc, tensor in zip(docs[batch], encoded, strict=True):
            doc.tensor = tensor


def _parse(parser: Any, docs: Sequence[Any]) -> None:
    """By the steps that spaCy takes in training. Its loop for prediction cannot use NumPy."""
    states, scorer = parser.moves.init_batch(docs), parser.model.predict(docs)
    unfinished = [state for state in states if not state.is_final()]
    while unfinished:
        unfinished = parser.transition_states(unfinished, scorer.predict(unfinished))
    scorer.clear_memory()
    parser.set_annotations(docs, states)
