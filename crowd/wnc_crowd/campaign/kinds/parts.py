"""What a kind of campaign is made from, and what it gives back."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from wnc.corpus.identity import row_id
from wnc.errors import UsageError
from wnc.scoring import PROTOCOL_TOKENIZER
from wnc.tables.reading import BadRow, Row
from wnc_crowd.campaign.tasks import MAX_CHARACTERS, clean


@dataclass(frozen=True)
class Request:
    """The input of `wnc crowd init`, and the options that choose from it."""

    inputs: Sequence[str]
    sample: int | None = None
    seed: int = 0
    subset: str | None = None
    split: str | None = None
    source: str | None = None
    corpus: str | None = None
    tokenizer: str = PROTOCOL_TOKENIZER

    @property
    def only_input(self) -> str:
        if len(self.inputs) != 1:
            raise UsageError("only --kind compare takes several inputs")
        return self.inputs[0]

    def draw[T](self, population: Sequence[T], default: int) -> list[T]:
        """In random order, so that a campaign that stops early still has a random sample."""
        size = min(self.sample or default, len(population))
        return random.Random(self.seed).sample(population, size)


@dataclass(frozen=True)
class Intake:
    """The content of the first task's items; `meta` is kept for the results."""

    items: list[dict[str, Any]]
    meta: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Table:
    """A section of the report, which is also printed."""

    title: str
    columns: list[str]
    rows: list[list[Any]]
    note: str = ""
    chart: str | None = None


@dataclass(frozen=True)
class Results:
    """`rows` have source, target, split, and any of `columns`. `figures` are for programs."""

    rows: list[dict[str, Any]]
    tables: list[Table]
    figures: dict[str, Any]
    columns: Sequence[str] = ()
    dropped: Sequence[dict[str, Any]] = ()
    stalls: Sequence[str] = ()


def exported_id(kind: str, row: Mapping[str, Any]) -> str:
    """An audited row keeps its id."""
    return str(row.get("id") or row_id(kind, row["source"], row["target"]))


def sentence(row: Row, role: str) -> str:
    text = clean(row.values.get(role, ""))
    if len(text) > MAX_CHARACTERS:
        raise BadRow(row.where, f"over {MAX_CHARACTERS:,} characters; a campaign takes sentences")
    return text


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole else None
