"""A system to and from its folder."""

from copy import deepcopy
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open

from wnc import __version__, storage
from wnc.errors import WncError
from wnc_models import folder as stored
from wnc_models.backbones import Backbones
from wnc_models.card_page import card_page
from wnc_models.device import DEVICE
from wnc_models.settings import ARCHITECTURES, Settings
from wnc_models.systems.base import System


def system_class(settings: Settings) -> type[System]:
    """Imported only now, as some systems need libraries that are slow to import."""
    module, name = ARCHITECTURES[settings.architecture].split(".")
    kind: type[System] = getattr(import_module(f"wnc_models.systems.{module}"), name)
    return kind


def _is_transformers_folder(settings: Settings, version: int) -> bool:
    return settings.architecture == "seq2seq" and version > 1


def load_system(folder: Path) -> tuple[System, dict[str, Any]]:
    """The system, ready to run, and what it counted in training."""
    card = stored.read_card(folder)
    settings, learned = (
        Settings(**card["settings"]),
        storage.read_json(str(folder / stored.LEARNED)),
    )
    kind = system_class(settings)
    if _is_transformers_folder(settings, card["format_version"]):
        if not (folder / "config.json").is_file():
            raise WncError(f"{folder} is incomplete: it has no config.json")
        backbones = Backbones(Settings("seq2seq", generator=str(folder)))
        return kind(settings, backbones, learned).to(DEVICE).eval(), learned
    system = kind(settings, Backbones(settings, folder, light=kind.runs_light), learned)
    try:
        _untie(system, folder / stored.WEIGHTS)
        safetensors.torch.load_model(system, folder / stored.WEIGHTS)
    except (SafetensorError, RuntimeError) as error:
        raise WncError(f"{folder / stored.WEIGHTS} is damaged: {str(error)[:200]}") from error
    system.to(DEVICE).eval().speed_up()
    return system, learned


def _untie(system: System, weights: Path) -> None:
    """Part the weights that are stored apart. transformers ties flan-t5's, though they differ."""
    with safe_open(weights, "pt") as file:
        names = set(file.keys())
    taken = set()
    for name, weight in list(system.named_parameters(remove_duplicate=False)):
        if name in names:
            if id(weight) in taken:
                owner, _, attribute = name.rpartition(".")
                setattr(system.get_submodule(owner), attribute, deepcopy(weight))
            taken.add(id(weight))


def save_model(
    folder: Path,
    system: System,
    backbones: Backbones,
    learned: dict[str, Any],
    seen: stored.Seen,
    details: dict[str, Any],
) -> None:
    """Writes a model in place of the one in `folder`, which stays if anything goes wrong."""
    with stored.replacing(folder) as new:
        # On a GPU an LSTM's weights share one block, which safetensors refuses.
        system.cpu()
        try:
            if _is_transformers_folder(system.settings, stored.FORMAT_VERSION):
                system.network.save_pretrained(new)
                backbones.tokenizer("generator").save_pretrained(new)
            else:
                backbones.save(new)
                safetensors.torch.save_model(system, str(new / stored.WEIGHTS))
        except Exception as error:  # safetensors and tokenizers each have their own kinds.
            raise WncError(f"cannot write the model into {folder}: {error}") from error
        storage.write_json(str(new / stored.LEARNED), learned)
        for weights in new.glob("*.safetensors"):
            # safetensors makes its files private, whatever the umask.
            weights.chmod((new / stored.LEARNED).stat().st_mode)
        seen.save(new)
        card = {"format_version": stored.FORMAT_VERSION, "wnc_version": __version__, **details}
        card["settings"] = asdict(system.settings)
        storage.write_bytes(str(new / stored.CARD_PAGE), card_page(card).encode())
        files = storage.list_files(str(new))
        checksums = {name: storage.checksum(str(new / name)) for name in files}
        storage.write_json(str(new / stored.CARD), card | {"files": files, "checksums": checksums})
