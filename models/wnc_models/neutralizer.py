"""The Python call: `Neutralizer(folder).neutralize(text).text`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from wnc.corpus.edits import Replacement, apply_edits
from wnc.errors import UsageError, WncError
from wnc_models.data import pack_or_english
from wnc_models.documents.prose import Prose
from wnc_models.documents.sentences import find_sentences
from wnc_models.folder import find_folder, read_card
from wnc_models.passage import Passage, fold
from wnc_models.rewriting import Rewrite, Rewriter
from wnc_models.settings import Markup, Mode
from wnc_models.weights import load_system


@dataclass(frozen=True)
class Neutralized:
    """`rewrites` has each sentence of prose in `source`, with what the model made of it."""

    source: str
    rewrites: list[tuple[Prose, Rewrite]]

    @property
    def edits(self) -> list[Replacement]:
        return [edit for prose, found in self.rewrites for edit in prose.in_document(found.edits)]

    @property
    def text(self) -> str:
        return apply_edits(self.source, self.edits)

    def to_json(self) -> dict[str, Any]:
        sentences = [_sentence_json(prose, rewrite) for prose, rewrite in self.rewrites]
        return {"text": self.text, "edits": self.edits, "sentences": sentences}


def _sentence_json(prose: Prose, rewrite: Rewrite) -> dict[str, Any]:
    sentence, probabilities = rewrite.sentence, rewrite.probabilities
    edits = prose.in_document(rewrite.edits)
    start = min([prose.places[0][0], *(edit["start"] for edit in edits)])
    end = max([prose.places[-1][1], *(edit["end"] for edit in edits)])
    own = [
        Replacement(start=e["start"] - start, end=e["end"] - start, replacement=e["replacement"])
        for e in edits
    ]
    places = [(prose.places[low][0], prose.places[high - 1][1]) for low, high in sentence.spans]
    return {
        "start": start,
        "end": end,
        "source": prose.document[start:end],
        "text": apply_edits(prose.document[start:end], own),
        "probability": None if probabilities is None else round(rewrite.need, 4),
        "words": [
            {
                "word": prose.document[low:high],
                "start": low,
                "end": high,
                "probability": None if probabilities is None else round(probabilities[index], 4),
            }
            for index, (low, high) in enumerate(places)
            if sentence.is_word[index]
        ],
    }


class Neutralizer:
    """A trained model.

    Args:
        folder: A folder that `wnc train` wrote, or the name of such a model on the Hugging Face
            Hub, as "owner/name".
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = find_folder(folder)
        self.card = card = read_card(self.folder)
        self.system, learned = load_system(self.folder)
        self._rewriter = Rewriter(
            self.system, card["threshold"], learned["spellings"], card["languages"]
        )
        self._language = pack_or_english(card["languages"][0])

    def rewrite(self, sentences: Sequence[Passage], mode: Mode) -> list[Rewrite]:
        """What the model makes of each of these sentences, which are taken as they are."""
        if not self.system.can_change_one_word and any(s.one_word for s in sentences):
            raise UsageError(f"a {self.card['system']} model cannot be told to change one word")
        return self._rewriter.rewrite(sentences, mode)

    def neutralize(
        self,
        text: str,
        *,
        markup: str = Markup.TEXT,
        lines: bool = False,
        force: bool = False,
        one_word: bool = False,
        word: str | None = None,
    ) -> Neutralized:
        """Edits the prose of a document, and leaves its markup, headings and quotations alone.

        Args:
            text: A document of any length.
            markup: What it is written in: "text", "markdown" or "wikitext".
            lines: Take each line as one sentence.
            force: Edit every sentence, even one that seems neutral.
            one_word: Change at most one word of a sentence.
            word: Rewrite this word, and nothing else.
        """
        if markup not in tuple(Markup):
            raise UsageError(f"markup must be one of {', '.join(Markup)}, not '{markup}'")
        placed = [
            (prose, Passage(prose.text, one_word=one_word, protected=prose.fixed_stretches()))
            for prose in find_sentences(text, Markup(markup), self._language, lines)
        ]
        if word is not None:
            placed = self._focus(placed, word)
        mode = Mode.FORCE if force or word is not None else Mode.CAUTIOUS
        rewrites = self.rewrite([sentence for _, sentence in placed], mode)
        return Neutralized(text, list(zip((prose for prose, _ in placed), rewrites, strict=True)))

    def _focus(self, placed: list[tuple[Prose, Passage]], word: str) -> list[tuple[Prose, Passage]]:
        if not self.system.can_focus:
            raise UsageError(f"a {self.card['system']} model cannot be told which word to rewrite")
        focused = []
        for prose, sentence in placed:
            found = [i for i in sentence.editable if sentence.tokens[i] == fold(word.strip())]
            focused += [(prose, replace(sentence, focus=index)) for index in found[:1]]
        if not focused:
            raise WncError(f"the text has no word '{word}' in prose that may be edited")
        return focused
