"""Files of predictions: what `wnc evaluate` writes, and anybody's outputs for it to score."""

import json
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from wnc import storage
from wnc.corpus.identity import sentence_key
from wnc.errors import WncError
from wnc.tables.reading import Row, read_table
from wnc_models.data import Example

KEYS = ("id", "source", "target", "prediction")
_NAMES = ("prediction", "output")


def read_predictions(
    location: str, pairs: Sequence[Example], wanted: Sequence[Example], column: str | None = None
) -> list[str]:
    """The prediction for each of `wanted`. A missing one is an error.

    Args:
        location: A table with `id` or `source`, in any order; or a line for each of `pairs`.
        pairs: All the rows of the split, in the corpus's order.
        wanted: Those of them that are scored.
        column: The column of the predictions, if it is not `prediction` or `output`.
    """
    names = {"prediction": [column] if column else _NAMES}
    rows = list(read_table(location, names, {"id": ["id"], "source": ["source"]}))
    if not any({"id", "source"} & row.values.keys() for row in rows):
        found = _by_position(location, rows, pairs)
    else:
        found = _by_key(rows, pairs, "id", str.strip)
        # A source may have come back in another case or spacing.
        for key in (str.strip, sentence_key):
            if any(pair.id not in found for pair in wanted):
                found = (
                    _by_key(rows, [p for p in pairs if p.id not in found], "source", key) | found
                )
    if missing := [pair for pair in wanted if pair.id not in found]:
        raise WncError(
            f"{location} has no prediction for {len(missing):,} of the {len(wanted):,} rows, "
            f"such as {missing[0].id} ('{missing[0].source.text[:60]}'). Every row must have one. "
            f"If `wnc evaluate` left out the rows that a model had seen, add --against that model"
        )
    return [found[pair.id] for pair in wanted]


def _by_position(location: str, rows: list[Row], pairs: Sequence[Example]) -> dict[str, str]:
    texts = [row.values["prediction"] for row in rows]
    if len(texts) == len(pairs):
        return {pair.id: text for pair, text in zip(pairs, texts, strict=True)}
    sources = dict.fromkeys(pair.source.text for pair in pairs)
    if len(texts) != len(sources):
        raise WncError(
            f"{location} has {len(texts):,} predictions for {len(pairs):,} rows. Give one a "
            "line, in the corpus's order, or a table with 'prediction', and 'id' or 'source'"
        )
    by_source = dict(zip(sources, texts, strict=True))
    return {pair.id: by_source[pair.source.text] for pair in pairs}


def _by_key(
    rows: list[Row], pairs: Sequence[Example], role: str, key: Callable[[str], object]
) -> dict[str, str]:
    given: dict[object, list[Row]] = defaultdict(list)
    for row in rows:
        if role in row.values:
            given[key(row.values[role])].append(row)
    asked: dict[object, list[Example]] = defaultdict(list)
    for pair in pairs:
        asked[key(pair.id if role == "id" else pair.source.text)].append(pair)
    found: dict[str, str] = {}
    for name in asked.keys() & given.keys():
        texts = [row.values["prediction"] for row in given[name]]
        if len(set(texts)) > 1:
            first, second = given[name][0], given[name][-1]
            raise WncError(f"{second.where}: this {role} has another prediction at {first.line}")
        found |= {pair.id: texts[0] for pair in asked[name]}
    return found


def check_predictions_file(path: Path) -> None:
    """Only an earlier file of predictions may be overwritten."""
    if not path.exists():
        return
    with path.open("rb") as file:
        first = file.readline(1 << 20)
    try:
        ours = not first or tuple(json.loads(first)) == KEYS
    except (ValueError, TypeError):
        ours = False
    if not ours or not path.is_file():
        raise WncError(f"{path} is in the way, and wnc did not write it")


def write_predictions(path: Path, predictions: list[dict[str, str]]) -> None:
    lines = (json.dumps(prediction) + "\n" for prediction in predictions)
    storage.write_bytes(str(path), "".join(lines).encode())
