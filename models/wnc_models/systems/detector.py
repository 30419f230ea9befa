"""The paper's tagger (equations 1 and 2). Without an encoder it is a logistic regression.

As a neutralizer it deletes what it detects.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from statistics import mode
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from wnc_models.backbones import Backbones, TokenEncoder, Tokens
from wnc_models.data import Example, TrainingData, pack_or_english
from wnc_models.device import DEVICE, full_precision, mask_of, padded
from wnc_models.loop import Stage
from wnc_models.passage import Passage
from wnc_models.settings import Settings
from wnc_models.surface import Change, clean_deletions
from wnc_models.systems.base import Proposal, System, initialise_uniformly
from wnc_models.systems.features import token_features, with_tags

_FEATURE_SIZE = 512


def _feature_names(settings: Settings, sentence: Passage) -> list[list[str]]:
    names = token_features(sentence) if settings.features else [[] for _ in sentence.tokens]
    if settings.bag_of_words:
        names = [[*own, f"word={token}"] for own, token in zip(names, sentence.tokens, strict=True)]
    return names


class DetectorInputs(NamedTuple):
    features: Tensor
    tokens: Tokens | None


class Detector(System):
    can_focus = True

    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__(settings, backbones, learned)
        self._features = {name: i + 1 for i, name in enumerate(learned["features"])}
        self._reads_tags = any(name.startswith("pos=") for name in self._features)
        self._language = pack_or_english(learned.get("language", "en"))
        self.encoder, self.size = None, 1
        width = learned.get("feature_size", settings.hidden_size) if settings.encoder else 1
        self.feature_vectors = nn.EmbeddingBag(
            len(self._features) + 1, width, mode="sum", padding_idx=0
        )
        if settings.encoder:
            self.encoder = TokenEncoder(settings, backbones, learned["topics"])
            self.splitters, self.size = [self.encoder.pieces], self.encoder.size
            self.head = nn.Linear(self.encoder.size + width, 1, bias=False)
        initialise_uniformly(self)
        self.bias = nn.Parameter(torch.tensor(-3.0))  # About one word in twenty is edited.

    @classmethod
    def learn(cls, settings: Settings, data: TrainingData) -> dict[str, Any]:
        counts = Counter(
            name
            for pair in data.pairs
            for names in _feature_names(settings, pair.source)
            for name in names
        )
        topics = {pair.source.topic for pair in data.pairs if settings.topics}
        return {
            "features": [name for name, count in counts.items() if count > 1],
            "feature_size": _FEATURE_SIZE,
            "language": mode([pair.language for pair in data.pairs] or ["en"]),
            "topics": sorted(topic for topic in topics if topic),
        }

    def stages(self, data: TrainingData) -> list[Stage]:
        epochs = [data.pairs] * self.settings.epochs
        return [self.stage("detector", epochs, self._prepare, self._loss)]

    def read(self, sentences: Sequence[Passage]) -> DetectorInputs:
        longest = max(len(sentence.tokens) for sentence in sentences)
        bags = []
        for sentence in with_tags(sentences, self._language) if self._reads_tags else sentences:
            names = _feature_names(self.settings, sentence)
            bags += [[0, *(self._features.get(name, 0) for name in own)] for own in names]
            bags += [[0]] * (longest - len(names))
        widest = max(map(len, bags))
        ids = torch.tensor([bag + [0] * (widest - len(bag)) for bag in bags], device=DEVICE)
        tokens = self.encoder.read(sentences) if self.encoder else None
        return DetectorInputs(ids.view(len(sentences), longest, -1), tokens)

    def forward(self, inputs: DetectorInputs) -> tuple[Tensor, Tensor]:
        """For each token: its logit, and the vector that the logit was read from."""
        bags = inputs.features
        features = self.feature_vectors(bags.flatten(0, 1)).unflatten(0, bags.shape[:2])
        if self.encoder is None:
            return features[..., 0] + self.bias, features
        states = self.encoder(inputs.tokens)[:, 1:]
        with full_precision():
            return self.head(torch.cat([states, features.relu()], 2))[..., 0] + self.bias, states

    def _prepare(self, pairs: Sequence[Example]) -> tuple[DetectorInputs, Tensor, Tensor]:
        labels = [
            [i in pair.changed_words for i in range(len(pair.source.tokens))] for pair in pairs
        ]
        inputs = self.read([pair.source for pair in pairs])
        return inputs, mask_of(labels), padded(labels, dtype=torch.float)

    def _loss(self, batch: tuple[DetectorInputs, Tensor, Tensor]) -> Tensor:
        inputs, mask, wanted = batch
        logits, _ = self(inputs)
        return nn.functional.binary_cross_entropy_with_logits(logits[mask], wanted[mask])

    def detect(self, sentences: Sequence[Passage]) -> list[list[float]]:
        """For each token of each sentence, the probability that an editor would change it."""
        rows = self(self.read(sentences))[0].sigmoid().tolist()
        return [row[: len(sentence.tokens)] for sentence, row in zip(sentences, rows, strict=True)]

    def propose(self, sentences: Sequence[Passage], force: bool) -> list[Proposal]:
        return [
            Proposal(self._deletions(sentence, own, force), own, max(own))
            for sentence, own in zip(sentences, self.detect(sentences), strict=True)
        ]

    def _deletions(
        self, sentence: Passage, probabilities: list[float], force: bool
    ) -> list[Change]:
        if self.settings.delete_all and sentence.focus is None:
            likely = [i for i in sentence.editable if probabilities[i] > 0.5]
            runs = [
                [i for _, i in run] for _, run in groupby(enumerate(likely), lambda n: n[1] - n[0])
            ]
            if runs or not force:
                return [Change(run[0], run[-1] + 1, "") for run in runs]
        index = max(sentence.editable, key=probabilities.__getitem__)
        ways = clean_deletions(sentence, index)[:1]
        return [Change(index - left, index + 1 + right, "") for left, right in ways]
