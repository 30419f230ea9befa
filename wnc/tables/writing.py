"""The one CSV writer, which spreadsheets can trust."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

from wnc import storage

_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")


def write_csv(location: str, header: Sequence[str] | None, rows: Iterable[Iterable[Any]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with storage.atomic_write(location) as file:
        text = io.TextIOWrapper(file, encoding="utf-8", newline="")
        csv.writer(text).writerows(
            ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
            for row in chain([header] if header else [], rows)
        )
        text.detach()
