"""MODULAR and CONCURRENT: two encoders for one decoder, trained alike."""

import random
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wnc_models.acceleration import batches_of_like_length
from wnc_models.backbones import Backbones, Pieces, TokenEncoder, Tokens, read_tokens
from wnc_models.data import Example, TrainingData, sample
from wnc_models.device import DEVICE, full_precision, mask_of, mixed_precision, padded
from wnc_models.loop import Stage
from wnc_models.passage import Passage
from wnc_models.settings import Settings
from wnc_models.systems.base import Proposal, System, first_allowed, initialise_uniformly
from wnc_models.systems.decoder import Decoder, Encoded
from wnc_models.systems.detector import Detector, DetectorInputs

_SHUFFLE_DISTANCE = 3
_DROP_PROBABILITY = 0.25
_SPLIT_WORD = re.compile(r"(?<=\w) ([-']) (?=\w)")


def corrupt(sentence: Passage, rng: random.Random) -> Passage:
    """The paper's noise: each token moves at most three places, and a quarter are dropped."""
    places = [i + rng.random() * (_SHUFFLE_DISTANCE + 1) for i in range(len(sentence.tokens))]
    order = sorted(range(len(places)), key=places.__getitem__)
    kept = [index for index in order if rng.random() >= _DROP_PROBABILITY] or order
    return Passage(" ".join(sentence.tokens[index] for index in kept))


class Sources(NamedTuple):
    """What an encoder reads. `detected` has a frozen detector's probabilities, found earlier."""

    tokens: Tokens
    for_detector: DetectorInputs | None = None
    detected: Tensor | None = None
    focuses: Sequence[int | None] = ()


class Batch(NamedTuple):
    sources: Sources
    target: Tensor
    target_mask: Tensor
    new_word_weight: float


class Editor(System):
    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__(settings, backbones, learned)
        self.pieces = Pieces(backbones.tokenizer("encoder"))
        self.splitters = [self.pieces]
        words = learned.get("vocabulary", [])
        writable = sorted({piece for word in words for piece in self.pieces.framed(Passage(word))})
        self.decoder = Decoder(
            len(self.pieces.tokenizer),
            settings.hidden_size,
            settings.dropout,
            writable,
            settings.keeps_place,
        )

    @classmethod
    def learn(cls, settings: Settings, data: TrainingData) -> dict[str, Any]:
        added = Counter(
            token
            for pair in data.pairs + data.wider
            for edit in pair.edits
            for token in Passage(edit["replacement"]).tokens
        )
        # A full stop keeps the list from being empty, which would mean every piece.
        words = [".", *(word for word, _ in added.most_common(settings.vocabulary))]
        return {"vocabulary": words} if settings.vocabulary else {}

    def start_training(self) -> None:
        if self.settings.pretrained_embeddings:
            own = (part for part in self.modules() if isinstance(part, TokenEncoder))
            encoder = next(own, None) or TokenEncoder(self.settings, Backbones(self.settings))
            self.decoder.adopt(encoder.network.get_input_embeddings().weight.detach())

    def read(self, sentences: Sequence[Passage]) -> Sources:
        return Sources(read_tokens(self.pieces, sentences))

    def encode(self, sources: Sources) -> tuple[Encoded, Tensor | None]:
        """What the decoder attends to, and each token's probability if there is a detector."""
        raise NotImplementedError

    def stages(self, data: TrainingData) -> list[Stage]:
        settings = self.settings
        neutral = [
            [(number, pair) for pair in sample(data.neutral, limit, number)]
            for number in range(settings.denoising_epochs)
            for limit in [settings.denoising_limit or len(data.neutral)]
        ]
        editing = [data.wider] * settings.wider_epochs + [data.pairs] * settings.epochs
        return [
            Stage(
                "denoiser",
                neutral,
                lambda item: self.length(item[1].target),
                self._prepare_noise,
                self.loss,
                settings.learning_rate,
            ),
            self.stage("editor", editing, self.prepare, self.loss),
        ]

    def _batch(self, sources: Sources, pairs: Sequence[Example], new_word_weight: float) -> Batch:
        rows = [self.pieces.framed(pair.target) for pair in pairs]
        return Batch(sources, padded(rows), mask_of(rows), new_word_weight)

    def _prepare_noise(self, items: Sequence[tuple[int, Example]]) -> Batch:
        noisy = [
            corrupt(pair.target, random.Random(f"{self.settings.seed} {epoch} {pair.id}"))
            for epoch, pair in items
        ]
        sources = Sources(read_tokens(self.pieces, noisy))
        return self._batch(sources, [pair for _, pair in items], 1.0)

    def prepare(self, pairs: Sequence[Example]) -> Batch:
        sources = self.read([pair.source for pair in pairs])
        return self._batch(sources, pairs, self.settings.new_word_weight)

    def loss(self, batch: Batch) -> Tensor:
        source, _ = self.encode(batch.sources)
        surprise, repeats = self.decoder(source, batch.target)
        same = batch.target[:, 1:, None] == source.ids[:, None]
        weights = torch.where((same & source.mask[:, None]).any(2), 1.0, batch.new_word_weight)
        losses = weights * surprise + self.settings.coverage_weight * repeats
        return losses[batch.target_mask[:, 1:]].mean()

    def propose(self, sentences: Sequence[Passage], force: bool) -> list[Proposal]:
        source, detected = self.encode(self.read(sentences))
        tokenizer = self.pieces.tokenizer
        width = max(self.settings.beams, 1 + force)
        found = self.decoder.search(source, width, tokenizer.cls_token_id, tokenizer.sep_token_id)
        proposals = []
        for row, (sentence, beams) in enumerate(zip(sentences, found, strict=True)):
            options = [
                [
                    change._replace(text=_SPLIT_WORD.sub(r"\1", change.text))
                    for change in self.pieces.changes(sentence, beam)
                ]
                for beam in beams
            ]
            own = None if detected is None else detected[row, : len(sentence.tokens)].tolist()
            changes = first_allowed(sentence, options, force)
            proposals.append(Proposal(changes, own, max(own or [1.0])))
        return proposals


class Concurrent(Editor):
    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__(settings, backbones, learned)
        self.encoder = TokenEncoder(settings, backbones)
        self.to_states, self.to_hidden, self.to_cell = (
            nn.Linear(self.encoder.size, settings.hidden_size, bias=False) for _ in range(3)
        )
        initialise_uniformly(self)

    def encode(self, sources: Sources) -> tuple[Encoded, Tensor | None]:
        ids, mask = sources.tokens.ids, sources.tokens.mask
        states = self.encoder.by_piece(sources.tokens)
        mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        hidden, cell = self.to_hidden(mean), self.to_cell(mean)
        return Encoded(ids, mask, self.to_states(states), hidden, cell), None


class Modular(Editor):
    """With `join` at "none" there is no detector, and this is Table 4's base."""

    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__(settings, backbones, learned)
        size = settings.hidden_size
        self.lstm = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
        self.can_focus = settings.join == "embedding"
        if settings.join == "embedding":
            self.join_embedding = nn.Parameter(torch.empty(size))
        initialise_uniformly(self)
        self.detector = None
        self._detected: dict[Passage, list[float]] = {}
        if settings.join != "none":
            tagger = replace(settings, epochs=settings.detector_epochs)
            self.detector = Detector(tagger, backbones, learned)
        if self.detector and settings.join == "concatenation":
            # Starts as the identity, so that the pretrained editor is not thrown away.
            self.concatenation = nn.Parameter(torch.eye(size + self.detector.size, size))

    @classmethod
    def learn(cls, settings: Settings, data: TrainingData) -> dict[str, Any]:
        return Detector.learn(settings, data) | super().learn(settings, data)

    def stages(self, data: TrainingData) -> list[Stage]:
        denoiser, editor = super().stages(data)
        if self.detector is None:
            return [denoiser, editor]
        if self.settings.frozen_detector and self.can_focus:
            sentences = [pair.source for pair in data.pairs + data.wider]
            editor = replace(editor, begin=lambda: self._detect_once(sentences))
        return [
            *([] if self.settings.detector_of else self.detector.stages(data)),
            denoiser,
            editor,
        ]

    def _detect_once(self, sentences: list[Passage]) -> None:
        """A detector that no longer learns says the same in every epoch."""
        assert self.detector
        self.detector.eval()
        with torch.no_grad(), mixed_precision():
            for indexes in batches_of_like_length(list(map(self.length, sentences))):
                batch = [sentences[index] for index in indexes]
                self._detected.update(zip(batch, self.detector.detect(batch), strict=True))

    def read(self, sentences: Sequence[Passage]) -> Sources:
        sources = super().read(sentences)._replace(focuses=[s.focus for s in sentences])
        if all(sentence in self._detected for sentence in sentences):
            rows = [self._detected[sentence] for sentence in sentences]
            return sources._replace(detected=padded(rows, dtype=torch.float))
        return sources._replace(for_detector=self.detector and self.detector.read(sentences))

    def _read_both_ways(self, tokens: Tokens) -> Encoded:
        """Rows of one length are read together. A packed batch is far slower on a CPU."""
        inputs = self.decoder.dropout(self.decoder.embedding(tokens.ids))
        lengths, parts = tokens.mask.sum(1), []
        for length in lengths.unique().tolist():
            with full_precision():
                states, finals = self.lstm(inputs[lengths == length, :length])
            states = nn.functional.pad(states, (0, 0, 0, inputs.shape[1] - length))
            parts.append((states, *(torch.cat(list(final), 1) for final in finals)))
        order = lengths.argsort(stable=True).argsort()
        joined = (torch.cat(part)[order] for part in zip(*parts, strict=True))
        return Encoded(tokens.ids, tokens.mask, *joined)

    def encode(self, sources: Sources) -> tuple[Encoded, Tensor | None]:
        source, detected = self._read_both_ways(sources.tokens), sources.detected

        def by_piece(by_token: Tensor) -> Tensor:
            framed, owners = nn.functional.pad(by_token, (0, 0, 1, 0)), sources.tokens.owners
            return framed.gather(1, owners[..., None].expand(-1, -1, framed.shape[2]))

        if self.detector and sources.for_detector:
            with torch.set_grad_enabled(torch.is_grad_enabled() and self.can_focus):
                logits, vectors = self.detector(sources.for_detector)
            detected = logits.sigmoid()
            if self.settings.join == "concatenation":
                states = torch.cat([source.states, by_piece(vectors)], 2) @ self.concatenation
                return source._replace(states=states), detected
        if detected is None:
            return source, None
        gates = detected.clone()
        if self.settings.relative_gates:
            counts = sources.tokens.owners.amax(1, keepdim=True)
            squares = gates**2 * (torch.arange(gates.shape[1], device=DEVICE) < counts)
            gates = nn.functional.normalize(squares, p=1, dim=1)
        for row, focus in enumerate(sources.focuses):
            if focus is not None:
                gates[row] = torch.arange(gates.shape[1], device=DEVICE) == focus
        states = source.states + by_piece(gates[..., None]) * self.join_embedding
        return source._replace(states=states), detected
