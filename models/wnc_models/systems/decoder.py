"""The paper's attentional LSTM decoder, with copying and coverage (See et al. 2017)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from wnc_models.device import full_precision, in_mixed_precision

_IMPOSSIBLE = -1e9
_TINY = 1e-30
# What attention first adds for staying at a piece, for the next one, and for skipping some.
_STRIDE_SCORES = (0.0, 8.0, 4.0, 2.4, 1.6, 0.8)
_UNCOPIED = 1e-3


class Encoded(NamedTuple):
    """A batch of sources: piece ids, which of them are no padding, and what the encoder made."""

    ids: Tensor
    mask: Tensor
    states: Tensor
    hidden: Tensor
    cell: Tensor


class _State(NamedTuple):
    hidden: Tensor
    cell: Tensor
    output: Tensor
    coverage: Tensor
    attention: Tensor


class Decoder(nn.Module):  # type: ignore[misc]
    """Writes a sentence piece by piece.

    Args:
        vocabulary: How many pieces there are. It can copy any.
        size: The width of its vectors.
        dropout: The share of its inputs that training blanks out.
        writable: The pieces that it can generate, if not all.
        keeps_place: Attention also sees how far each piece is past the one that was last read.
    """

    def __init__(
        self,
        vocabulary: int,
        size: int,
        dropout: float,
        writable: Sequence[int] = (),
        keeps_place: bool = False,
    ) -> None:
        super().__init__()
        # The head's last output stands for every piece that is not writable.
        outputs = len(writable) + 1 if writable else vocabulary
        pieces = torch.tensor(writable) if writable else torch.arange(vocabulary)
        slots = torch.full((vocabulary,), outputs - 1).scatter(0, pieces, torch.arange(len(pieces)))
        self.register_buffer("writable", pieces, persistent=False)
        self.register_buffer("slots", slots, persistent=False)
        self.embedding = nn.Embedding(vocabulary, size)
        self.dropout = nn.Dropout(dropout)
        self.cell = nn.LSTMCell(2 * size, size)
        self.query = nn.Linear(size, size, bias=False)
        self.coverage_gain = nn.Parameter(torch.zeros(()))
        self.combine = nn.Linear(2 * size, size)
        self.vocabulary_head = nn.Linear(size, outputs)
        self.generation_gate = nn.Linear(4 * size, 1)
        self.strides = nn.Linear(size, len(_STRIDE_SCORES), bias=False) if keeps_place else None

    def adopt(self, embeddings: Tensor) -> None:
        """Takes the main components of pretrained embeddings as its own, which then stay fixed."""
        rows, size = self.embedding.weight.shape
        centred = embeddings[:rows] - embeddings[:rows].mean(0)
        axes = torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1)
        axes *= axes.sum(0).sign()  # A run may resume where the solver picks other signs.
        vectors = nn.functional.normalize(nn.functional.pad(centred @ axes, (0, size - len(axes))))
        self.embedding.requires_grad_(False).weight.copy_(vectors * size**0.5 / 2)
        self.vocabulary_head.weight.data[: len(self.writable)] = 2 * vectors[self.writable]

    def _start(self, source: Encoded) -> _State:
        coverage = torch.zeros_like(source.mask, dtype=torch.float)
        first = nn.functional.pad(coverage[:, 1:], (1, 0), value=1.0)
        return _State(source.hidden, source.cell, torch.zeros_like(source.hidden), coverage, first)

    def _stride_scores(self, hidden: Tensor, attention: Tensor, copied: Tensor) -> Tensor:
        """A score for each source piece, by how far it lies past the last step's `attention`.

        `copied` marks the pieces that equal the last one written, which settles where that was.
        """
        assert self.strides
        place, reach = attention.detach() * (copied + _UNCOPIED), len(_STRIDE_SCORES)
        place = nn.functional.pad(place / place.sum(1, keepdim=True), (reach - 1, 0))
        gains = self.strides(hidden) + place.new_tensor(_STRIDE_SCORES)
        return (place.unfold(1, reach, 1).flip(2) * gains[:, None]).sum(2)

    def _step(
        self, source: Encoded, state: _State, written: Tensor, previous: Tensor
    ) -> tuple[_State, Tensor]:
        """The next state, and the logit of generating rather than copying.

        `written` is the last piece, and `previous` its embedding.
        """
        inputs = self.dropout(torch.cat([previous, state.output], 1))
        with full_precision():
            hidden, cell = self.cell(inputs.float(), (state.hidden.float(), state.cell.float()))
        scores = (source.states @ self.query(hidden)[..., None])[..., 0].float()
        scores = scores + self.coverage_gain * state.coverage
        if self.strides:
            copied = source.ids == written[:, None]
            scores = scores + self._stride_scores(hidden, state.attention, copied)
        attention = scores.masked_fill(~source.mask, _IMPOSSIBLE).softmax(1)
        context = (attention[:, None] @ source.states)[:, 0]
        output = self.combine(torch.cat([hidden, context], 1)).tanh()
        gate = self.generation_gate(torch.cat([hidden, context, inputs], 1)).float()
        return _State(hidden, cell, output, state.coverage + attention, attention), gate

    def _mixture(self, outputs: Tensor, gate: Tensor) -> tuple[Tensor, Tensor]:
        """The log probability of generating each piece, and that of copying instead.

        Outside logarithms, a gate that has learned to copy would get no gradient to reopen it.
        """
        pieces = self.vocabulary_head(outputs).float().log_softmax(-1)
        return logsigmoid(gate) + pieces, logsigmoid(-gate)

    def forward(self, source: Encoded, target: Tensor) -> tuple[Tensor, Tensor]:
        """For each target piece after the first: its negative log likelihood and coverage loss."""
        state, steps = self._start(source), []
        source = source._replace(states=in_mixed_precision(source.states))
        # Embedded at once: the gradient of each look-up is as large as the whole table.
        for at, previous in enumerate(self.embedding(target[:, :-1]).unbind(1)):
            covered = state.coverage
            state, gate = self._step(source, state, target[:, at], previous)
            repeated = torch.minimum(state.attention, covered).sum(1)
            steps.append((state.output, state.attention, gate, repeated))
        outputs, attentions, gates, repeats = (
            torch.stack(part, 1) for part in zip(*steps, strict=True)
        )
        generated, copying = self._mixture(outputs, gates)
        wanted = target[:, 1:, None]
        same = source.ids[:, None] == wanted
        copied = (attentions * same).sum(2, keepdim=True)
        slots = self.slots[wanted]
        only_copied = (slots == len(self.writable)) & same.any(2, keepdim=True)
        written = generated.gather(2, slots).masked_fill(only_copied, _IMPOSSIBLE)
        likelihood = torch.logaddexp(written, copying + (copied + _TINY).log())
        return -likelihood[..., 0], repeats

    def search(self, source: Encoded, beams: int, first: int, last: int) -> list[list[list[int]]]:
        """For each source, the pieces between `first` and `last` of each beam, best first."""
        count = len(source.ids)
        limits = (source.mask.sum(1) * 3 // 2 + 8).repeat_interleave(beams)
        source = Encoded(*(part.repeat_interleave(beams, 0) for part in source))
        state = self._start(source)
        pieces = source.ids.new_full((count * beams, 1), first)
        scores = source.ids.new_full((count, beams), _IMPOSSIBLE, dtype=torch.float)
        scores[:, 0] = 0
        offsets = torch.arange(count, device=pieces.device)[:, None] * beams
        # A beam chooses among the writable pieces, then among those that it can only copy.
        choices = torch.cat([self.writable.expand(len(source.ids), -1), source.ids], 1)
        first_place = (source.ids[:, :, None] == source.ids[:, None]).byte().argmax(2)
        slots, listed = self.slots[source.ids], len(self.writable)
        places, end = torch.where(slots < listed, slots, listed + first_place), self.slots[last]
        while not (ended := pieces[:, -1] == last).all():
            state, gate = self._step(source, state, pieces[:, -1], self.embedding(pieces[:, -1]))
            generated, copying = self._mixture(state.output, gate)
            chances = nn.functional.pad(generated[:, :listed].exp(), (0, source.ids.shape[1]))
            gains = (chances.scatter_add(1, places, copying.exp() * state.attention) + _TINY).log()
            end_gain = gains[:, end].masked_fill(ended, 0)
            gains[ended | (pieces.shape[1] >= limits)] = -torch.inf
            gains[:, end] = end_gain
            scores, best = (scores.view(-1, 1) + gains).view(count, -1).topk(beams)
            parents = (offsets + best // gains.shape[1]).view(-1)
            chosen = choices.gather(1, (best % gains.shape[1]).view(-1, 1))
            pieces = torch.cat([pieces[parents], chosen], 1)
            state = _State(*(part[parents] for part in state))
        rows = pieces.view(count, beams, -1).tolist()
        return [[beam[1 : beam.index(last)] for beam in row] for row in rows]
