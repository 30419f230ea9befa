"""The one streaming reader of users' tables."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain, islice
from typing import IO, Any, NamedTuple

import pyarrow.parquet as pq

from wnc.errors import WncError
from wnc.tables.files import MAX_CELL_CHARACTERS, SURROGATE, format_of, lines_of, opened

_BAD_ROWS_SHOWN = 5
# For a CSV of one column: a spreadsheet that separates by ";" leaves its commas unquoted.
_NO_DELIMITER = "\x1f"
_HEADER_WITHIN_LINES = 20
_SAMPLE_CHARACTERS = 1 << 20
_TSV_CELL = re.compile(r'"((?:[^"]++|"")*+)"(?=[\t\r\n]|\Z)|([^\t\r\n]+)')

# For each role, the column names that may fill it, best first; `*` stands for anything.
Candidates = Mapping[str, Sequence[str]]


class BadRow(WncError):
    def __init__(self, where: str, problem: str) -> None:
        super().__init__(f"{where}: {problem}")


class MissingColumn(WncError):
    """No line of the file names the required columns."""


class Row(NamedTuple):
    """`values` has the text of each role that the table fills; `cells` has every column's,
    and `columns` says which of those each role came from.
    """

    location: str
    line: int
    values: dict[str, str]
    header: Sequence[str]
    cells: Sequence[str]
    columns: Mapping[str, int]

    @property
    def where(self) -> str:
        unit = "row" if format_of(self.location) == ".parquet" else "line"
        return f"{self.location}, {unit} {self.line}"


def bad_rows_error(problems: Sequence[str], advice: str = "") -> WncError:
    """One error that names the first few bad rows of a table, and counts the rest."""
    more = len(problems) - _BAD_ROWS_SHOWN
    rest = f"; and {more:,} more" if more > 0 else ""
    return WncError("; ".join(problems[:_BAD_ROWS_SHOWN]) + rest + advice)


def _stop(error: BadRow) -> None:
    raise error


def read_table(
    location: str,
    required: Candidates,
    optional: Candidates | None = None,
    on_bad_row: Callable[[BadRow], object] = _stop,
) -> Iterator[Row]:
    """The non-empty rows of a CSV, TSV, JSONL or Parquet file, perhaps compressed, as text.

    Names match whatever their case, spacing and punctuation. Null is "", and nested values are
    JSON. Where one role is required, each line of a plain text file fills it.
    """
    reader = _Reader(location, required, optional or {}, on_bad_row)
    with opened(location) as (file, suffix):
        yield from reader.parquet(file) if suffix == ".parquet" else reader.text(file, suffix)


def read_headerless(location: str, delimiter: str = "\t") -> Iterator[tuple[int, list[str]]]:
    """The line number and cells of each non-empty row."""
    with opened(location) as (file, _):
        head, lines = _peek(lines_of(location, file))
        quoting = _quoting("".join(head), delimiter)
        yield from _records(location, lines, 0, delimiter=delimiter, quoting=quoting)


def whole_number(where: str, name: str, text: str) -> int:
    digits = text.strip().removesuffix(".0")  # pandas writes a column with gaps as floats.
    if not digits.isdecimal() or len(digits) > 18:
        raise BadRow(where, f"the {name} '{text[:30]}' is not a whole number")
    return int(digits)


def _peek(lines: Iterator[str]) -> tuple[list[str], Iterator[str]]:
    """The first lines, and all the lines."""
    head, size = [], 0
    for line in lines:
        head.append(line)
        if (size := size + len(line)) > _SAMPLE_CHARACTERS:
            break
    return head, chain(head, lines)


def _quoting(sample: str, delimiter: str) -> Any:
    """Spreadsheets and pandas quote the cells of a TSV; most scripts leave quotes as text."""
    if delimiter != "\t" or re.match(r'\t?"[\w :.-]+"\t', sample):
        return csv.QUOTE_MINIMAL
    cells = _TSV_CELL.findall(sample)
    quotes_commas = not any("," in bare for _, bare in cells)
    needs_quotes = re.compile('["\t\r\n,]' if quotes_commas else '["\t\r\n]')
    votes = sum(
        1 if needs_quotes.search(quoted) else -1 for quoted, bare in cells if quoted or '"' in bare
    )
    return csv.QUOTE_MINIMAL if votes >= 0 else csv.QUOTE_NONE


def _records(
    location: str, lines: Iterable[str], skipped: int, **dialect: Any
) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(MAX_CELL_CHARACTERS)
    reader = csv.reader(lines, strict=True, **dialect)
    line = skipped + 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        # Where the next row begins is unknown, so this cannot be skipped as a bad row.
        raise WncError(f"{location}, line {line}: a quote is not closed right ({error})") from error


def _fold(name: str) -> str:
    return re.sub(r"[^\w*]|_", "", name.casefold())


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value != value:  # pandas writes a missing value as NaN.
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


@dataclass
class _Reader:
    location: str
    required: Candidates
    optional: Candidates
    on_bad_row: Callable[[BadRow], object]

    def find(self, header: Sequence[str]) -> dict[str, int]:
        """The column of each role. A column fills one role at most."""
        names = [_fold(name) for name in header]
        found: dict[str, int] = {}
        for role, candidates in chain(self.required.items(), self.optional.items()):
            matches = (
                index
                for pattern in map(_fold, candidates)
                for index, name in enumerate(names)
                if fnmatchcase(name, pattern) and index not in found.values()
            )
            if (index := next(matches, None)) is not None:
                found[role] = index
        return found

    def lacking(self, header: Sequence[str], found: Mapping[str, int]) -> str | None:
        for role, candidates in self.required.items():
            if role not in found:
                seen = ", ".join(name.strip()[:30] for name in header[:12])
                return f"no {role} column (named {' or '.join(candidates)}) among: {seen}"
        return None

    def row(
        self, line: int, header: Sequence[str], cells: Sequence[str], found: Mapping[str, int]
    ) -> Row:
        values = {role: cells[index] for role, index in found.items()}
        return Row(self.location, line, values, header, cells, found)

    def reject(self, line: int, problem: str) -> None:
        self.on_bad_row(BadRow(f"{self.location}, line {line}", problem))

    def parquet(self, file: IO[bytes]) -> Iterator[Row]:
        table = pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        header = table.schema_arrow.names
        found = self.find(header)
        if problem := self.lacking(header, found):
            raise MissingColumn(f"{self.location}: {problem}")
        rows = chain.from_iterable(
            zip(*(map(_as_text, column.to_pylist()) for column in batch.columns), strict=True)
            for batch in table.iter_batches(4096)
        )
        for number, cells in enumerate(rows, 1):
            if any(cells):
                yield self.row(number, header, cells, found)

    def text(self, file: IO[bytes], suffix: str) -> Iterator[Row]:
        head, lines = _peek(lines_of(self.location, file))
        first = next((line.strip() for line in head if line.strip()), None)
        if first is None:
            raise WncError(f"{self.location} is empty")
        declared = suffix in (".csv", ".tsv")
        if suffix in (".jsonl", ".ndjson", ".json") or (not declared and first.startswith('{"')):
            return self.json_lines(lines)
        one_role = not declared and len(self.required) == 1
        # A line of prose may look like a header, so there only a first line with tabs is one.
        delimiters = "\t" if one_role else ",;\t|" if suffix == ".csv" else "\t,;|"
        start, delimiter, header = self.header(head[: 1 if one_role else None], delimiters)
        problem = self.lacking(header, self.find(header))
        if one_role and (problem or len(header) == 1):
            return self.plain(lines)
        if problem:
            raise MissingColumn(f"{self.location}: {problem}")
        if len(header) == 1 and delimiter == ",":
            delimiter = _NO_DELIMITER
        records = _records(
            self.location,
            islice(lines, start + 1, None),
            start + 1,
            delimiter=delimiter,
            quoting=_quoting("".join(head[start:]), delimiter),
            skipinitialspace=len(header) > 1 and all(n.startswith(" ") for n in header[1:]),
        )
        return self.delimited(records, header, delimiter)

    def header(self, head: list[str], delimiters: str) -> tuple[int, str, list[str]]:
        """The first line, and the delimiter, that fill the most roles: titles may come before."""
        options = []
        for start, line in enumerate(head[:_HEADER_WITHIN_LINES]):
            for delimiter in delimiters:
                with suppress(csv.Error):
                    options.append(
                        (start, delimiter, next(csv.reader([line], delimiter=delimiter)))
                    )

        def merit(option: tuple[int, str, list[str]]) -> tuple[int, int, bool]:
            found = self.find(option[2])
            return len(found.keys() & self.required.keys()), len(found), len(option[2]) > 1

        return max(options, key=merit, default=(0, delimiters[0], []))

    def delimited(
        self, records: Iterator[tuple[int, list[str]]], header: list[str], delimiter: str
    ) -> Iterator[Row]:
        names = [name.strip() for name in header]
        found, width = self.find(names), len(names)
        for index in found.values():
            if names.count(names[index]) > 1:
                raise WncError(f"{self.location} has two columns named '{names[index]}'")
        # Editors trim the tabs at the end of a line, but not commas.
        needed = [found[r] for r in self.required] if delimiter == "\t" else range(width)
        least = 1 + max((index for index in needed if names[index]), default=0)
        for line, cells in records:
            if len(cells) != width:
                if len(cells) < least or any(map(str.strip, cells[width:])):
                    self.reject(line, f"{len(cells)} cells, where the header has {width}")
                    continue
                cells = (cells + [""] * width)[:width]
            if cells != header or width == 1:  # Joined files repeat their header.
                yield self.row(line, names, cells, found)

    def json_lines(self, lines: Iterator[str]) -> Iterator[Row]:
        find = lru_cache(maxsize=1024)(self.find)
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line, strict=False)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                self.reject(number, "not a JSON object; each line must hold a whole one")
                continue
            header = tuple(record)
            found = find(header)
            row = self.row(number, header, [_as_text(value) for value in record.values()], found)
            if problem := self.lacking(header, found):
                self.reject(number, problem)
            elif "\\u" in line and any(map(SURROGATE.search, row.values.values())):
                self.reject(number, "a \\u escape is half of a character")
            else:
                yield row

    def plain(self, lines: Iterator[str]) -> Iterator[Row]:
        header = list(self.required)
        for number, line in enumerate(lines, 1):
            if line.strip():
                yield self.row(number, header, [line.rstrip("\r\n")], {header[0]: 0})
