"""Parquet files in a work folder, written a row at a time in bounded memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from wnc import storage
from wnc.errors import WncError

_GROUP_BYTES = 8 << 20
AddRow = Callable[[Mapping[str, Any], int], None]


@contextmanager
def write_tables(
    location: str, schema: pa.Schema, **options: Any
) -> Iterator[Callable[[pa.Table], None]]:
    """Yields a function that adds a row group. `options` go to Parquet's writer."""
    options |= {"compression": "zstd", "use_dictionary": False, "write_statistics": False}
    with (
        storage.atomic_write(location) as file,
        pq.ParquetWriter(file, schema, **options) as writer,
    ):
        yield writer.write_table


@contextmanager
def write_rows(location: str, schema: pa.Schema, group_rows: int = 10_000) -> Iterator[AddRow]:
    """Yields a function that takes a row and the size of its bulky values."""
    rows: list[Mapping[str, Any]] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if rows:
            add_table(pa.Table.from_pylist(rows, schema))
        rows.clear()
        size = 0

    def add(row: Mapping[str, Any], bulk: int) -> None:
        nonlocal size
        rows.append(row)
        size += bulk
        if size >= _GROUP_BYTES or len(rows) >= group_rows:
            flush()

    with write_tables(location, schema) as add_table:
        yield add
        flush()


@contextmanager
def _opened(location: str) -> Iterator[pq.ParquetFile]:
    with storage.open_read(location) as file:
        try:
            yield pq.ParquetFile(file)
        except pa.ArrowInvalid as error:
            raise WncError(
                f"{location} is damaged ({error}): delete it, and build again"
            ) from error


def read_table(
    location: str, columns: Sequence[str] | None = None, groups: Sequence[int] | None = None
) -> pa.Table:
    """All the columns and row groups of a file, or only these."""
    with _opened(location) as stored:
        return stored.read(columns) if groups is None else stored.read_row_groups(groups, columns)


def group_sizes(location: str) -> list[int]:
    with _opened(location) as stored:
        metadata = stored.metadata
    return [metadata.row_group(group).num_rows for group in range(metadata.num_row_groups)]
