"""Running a system over sentences of any number and any length."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import torch

from wnc.corpus.edits import Replacement, apply_edits
from wnc.errors import WncError
from wnc.progress import progress
from wnc_models.acceleration import batches_of_like_length
from wnc_models.device import mixed_precision
from wnc_models.passage import Passage
from wnc_models.settings import Mode
from wnc_models.surface import Change, edits_for, merged
from wnc_models.systems.base import Proposal, System, is_allowed


@dataclass(frozen=True)
class Rewrite:
    """`probabilities` has one for each token of the sentence, if the system has a detector."""

    sentence: Passage
    edits: list[Replacement]
    probabilities: list[float] | None
    need: float

    @property
    def text(self) -> str:
        return apply_edits(self.sentence.text, self.edits)


@dataclass
class Rewriter:
    """A trained system, with what it takes to turn its proposals into text."""

    system: System
    threshold: float
    spellings: Mapping[str, str]
    languages: Sequence[str]

    def rewrite(self, sentences: Sequence[Passage], mode: Mode) -> list[Rewrite]:
        proposals = _propose_all(self.system, sentences, mode, self.threshold)
        changes = [proposal.changes for proposal in proposals]
        unsettled = [
            number
            for number, sentence in enumerate(sentences)
            if changes[number] and not sentence.takes_one_change
        ]
        # Most sentences need one edit, so it takes more to edit again than to edit at all.
        stricter = 1 - (1 - self.threshold) / 4
        for _ in range(self.system.settings.passes - 1):
            drafts = [_draft(sentences[number], changes[number]) for number in unsettled]
            again = _propose_all(self.system, [d for d, _ in drafts], Mode.CAUTIOUS, stricter)
            for number, (_, origins), proposal in zip(unsettled, drafts, again, strict=True):
                changes[number] = _combined(changes[number], proposal.changes, origins)
            unsettled = [n for n, found in zip(unsettled, again, strict=True) if found.changes]
        english = list(self.languages) == ["en"]
        return [
            Rewrite(s, edits_for(s, own, self.spellings, english), p.probabilities, p.need)
            for s, own, p in zip(sentences, changes, proposals, strict=True)
        ]


def _draft(sentence: Passage, changes: list[Change]) -> tuple[Passage, list[tuple[int, int]]]:
    """The sentence as changed so far, and the tokens of the original that each of its own is from.

    What has been written stays as it is.
    """
    parts = [Change(i, i + 1, sentence.written(i)) for i in range(len(sentence.tokens))]
    for change in reversed(changes):
        parts[change.start : change.end] = [change]
    text, origins, protected = "", [], []
    for part in parts:
        if part in changes or part.start in sentence.verbatim:
            protected.append((len(text), len(text) + len(part.text)))
        origins += [(part.start, part.end)] * len(Passage(part.text).tokens)
        text += f"{part.text} "
    return Passage(text, sentence.topic, protected=tuple(protected)), origins


def _combined(
    earlier: list[Change], later: list[Change], origins: list[tuple[int, int]]
) -> list[Change]:
    """`later` changes a draft, whose tokens are from these `origins`."""
    ranked = [(change[:2], 0, change) for change in earlier]
    for start, end, text in later:
        first, last = origins[start] if start < len(origins) else (origins[-1][1], None)
        change = Change(first, origins[end - 1][1] if start < end else first, text)
        # Two insertions at one place keep the order that they have in the draft.
        ranked.append((change[:2], -1 if first == last else 1, change))
    return merged(change for *_, change in sorted(ranked))


def _windows(system: System, sentence: Passage, offset: int = 0) -> list[tuple[int, Passage]]:
    """The parts that fit the system and can be edited, each with the index of its first token."""
    if system.fits(sentence) or len(sentence.tokens) < 2:
        return [(offset, sentence)] if sentence.editable else []
    middle = len(sentence.tokens) // 2
    cut, focus = sentence.spans[middle][0], sentence.focus
    second = replace(
        sentence,
        text=sentence.text[cut:],
        focus=None if focus is None else focus - middle,
        protected=tuple((start - cut, end - cut) for start, end in sentence.protected),
    )
    first = replace(sentence, text=sentence.text[:cut])
    return _windows(system, first, offset) + _windows(system, second, offset + middle)


def _by_window[Found](
    system: System, sentences: Sequence[Passage], run: Callable[[list[Passage]], list[Found]]
) -> list[list[tuple[int, Passage, Found]]]:
    """For each sentence: each of its windows, with its offset and what `run` makes of it."""
    places = [(n, *window) for n, s in enumerate(sentences) for window in _windows(system, s)]
    lengths = [system.length(window) + 2 for *_, window in places]
    found: dict[int, Found] = {}
    with torch.no_grad(), mixed_precision(), progress("rewriting", len(places)) as update:
        for batch in batches_of_like_length(lengths):
            windows = [places[index][2] for index in batch]
            found.update(zip(batch, _within_memory(run, windows), strict=True))
            update(len(found))
    parts: list[list[tuple[int, Passage, Found]]] = [[] for _ in sentences]
    for index, (number, offset, window) in enumerate(places):
        parts[number].append((offset, window, found[index]))
    return parts


def _within_memory[Found](
    run: Callable[[list[Passage]], list[Found]], batch: list[Passage]
) -> list[Found]:
    """A batch that is too large for the GPU is run in halves."""
    try:
        return run(batch)
    except torch.OutOfMemoryError as error:
        if len(batch) == 1:
            raise WncError("the GPU has too little memory for this model") from error
    half = len(batch) // 2
    return _within_memory(run, batch[:half]) + _within_memory(run, batch[half:])


def needs_of(system: System, sentences: Sequence[Passage]) -> list[float]:
    """The probability that each sentence is biased."""
    parts = _by_window(system, sentences, system.needs)
    return [max((need for *_, need in own), default=0.0) for own in parts]


def _propose_all(
    system: System, sentences: Sequence[Passage], mode: Mode, threshold: float
) -> list[Proposal]:
    """A proposal for each sentence, with only the changes that `mode` lets through."""
    parts = _by_window(system, sentences, lambda batch: system.propose(batch, mode is Mode.FORCE))
    return [_joined(s, own, mode, threshold) for s, own in zip(sentences, parts, strict=True)]


def _joined(
    sentence: Passage, parts: list[tuple[int, Passage, Proposal]], mode: Mode, threshold: float
) -> Proposal:
    need = max((proposal.need for *_, proposal in parts), default=0.0)
    neediest = next((offset for offset, _, found in parts if found.need == need), None)
    changes: list[Change] = []
    probabilities = None
    for offset, window, proposal in parts:
        # That a long sentence is biased does not make each of its parts so.
        wanted = proposal.need > threshold or mode is not Mode.CAUTIOUS
        wanted &= offset == neediest or (mode is Mode.CAUTIOUS and not sentence.takes_one_change)
        if wanted and is_allowed(window, proposal.changes, False):
            changes += [
                Change(start + offset, end + offset, text)
                for start, end, text in proposal.changes
                if window.focus is None or start <= window.focus < end
            ]
        if proposal.probabilities is not None:
            probabilities = probabilities or [0.0] * len(sentence.tokens)
            probabilities[offset : offset + len(proposal.probabilities)] = proposal.probabilities
    return Proposal(merged(changes), probabilities, need)
