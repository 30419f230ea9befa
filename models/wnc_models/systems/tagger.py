"""One encoder pass that scores every span of a sentence, and classifies what becomes of it."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from wnc_models.acceleration import with_fastest_layers
from wnc_models.backbones import Backbones, TokenEncoder, Tokens
from wnc_models.data import Example, TrainingData, sample
from wnc_models.device import DEVICE, full_precision, padded
from wnc_models.loop import Stage
from wnc_models.passage import Passage
from wnc_models.settings import Settings
from wnc_models.surface import Change
from wnc_models.systems import phrases
from wnc_models.systems.base import Proposal, System
from wnc_models.systems.choosing import Candidate, choose_changes
from wnc_models.systems.lattice import bounded, sum_paths
from wnc_models.systems.memory import FOLDS, Memory, spell_actions

WIDTHS = 21
_MOST_CHANGES = 4  # A pair with more is a rewrite, which teaches a tagger little.
_SPAN_SIZE = 96
_SPANS_CONSIDERED, _ACTIONS_CONSIDERED = 10, 3
_IMPOSSIBLE = -1e4
_BLAME_DECAY = 0.25  # The more words an edit changes, the less it says about each.

Place = tuple[int, int, int]  # A sentence's row in its batch, and a span's start and width.


class _Inputs(NamedTuple):
    tokens: Tokens
    evidence: Tensor
    inside: Tensor  # Whether each span lies within its sentence.
    words: Tensor  # How many words each span holds.


class _Spans(NamedTuple):
    """`scores` is by sentence, start and width. `leanings` favour the two special actions."""

    states: Tensor
    scores: Tensor
    leanings: Tensor
    unedited: Tensor
    several: Tensor


class _Batch(NamedTuple):
    inputs: _Inputs
    weights: Tensor
    counts: Tensor
    changed: Tensor  # Whether each token is a word that the editor changed.
    places: Tensor
    actions: Tensor
    action_evidence: Tensor


def _span_sums(values: Tensor) -> Tensor:
    """From a value for each token, their sum for each start and width."""
    sums = torch.cat([torch.zeros_like(values[:, :1]), values], 1).cumsum(1)
    return _at_ends(sums) - sums[:, :, None]


def _at_ends(values: Tensor) -> Tensor:
    """From a value for each gap between tokens, that at the end of each span."""
    last = values[:, -1:].expand(-1, WIDTHS - 1, *values.shape[2:])
    return torch.cat([values, last], 1).unfold(1, WIDTHS, 1).movedim(-1, 2)


class Tagger(System):
    can_focus = True
    runs_light = True

    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__(settings, backbones, learned)
        self.encoder = TokenEncoder(settings, backbones)
        self.splitters = [self.encoder.pieces]
        self.actions: list[str] = learned["actions"]
        self.memory = Memory(learned["counts"], self.actions)
        size, widths = self.encoder.size, torch.arange(WIDTHS).clamp(min=1)
        # A token speaks as the one before a span, its first, its last, the one after, or inside.
        self.roles = nn.Linear(size, 5 * (_SPAN_SIZE + 1))
        self.width_vectors = nn.Parameter(torch.zeros(WIDTHS, _SPAN_SIZE))
        self.span_head = nn.Linear(_SPAN_SIZE, 3)
        self.sentence_head = nn.Linear(size, 2)
        self.replacement_head = nn.Linear(size, self.encoder.embedding_size)
        self.deletion_head = nn.Linear(size, 2)
        for head in (self.span_head, self.sentence_head, self.replacement_head, self.deletion_head):
            nn.init.zeros_(head.weight)
            nn.init.zeros_(head.bias)
        # These start near the shares in the paper's corpus, which a short run would not reach.
        self.width_bias = nn.Parameter(-3 - 1.5 * widths.log() - 0.05 * widths)
        self.width_bias.data[0] = -4.5
        self.span_evidence_weights = nn.Parameter(
            torch.tensor([[0.6, 0.0, 0.0, 0.0]]).repeat(phrases.COUNTED_WIDTHS, 1)
        )
        self.action_evidence_weights = nn.Parameter(torch.tensor([0.9, 0.0, 0.0]))
        self.register_buffer(
            "action_vectors", spell_actions(self.encoder, self.actions, backbones.is_stored)
        )

    def speed_up(self) -> None:
        self.encoder.network = with_fastest_layers(self.encoder.network)

    @classmethod
    def learn(cls, settings: Settings, data: TrainingData) -> dict[str, Any]:
        examples = [(each, phrases.changes_of(each)) for each in data.pairs + data.wider]
        return {
            "actions": phrases.list_actions(c for _, changes in examples for c in changes),
            "counts": phrases.PhraseCounts(examples).without(None),
        }

    def stages(self, data: TrainingData) -> list[Stage]:
        settings = self.settings
        pairs, wider = (
            [(each, phrases.changes_of(each)) for each in part] for part in (data.pairs, data.wider)
        )
        # A pair is trained against counts that leave it out, as a new sentence will find them.
        counts = phrases.PhraseCounts(pairs + wider)
        memories = [Memory(counts.without(fold), self.actions) for fold in range(FOLDS)]
        pairs, wider = (
            [
                (each, changes)
                for each, changes in part
                if 0 < len(changes) <= _MOST_CHANGES
                and all(change.end - change.start < WIDTHS for change in changes)
            ]
            for part in (pairs, wider)
        )
        epochs = []
        for number, part in enumerate(spread(wider, settings.wider_epochs, settings.epochs)):
            biased = pairs + part
            neutral = sample(data.neutral, round(len(biased) * settings.neutral_share), number)
            epochs.append(biased + [(each, []) for each in neutral])
        return [
            Stage(
                "tagger",
                epochs,
                lambda item: self.length(item[0].source),
                partial(self._prepare, memories),
                self._loss,
                settings.learning_rate,
            )
        ]

    def _inputs(self, sentences: Sequence[Passage], memories: Sequence[Memory]) -> _Inputs:
        evidence = [
            phrases.span_evidence(memory, sentence.tokens)
            for sentence, memory in zip(sentences, memories, strict=True)
        ]
        is_word = padded([sentence.is_word for sentence in sentences])
        ends = torch.arange(is_word.shape[1] + 1)[:, None] + torch.arange(WIDTHS)
        inside = ends <= torch.tensor([len(s.tokens) for s in sentences])[:, None, None]
        return _Inputs(
            self.encoder.read(sentences),
            padded(evidence, dtype=torch.float),
            inside.to(DEVICE),
            _span_sums(is_word),
        )

    def _action_evidence(
        self, sentences: Sequence[Passage], memories: Sequence[Memory], places: Sequence[Place]
    ) -> Tensor:
        evidence = [
            memories[row].action_evidence(phrases.phrase(sentences[row].tokens, at, at + width))
            for row, at, width in places
        ]
        array = np.array(evidence, np.float32).reshape(len(places), len(self.actions), 3)
        return torch.from_numpy(array).to(DEVICE)

    def _prepare(self, folds: list[Memory], items: list[tuple[Example, list[Change]]]) -> _Batch:
        sentences = [example.source for example, _ in items]
        memories = [folds[example.origin % FOLDS] for example, _ in items]
        done = [(row, change) for row, (_, changes) in enumerate(items) for change in changes]
        places = [(row, start, end - start) for row, (start, end, _) in done]
        actions = [memories[row].index(phrases.action_of(change)) for row, change in done]
        weights = [example.weight / max(len(changes), 1) ** 0.5 for example, changes in items]
        changed = [
            [
                is_word and any(start <= index < end for start, end, _ in changes)
                for index, is_word in enumerate(example.source.is_word)
            ]
            for example, changes in items
        ]
        return _Batch(
            self._inputs(sentences, memories),
            torch.tensor(weights, device=DEVICE),
            torch.tensor([len(changes) for _, changes in items], device=DEVICE),
            padded(changed),
            torch.tensor(places, dtype=torch.long, device=DEVICE).view(-1, 3),
            torch.tensor(actions, dtype=torch.long, device=DEVICE),
            self._action_evidence(sentences, memories, places),
        )

    def _score(self, inputs: _Inputs) -> _Spans:
        states = self.encoder(inputs.tokens)
        with full_precision():
            # Past its last token, a sentence has a vector of zeros, however the batch is padded.
            states = nn.functional.pad(states, (0, 0, 0, 1))
            before, first, last, after, inner = self.roles(states).chunk(5, 2)
            widths = torch.arange(WIDTHS, device=states.device).clamp(min=1)[:, None]
            spans = (
                (before[:, :-1] + first[:, 1:])[:, :, None]
                + _at_ends(last[:, :-1] + after[:, 1:])
                + _span_sums(inner[:, 1:-1]) / widths
            )
            outputs = self.span_head((spans[..., 1:] + self.width_vectors).relu())
            evidence = (inputs.evidence * self.span_evidence_weights).sum(3)
            scores = spans[..., 0] + outputs[..., 0] + self.width_bias
            scores = scores + nn.functional.pad(evidence, (0, WIDTHS - evidence.shape[2]))
            scores = bounded(scores).masked_fill(~inputs.inside, _IMPOSSIBLE)
            whole = self.sentence_head(states[:, 0])
        return _Spans(states[:, 1:], scores, outputs[..., 1:], *whole.unbind(1))

    def _act(self, spans: _Spans, places: Tensor, evidence: Tensor) -> Tensor:
        """For each of these spans, the log probability of each action."""
        rows, starts, widths = places.unbind(1)
        with full_precision():
            sums = nn.functional.pad(spans.states, (0, 0, 1, 0)).cumsum(1)
            sizes = widths.clamp(min=1)
            vectors = (sums[rows, starts + sizes] - sums[rows, starts]) / sizes[:, None]
            special = self.deletion_head(vectors) + spans.leanings[rows, starts, widths]
            delete = special[:, :1].masked_fill(widths[:, None] == 0, _IMPOSSIBLE)
            replacements = self.replacement_head(vectors) @ self.action_vectors[2:].T
            logits = torch.cat([delete, special[:, 1:], replacements], 1)
            return (logits + evidence @ self.action_evidence_weights).log_softmax(1)

    def _loss(self, batch: _Batch) -> Tensor:
        spans = self._score(batch.inputs)
        rows, starts, widths = batch.places.unbind(1)
        zeros = torch.zeros_like(spans.unedited)
        right = zeros.index_add(0, rows, spans.scores[rows, starts, widths])
        path = right + (batch.counts > 1) * spans.several + (batch.counts == 0) * spans.unedited
        edited = sum_paths(spans.scores, spans.several).total.log().float().to(DEVICE)
        loss = torch.logaddexp(edited, spans.unedited) - path
        acted = self._act(spans, batch.places, batch.action_evidence)
        loss = loss.index_add(0, rows, -acted.gather(1, batch.actions[:, None])[:, 0])
        # A longer edit, too, shows which single word is likeliest to be at fault: one of its own.
        single = spans.scores.masked_fill(batch.inputs.words != 1, _IMPOSSIBLE)
        blamed = single.masked_fill(_span_sums(batch.changed) != 1, _IMPOSSIBLE)
        size = batch.changed.sum(1)
        missed = single.logsumexp((1, 2)) - blamed.logsumexp((1, 2))
        loss = loss + (size > 0) * missed * size.clamp(min=1) ** -_BLAME_DECAY
        return (loss * batch.weights).mean()

    def propose(self, sentences: Sequence[Passage], force: bool) -> list[Proposal]:
        """Changes are chosen as if each sentence were biased. `need` says whether it is."""
        memories = [self.memory] * len(sentences)
        inputs = self._inputs(sentences, memories)
        spans = self._score(inputs)
        verbatim = padded([[i in s.verbatim for i in range(len(s.tokens))] for s in sentences])
        scores = spans.scores.masked_fill(_span_sums(verbatim) > 0, _IMPOSSIBLE).cpu()
        several, words = spans.several.cpu(), inputs.words.cpu()
        paths = sum_paths(scores, several)
        odds = paths.total.log() - spans.unedited.cpu()
        for row, sentence in enumerate(sentences):
            if sentence.takes_one_change:
                chosen = [i in sentence.editable for i in range(verbatim.shape[1])]
                allowed = (words[row] == 1) & (_span_sums(torch.tensor([chosen]))[0] == 1)
                scores[row].masked_fill_(~allowed, _IMPOSSIBLE)
                several[row] = _IMPOSSIBLE
        if any(sentence.takes_one_change for sentence in sentences):
            paths = sum_paths(scores, several)
        chances = (paths.through / paths.total[:, None, None]).float()
        best = chances.flatten(1).topk(_SPANS_CONSIDERED)
        places = [
            (row, index // WIDTHS, index % WIDTHS)
            for row, (values, indexes) in enumerate(zip(*(p.tolist() for p in best), strict=True))
            for chance, index in zip(values, indexes, strict=True)
            if chance > values[0] / 100
        ]
        evidence = self._action_evidence(sentences, memories, places)
        acted = self._act(spans, torch.tensor(places, device=DEVICE).view(-1, 3), evidence).exp()
        top = acted[:, 2:].topk(min(_ACTIONS_CONSIDERED, acted.shape[1] - 2))
        candidates: list[list[Candidate]] = [[] for _ in sentences]
        for (row, start, width), deletion, shares, numbers in zip(
            places, acted[:, 0].tolist(), top.values.tolist(), top.indices.tolist(), strict=True
        ):
            texts = ["", *(self.actions[number + 2] for number in numbers)]
            chance = float(chances[row, start, width])
            candidates[row] += [
                Candidate(Change(start, start + width, text), chance * share)
                for text, share in zip(texts, [deletion, *shares], strict=True)
            ]
        blame = _blame(chances / words.clamp(min=1)).tolist()
        weight = self.settings.bleu_weight
        return [
            Proposal(
                choose_changes(s, candidates[row], chances[row].numpy(), weight, force),
                [share * word for share, word in zip(blame[row], s.is_word, strict=False)],
                float(odds[row].sigmoid()),
            )
            for row, s in enumerate(sentences)
        ]


def spread(items: list[Any], times: int, epochs: int) -> list[list[Any]]:
    """So many passes over the items in equal parts, so that a run's end does not forget them."""
    passes = sample(items, len(items), "wider") * times
    return [
        passes[n * len(passes) // epochs : (n + 1) * len(passes) // epochs] for n in range(epochs)
    ]


def _blame(shares: Tensor) -> Tensor:
    """For each token, the sum of `shares` over the spans that hold it."""
    reaching = shares.flip(2).cumsum(2).flip(2)
    length = shares.shape[1]
    return sum(
        nn.functional.pad(reaching[:, :, offset + 1], (offset, 0))[:, :length]
        for offset in range(WIDTHS - 1)
    )
