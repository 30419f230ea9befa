"""The protocol of Pryzant et al. (2020): texts are compared as lower-cased BERT word pieces."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from wnc.errors import WncError, first_line, needs_extra
from wnc.scoring import PROTOCOL_TOKENIZER
from wnc.scoring.bleu import bleu, bleu_counts
from wnc.scoring.intervals import Measure, mean_of

_FILE = "tokenizer.json"


class NoTokenizerError(WncError):
    """The protocol's word pieces cannot be had, as on a machine without a network."""


class WordPieces:
    """Splits a text into the pieces that are compared.

    Args:
        name: A model on the Hugging Face Hub, or a folder with a `tokenizer.json`, or that file.
    """

    def __init__(self, name: str = PROTOCOL_TOKENIZER) -> None:
        with needs_extra("hub"):
            from tokenizers import Tokenizer

        try:
            self._tokenizer = Tokenizer.from_file(_find(name))
        except Exception as error:  # The Hub and tokenizers each have their own kinds.
            raise NoTokenizerError(
                f"cannot load the tokenizer {name} ({first_line(error)}): without a network, "
                f"give --tokenizer a folder that holds its {_FILE}"
            ) from error
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()

    def __call__(self, text: str) -> list[str]:
        return list(self._tokenizer.encode(text.lower(), add_special_tokens=False).tokens)


def _find(name: str) -> str:
    if Path(name).exists() or name.startswith((".", "/", "~")):
        path = Path(name).expanduser()
        return str(path if path.is_file() else path / _FILE)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(name, _FILE)
    return cached if isinstance(cached, str) else str(hf_hub_download(name, _FILE))


@dataclass(frozen=True)
class Scores:
    """`measures` has "exact_match" and "bleu". `outcomes` counts the outputs of each kind."""

    measures: dict[str, Measure]
    outcomes: dict[str, int]


def score_outputs(
    sources: Sequence[str],
    outputs: Sequence[str],
    references: Sequence[Sequence[str]],
    pieces: WordPieces,
) -> Scores:
    """Scores a system's output for each source against that source's one or more references."""
    outcomes = Counter(dict.fromkeys(("exact", "unchanged", "wrongly_changed"), 0))
    matches, counts = [], []
    for source, text, targets in zip(sources, outputs, references, strict=True):
        output, right = pieces(text), list(map(pieces, targets))
        matches.append(output in right)
        counts.append(bleu_counts(output, right))
        changed = output != pieces(source)
        outcomes["exact" if matches[-1] else "wrongly_changed" if changed else "unchanged"] += 1
    measures = {"exact_match": mean_of(matches), "bleu": Measure(np.array(counts, float), bleu)}
    return Scores(measures, dict(outcomes))
