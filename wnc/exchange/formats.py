"""The formats of `wnc export`. Each is a function that writes batches of rows to a location."""

import json
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from wnc import storage
from wnc.machine import cores
from wnc.tables.writing import write_csv

_ROWS_AT_ONCE = 2_000
_MAX_THREADS = 8
_as_json = json.JSONEncoder(ensure_ascii=False).encode


def write_lines(
    location: str, batches: Iterable[pa.Table], lines_of: Callable[[pa.Table], Iterable[str]]
) -> None:
    with storage.atomic_write(location) as file:
        for rows in _small(batches):
            file.write("".join(f"{line}\n" for line in lines_of(rows)).encode())


def write_parquet(location: str, batches: Iterable[pa.Table], schema: pa.Schema) -> None:
    with (
        storage.atomic_write(location) as file,
        pq.ParquetWriter(file, schema, compression="zstd") as writer,
    ):
        for rows in batches:
            writer.write_table(rows)


def write_spreadsheet(location: str, batches: Iterable[pa.Table], schema: pa.Schema) -> None:
    rows = (row for batch in _small(batches) for row in batch.to_pylist())
    write_csv(location, schema.names, (map(_csv_cell, row.values()) for row in rows))


def write_json_lines(location: str, batches: Iterable[pa.Table]) -> None:
    """DuckDB spells the rows, a batch on each core."""
    import duckdb

    threads = min(cores(), _MAX_THREADS)
    waiting: deque[Future[list[pa.Buffer]]] = deque()
    with (
        storage.atomic_write(location) as file,
        duckdb.connect(config={"threads": 1}) as database,
        ThreadPoolExecutor(threads) as pool,
    ):
        for rows in batches:
            waiting.append(pool.submit(_json_lines, database.cursor(), rows))
            if len(waiting) > threads:
                file.writelines(waiting.popleft().result())
        for lines in waiting:
            file.writelines(lines.result())


def _json_lines(cursor: Any, rows: pa.Table) -> list[pa.Buffer]:
    columns = "*"
    if "timestamp" in rows.schema.names:
        # As `datetime.isoformat` spells it, whatever the machine's time zone.
        spelt = "strftime(epoch_ms(epoch_ms(timestamp)), '%Y-%m-%dT%H:%M:%S.%f+00:00')"
        columns = f"* replace (replace({spelt}, '.000000', '') as timestamp)"
    with cursor:
        cursor.register("batch", rows)
        # No column can have the name "subset ", so it names the whole row.
        query = f'select to_json("subset ") || chr(10) from (select {columns} from batch) "subset "'
        lines = pa.table(cursor.sql(query))[0].cast(pa.large_string())
    return [_characters(chunk) for chunk in lines.chunks if len(chunk)]


def _characters(texts: pa.LargeStringArray) -> pa.Buffer:
    """Arrow stores texts back to back, so joining them needs no copy."""
    _, offsets, characters = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64)
    return characters[bounds[texts.offset] : bounds[texts.offset + len(texts)]]


def _small(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    for batch in batches:
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            yield batch.slice(start, _ROWS_AT_ONCE)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, list):
        return _as_json(value)
    return value.isoformat() if isinstance(value, datetime) else value
