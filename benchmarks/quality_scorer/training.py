"""Trains one network of the shape that wnc.quality.network runs."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, dropout, softplus

from wnc.quality.features import SIDE_FACTS, WORD_FACTS, Features
from wnc.quality.network import VECTOR_STEP

_WIDTH, _NEIGHBOUR_WIDTH, _DROPOUT = 64, 16, 0.25
_STEPS, _LABELLED_BATCH, _UNLABELLED_BATCH, _RATE = 3000, 192, 64, 4e-3
_UNDONE_IMPORTANCE = 0.2


class TrainableNetwork(nn.Module):
    """It has a second answer, which way round the change was made, that needs no labels."""

    def __init__(self, vectors: np.ndarray, features: Features) -> None:
        super().__init__()
        self.vectors = torch.tensor(vectors * VECTOR_STEP, dtype=torch.float32)
        self.features = features
        self.starts = np.cumsum(features.counts) - features.counts
        size = vectors.shape[1]
        shapes = {
            "word": (size, _WIDTH),
            "word_facts": (WORD_FACTS, _WIDTH),
            "neighbour": (size, _NEIGHBOUR_WIDTH),
            "before": (_NEIGHBOUR_WIDTH, _WIDTH),
            "after": (_NEIGHBOUR_WIDTH, _WIDTH),
            "pair": (5 * _WIDTH, _WIDTH),
            "pair_facts": (2 * SIDE_FACTS + 1, _WIDTH),
            "answer": (_WIDTH, 2),
        }
        self.layer = nn.ParameterDict(
            {name: torch.randn(shape) / (3 * max(shape)) ** 0.5 for name, shape in shapes.items()}
        )
        for name in "word", "pair", "answer":
            self.layer[f"{name}_bias"] = nn.Parameter(torch.zeros(1, shapes[name][1]))

    def forward(self, changes: np.ndarray) -> tuple[Tensor, Tensor]:
        """Both answers for the changes at these positions, and for the same changes undone."""
        old, new = self._side(2 * changes), self._side(2 * changes + 1)
        return self._judge(old, new), self._judge(new, old)

    def _side(self, sides: np.ndarray) -> tuple[Tensor, ...]:
        layer, counts = self.layer, self.features.counts[sides]
        rows = np.arange(counts.sum()) + np.repeat(
            self.starts[sides] - counts.cumsum() + counts, counts
        )
        owner = torch.tensor(np.repeat(np.arange(len(sides)), counts))
        own, before, after = self.vectors[torch.tensor(self.features.words[rows].T)]
        facts = torch.tensor(self.features.word_facts[rows]).float()
        hidden = torch.relu(
            self._thinned(own) @ layer["word"]
            + facts @ layer["word_facts"]
            + self._thinned(before @ layer["neighbour"]) @ layer["before"]
            + self._thinned(after @ layer["neighbour"]) @ layer["after"]
            + layer["word_bias"]
        )
        empty = torch.zeros(len(sides), _WIDTH)
        return (
            empty.index_add(0, owner, hidden) / torch.tensor(counts)[:, None],
            empty.scatter_reduce(0, owner[:, None].expand_as(hidden), hidden, "amax"),
            torch.zeros(len(sides), own.shape[1]).index_add(0, owner, own),
            torch.tensor(self.features.side_facts[sides]).float(),
        )

    def _judge(self, old: tuple[Tensor, ...], new: tuple[Tensor, ...]) -> Tensor:
        layer = self.layer
        pooled = torch.cat([*old[:2], *new[:2], abs(old[1] - new[1])], dim=1)
        facts = torch.cat([old[3], new[3], 2 * torch.cosine_similarity(old[2], new[2])[:, None]], 1)
        hidden = self._thinned(pooled) @ layer["pair"] + facts @ layer["pair_facts"]
        return torch.relu(hidden + layer["pair_bias"]) @ layer["answer"] + layer["answer_bias"]

    def _thinned(self, values: Tensor) -> Tensor:
        return dropout(values, _DROPOUT, self.training)


def train_network(
    vectors: np.ndarray,
    features: Features,
    good: np.ndarray,
    importance: np.ndarray,
    directed: np.ndarray,
    seed: int,
) -> dict[str, np.ndarray]:
    """The layers of a trained network.

    Labelled changes are drawn by their `importance`. The changes at the positions `directed`
    teach only their direction.
    """
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    network = TrainableNetwork(vectors, features)
    optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, _STEPS, pct_start=0.1)
    labelled = random.choice(len(good), (_STEPS, _LABELLED_BATCH), p=importance / importance.sum())
    for some, others in zip(
        labelled, random.choice(directed, (_STEPS, _UNLABELLED_BATCH)), strict=True
    ):
        done, undone = network(np.concatenate([some, others]))
        labels, count = torch.tensor(good[some]).float(), len(some)
        loss = (
            binary_cross_entropy_with_logits(done[:count, 0], labels)
            + _UNDONE_IMPORTANCE * (labels * softplus(undone[:count, 0])).mean()
            + (softplus(-done[count:, 1]) + softplus(undone[count:, 1])).mean() / 2
        )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    layers = {name: layer.detach().numpy() for name, layer in network.layer.items()}
    return layers | {name: layers[name][:, :1] for name in ("answer", "answer_bias")}
