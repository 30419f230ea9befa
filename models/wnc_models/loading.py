"""The one way to load a network or its tokenizer, from the Hugging Face Hub or a folder."""

from pathlib import Path
from typing import Any

import transformers

from wnc.errors import WncError, first_line

_MODEL_SUFFIXES = (".safetensors", ".bin", ".json", ".txt", ".model")


def load(loader: Any, name: str, option: str, **settings: Any) -> Any:
    """`loader.from_pretrained`, failing with a message that names the command's `option`."""
    advice = f"give {option} a transformers folder, or the name of a model on the Hugging Face Hub"
    is_path = Path(name).exists() or name.startswith((".", "/", "~"))
    if is_path and not any(Path(_expanded(name)).glob("*config.json")):
        raise WncError(f"there is no model at {name} (no config.json): {advice}")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return loader.from_pretrained(_expanded(name), trust_remote_code=False, **settings)
    except Exception as error:  # The Hub, safetensors and tokenizers each have their own kinds.
        raise WncError(f"cannot load the model {name} ({first_line(error)}): {advice}") from error


def _expanded(name: str) -> str:
    """No shell expands the "~" of `--set encoder=~/model`."""
    return str(Path(name).expanduser()) if name.startswith("~/") else name


def load_tokenizer(name: str, option: str) -> Any:
    """The tokenizer of a model. `option` is where the user can name another."""
    tokenizer = load(transformers.AutoTokenizer, name, option)
    # Without its files a tokenizer still loads, and turns every word into nothing.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise WncError(f"{name} has no tokenizer: save the model's tokenizer into that folder")
    return tokenizer


def version_of(name: str) -> list[tuple[str, int, int]]:
    """Changes whenever the model behind a name or in a folder does."""
    folder = Path(
        transformers.utils.cached_file(_expanded(name), "config.json", local_files_only=True)
    ).parent
    files = sorted(file.resolve() for file in folder.iterdir() if file.suffix in _MODEL_SUFFIXES)
    return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]


def token_limit(config: Any, tokenizer: Any) -> int:
    """The most word pieces that a network can read at once."""
    # RoBERTa keeps two of its positions for itself, and a tokenizer need not state any limit.
    positions = getattr(config, "max_position_embeddings", 514) - 2
    return int(min(tokenizer.model_max_length, positions))
