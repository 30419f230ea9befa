"""A model's folder: safetensors and JSON, which load with no network and run no code.

`model.json`, the card, describes the model and lists its files. Nothing here needs torch.
"""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from wnc import storage
from wnc.corpus.identity import sentence_key
from wnc.errors import WncError, first_line
from wnc_models.data import Example
from wnc_models.settings import ARCHITECTURES, Settings

FORMAT_VERSION = 2
CARD = "model.json"
CARD_PAGE = "README.md"
WEIGHTS = "weights.safetensors"
LEARNED = "learned.json"
_SEEN = "seen.safetensors"
# While there is no card, this tells the files of the old and the new model from the user's.
_SWAPPED = "work/swapped.json"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


@dataclass
class Seen:
    """The sentence keys and revision ids of the training rows."""

    sentences: set[int] = field(default_factory=set)
    revisions: set[int] = field(default_factory=set)

    def add(self, pair: Example) -> None:
        self.sentences.update((pair.origin, sentence_key(pair.target.text)))
        self.revisions.update([] if pair.rev_id is None else [pair.rev_id])

    def __contains__(self, pair: Example) -> bool:
        keys = (pair.origin, sentence_key(pair.target.text))
        return pair.rev_id in self.revisions or not self.sentences.isdisjoint(keys)

    def save(self, folder: Path) -> None:
        import safetensors.numpy

        arrays = {name: np.array(sorted(keys), np.int64) for name, keys in vars(self).items()}
        storage.write_bytes(str(folder / _SEEN), safetensors.numpy.save(arrays))


def load_seen(folder: Path) -> Seen:
    import safetensors.numpy

    try:
        arrays = safetensors.numpy.load_file(folder / _SEEN)
    except safetensors.SafetensorError as error:
        raise WncError(f"{folder / _SEEN} is damaged: {error}") from error
    return Seen(**{name: set(array.tolist()) for name, array in arrays.items()})


def find_folder(name: str | os.PathLike[str]) -> Path:
    """The folder itself, or a downloaded copy of the model of that name on the Hugging Face Hub."""
    if Path(name).exists() or not (isinstance(name, str) and _HUB_NAME.fullmatch(name)):
        return Path(name)
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(name, allow_patterns=["*.json", "*.safetensors", "*.txt"]))
    except Exception as error:  # The Hub and its HTTP client each have their own kinds.
        raise WncError(
            f"there is no folder {name}, and the Hugging Face Hub gave no such model "
            f"({first_line(error)})"
        ) from error


def read_card(folder: Path) -> dict[str, Any]:
    if not (folder / CARD).is_file():
        raise WncError(f"{folder} holds no finished model: it has no {CARD}")
    card = storage.read_json(str(folder / CARD))
    version = card.get("format_version") if isinstance(card, dict) else None
    if not isinstance(version, int) or not {"system", "settings", "threshold"} <= set(card):
        raise WncError(f"{folder / CARD} does not describe a wnc model")
    known = {field.name for field in fields(Settings)}
    settings = card["settings"]
    if (
        version > FORMAT_VERSION
        or set(settings) - known
        or settings["architecture"] not in ARCHITECTURES
    ):
        raise WncError(f"{folder} was written by a later wnc; upgrade wnc to load it")
    return {"languages": ["en"], **card}


def _own_files(folder: Path) -> list[str]:
    lists = [read_card(folder)["files"]] if (folder / CARD).exists() else []
    lists += [storage.read_json(str(folder / _SWAPPED))] if (folder / _SWAPPED).exists() else []
    return [
        name
        for listed in lists
        for name in listed
        if ".." not in Path(name).parts and not Path(name).is_absolute()
    ]


def refuse_to_overwrite(folder: Path, names: list[str]) -> None:
    """A user's own file beside a model is never replaced by the next model's."""
    for name in set(names) - {CARD, *_own_files(folder)}:
        if (folder / name).exists():
            raise WncError(f"{folder / name} is in the way, and wnc did not write it")


@contextmanager
def replacing(folder: Path) -> Iterator[Path]:
    """An empty folder to write a model into. Only a whole one takes the place of the old.

    From then on files are only renamed, which a full disk does not stop.
    """
    staging = folder / "work" / "model"
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir(parents=True)
    try:
        yield staging
        names = storage.list_files(str(staging))
        refuse_to_overwrite(folder, names)
        for name in names:
            (folder / name).parent.mkdir(exist_ok=True)
        storage.write_json(str(folder / _SWAPPED), [*names, *_own_files(folder)])
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    # The card goes first and comes last, so that a mix of two models never loads.
    for name in [CARD, *_own_files(folder)]:
        (folder / name).unlink(missing_ok=True)
    for name in sorted(names, key=lambda name: name == CARD):
        (staging / name).replace(folder / name)
    shutil.rmtree(staging)
    (folder / _SWAPPED).unlink()
    for role in ("encoder", "generator"):
        storage.remove_empty_folders(str(folder / role))
