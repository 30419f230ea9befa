"""Every system is an architecture and a preset of these settings. docs/models.md explains them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from typing import Any

from wnc.assignments import split_assignments, typed_settings
from wnc.errors import UsageError

JUDGES = {
    "toxicity": "unitary/toxic-bert",
    "similarity": "sentence-transformers/all-MiniLM-L6-v2",
    "fluency": "distilbert/distilgpt2",
}
# The module of `wnc_models.systems` and the class that each architecture is.
ARCHITECTURES = {
    "copy": "base.System",
    "detector": "detector.Detector",
    "lstm": "editors.Modular",
    "concurrent": "editors.Concurrent",
    "tagger": "tagger.Tagger",
    "pointer": "pointer.Pointer",
    "seq2seq": "seq2seq.Seq2Seq",
    "reranker": "reranker.Reranker",
    "retriever": "baselines.DeleteRetrieve",
    "translator": "baselines.BackTranslation",
}


class Markup(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    WIKITEXT = "wikitext"


class Mode(StrEnum):
    CAUTIOUS = "cautious"  # Edit only the sentences that pass the model's threshold.
    BIASED = "biased"  # Every sentence is known to be biased: give the best guess.
    FORCE = "force"  # The best guess that is not the sentence itself.


@dataclass(frozen=True)
class Settings:
    """A stored model that lacks a setting gets the default, so a default must never change."""

    architecture: str
    encoder: str = ""
    generator: str = ""
    seed: int = 0
    limit: int = 0
    min_quality: float = 0.0

    epochs: int = 2
    wider_epochs: int = 0
    wider_max_words: int = 0
    batch_size: int = 32
    learning_rate: float = 5e-5
    head_learning_rate: float = 1e-3
    max_gradient_norm: float = 1.0
    dropout: float = 0.1
    frozen_layers: int = 0

    memory: bool = False
    neutral_share: float = 0.0
    leave_alone: float = 0.0
    passes: int = 1
    beams: int = 4

    features: bool = False
    bag_of_words: bool = False
    topics: bool = False
    probe_of: str = ""
    detector_of: str = ""
    frozen_detector: bool = False
    delete_all: bool = False

    hidden_size: int = 512
    vocabulary: int = 0
    pretrained_embeddings: bool = False
    relative_gates: bool = False
    keeps_place: bool = False
    join: str = "none"
    detector_epochs: int = 4
    denoising_epochs: int = 0
    denoising_limit: int = 0
    new_word_weight: float = 1.0
    coverage_weight: float = 1.0

    from_scratch: bool = False
    generator_learning_rate: float = 1e-4
    generator_weight: float = 0.5
    bleu_weight: float = 0.0


_PAPER = Settings(
    "detector",
    encoder="google-bert/bert-base-uncased",
    epochs=4,
    batch_size=16,
    head_learning_rate=5e-5,
    max_gradient_norm=3.0,
)
_DETECTOR = replace(_PAPER, features=True, topics=True)
_LOGISTIC = Settings("detector", epochs=6, batch_size=64, head_learning_rate=0.03)
_BASE = replace(_PAPER, architecture="lstm", epochs=7, dropout=0.2)
_BASE_LOSS = replace(_BASE, new_word_weight=1.3)
_BASE_PRETRAIN = replace(_BASE_LOSS, denoising_epochs=4)
_MODULAR = replace(_BASE_PRETRAIN, join="embedding", features=True, topics=True)
_POINTER = Settings(
    "pointer",
    encoder="FacebookAI/roberta-base",
    wider_epochs=1,
    dropout=0.0,
    memory=True,
    neutral_share=0.2,
    leave_alone=0.9,
)
_SEQ2SEQ = Settings("seq2seq", generator="facebook/bart-base", epochs=3, wider_epochs=2)

PRESETS = {
    "default": replace(
        _POINTER,
        architecture="tagger",
        wider_epochs=2,
        learning_rate=7e-5,
        frozen_layers=4,
        neutral_share=0.4,
        passes=3,
        bleu_weight=4.0,
    ),
    "best": replace(
        _POINTER,
        architecture="reranker",
        encoder="FacebookAI/roberta-large",
        generator="facebook/bart-base",
        epochs=3,
        learning_rate=2e-5,
        dropout=0.1,
        bleu_weight=4.0,
    ),
    "seq2seq": _SEQ2SEQ,
    "modular": _MODULAR,
    "concurrent": replace(_BASE_PRETRAIN, architecture="concurrent"),
    "base": _BASE,
    "base-loss": _BASE_LOSS,
    "base-pretrain": _BASE_PRETRAIN,
    "modular-concat": replace(_MODULAR, join="concatenation"),
    "detector": _DETECTOR,
    "detector-bert": _PAPER,
    "probe": replace(_PAPER, head_learning_rate=1e-3),
    "copy": Settings("copy"),
    "delete": _DETECTOR,
    "substitute": replace(_PAPER, architecture="pointer", head_learning_rate=1e-3),
    "transformer": replace(
        _SEQ2SEQ, from_scratch=True, epochs=20, wider_epochs=0, generator_learning_rate=3e-4
    ),
    "logistic-features": replace(_LOGISTIC, features=True),
    "logistic-words": replace(_LOGISTIC, bag_of_words=True),
    "logistic-both": replace(_LOGISTIC, features=True, bag_of_words=True),
    "delete-toxic": replace(_LOGISTIC, bag_of_words=True, delete_all=True),
    "delete-retrieve": Settings("retriever"),
    "back-translation": Settings("translator", generator="google/flan-t5-base", beams=1),
}
# What makes the paper's systems cheap enough for a CPU.
_SMALL_ENCODER: dict[str, Any] = {
    "encoder": "distilbert/distilbert-base-uncased",
    "frozen_layers": 3,
    "epochs": 2,
    "batch_size": 32,
    "learning_rate": 1.5e-4,
    "head_learning_rate": 1e-3,
    "dropout": 0.0,
}
_SMALL_EDITOR = _SMALL_ENCODER | {
    "hidden_size": 256,
    "vocabulary": 2000,
    "denoising_epochs": 1,
    "pretrained_embeddings": True,
    "keeps_place": True,
    "denoising_limit": 2000,
    "epochs": 5,
    "dropout": 0.2,
    "head_learning_rate": 2e-3,
}
_FOR_A_CPU = {
    "modular": _SMALL_EDITOR
    | {"detector_epochs": 2, "frozen_detector": True, "relative_gates": True},
    "concurrent": _SMALL_EDITOR | {"dropout": 0.0},
    "base-pretrain": _SMALL_EDITOR,
    "detector": _SMALL_ENCODER,
    "substitute": _SMALL_ENCODER,
}
PRESETS |= {f"{name}-cpu": replace(PRESETS[name], **own) for name, own in _FOR_A_CPU.items()}
_JOINS = ("none", "embedding", "concatenation")
_AT_LEAST = {"epochs": 1, "batch_size": 1, "beams": 1, "passes": 1, "hidden_size": 2}
_BELOW_ONE = ("dropout", "leave_alone", "generator_weight")


def choose_settings(system: str, assignments: Iterable[str] = ()) -> Settings:
    """The system's preset, changed by `NAME=VALUE` strings."""
    if system not in PRESETS:
        raise UsageError(f"there is no system '{system}'; the systems are {', '.join(PRESETS)}")
    kinds = {name: type(value) for name, value in asdict(PRESETS[system]).items()}
    del kinds["architecture"]
    changes = typed_settings(split_assignments(assignments), kinds)
    for name, value in changes.items():
        if kinds[name] in (int, float) and value < _AT_LEAST.get(name, 0):
            raise UsageError(f"{name} must be at least {_AT_LEAST.get(name, 0)}, not {value}")
        if name in _BELOW_ONE and value >= 1:
            raise UsageError(f"{name} must be below 1, not {value}")
    settings = replace(PRESETS[system], **changes)
    if settings.min_quality > 1:
        raise UsageError(f"min_quality must be from 0 to 1, not {settings.min_quality}")
    if settings.join not in _JOINS:
        raise UsageError(f"join must be one of {', '.join(_JOINS)}, not '{settings.join}'")
    if system == "probe" and not settings.probe_of:
        raise UsageError("probe needs a trained concurrent model: --set probe_of=MODEL")
    if settings.hidden_size % 2:
        raise UsageError("hidden_size must be even: each direction of the LSTM has half")
    return settings
