"""What the training loop, the scorer and `wnc neutralize` need of a system."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor, nn

from wnc_models.backbones import Backbones, Pieces
from wnc_models.data import Example, TrainingData
from wnc_models.loop import Stage, pretrained_parameters
from wnc_models.passage import Passage
from wnc_models.settings import Settings
from wnc_models.surface import Change

MAX_PIECES = 256


@dataclass(frozen=True)
class Proposal:
    """The best rewrite of a sentence that is taken to be biased.

    `need` is the probability that it is biased, and `probabilities` has one for each token.
    """

    changes: list[Change]
    probabilities: list[float] | None = None
    need: float = 1.0


class System(nn.Module):  # type: ignore[misc]
    """As it stands, this is the baseline that copies its source."""

    can_focus = False  # It can be told which word to rewrite.
    runs_light = False  # Once stored, its encoder runs without transformers where it can.

    def __init__(self, settings: Settings, backbones: Backbones, learned: dict[str, Any]) -> None:
        super().__init__()
        self.settings = settings
        self.splitters: list[Pieces] = []

    @classmethod
    def learn(cls, settings: Settings, data: TrainingData) -> dict[str, Any]:
        """What is counted rather than trained, as JSON values. The constructor gets it back."""
        return {}

    @property
    def can_change_one_word(self) -> bool:
        """Whether it keeps to one word when a sentence asks for that."""
        settings = self.settings
        return settings.architecture in ("copy", "detector", "pointer", "tagger") and (
            not settings.delete_all
        )

    def start_training(self) -> None:
        """Sets the weights that a new system takes from pretrained or borrowed ones."""

    def stages(self, data: TrainingData) -> list[Stage]:
        return []

    def stage(
        self,
        name: str,
        epochs: list[list[Example]],
        prepare: Callable[[list[Example]], Any],
        loss: Callable[[Any], Tensor],
    ) -> Stage:
        """A stage over examples, batched by the length of their sources."""
        rate = self.settings.learning_rate
        return Stage(name, epochs, lambda pair: self.length(pair.source), prepare, loss, rate)

    def speed_up(self) -> None:
        """Readies a stored system for inference, after which it cannot be trained or saved."""

    def needs(self, sentences: Sequence[Passage]) -> list[float]:
        """The `need` of each sentence's proposal, which some systems can find more cheaply."""
        return [proposal.need for proposal in self.propose(sentences, False)]

    def propose(self, sentences: Sequence[Passage], force: bool) -> list[Proposal]:
        """Each sentence `fits` and has an `editable` word. `force` rules out changing nothing."""
        return [Proposal([]) for _ in sentences]

    def length(self, sentence: Passage) -> int:
        lengths = (len(pieces.of(sentence)) for pieces in self.splitters)
        return max(lengths, default=len(sentence.tokens))

    def fits(self, sentence: Passage) -> bool:
        return self.length(sentence) <= MAX_PIECES


def is_allowed(sentence: Passage, changes: Sequence[Change], force: bool) -> bool:
    """Whether changes spare what is verbatim, and reach the word that the user named."""
    touched = {index for change in changes for index in range(change.start, change.end)}
    in_focus = sentence.focus is None or sentence.focus in touched
    intrudes = any(sentence.intrudes(change.start, change.end) for change in changes)
    return (
        in_focus
        and touched.isdisjoint(sentence.verbatim)
        and not intrudes
        and bool(changes or not force)
    )


def first_allowed(sentence: Passage, options: list[list[Change]], force: bool) -> list[Change]:
    return next((changes for changes in options if is_allowed(sentence, changes, force)), [])


def initialise_uniformly(module: nn.Module) -> None:
    """The paper's start for all that is not pretrained."""
    pretrained = pretrained_parameters(module)
    for parameter in module.parameters():
        if parameter not in pretrained:
            nn.init.uniform_(parameter, -0.1, 0.1)
