"""The assemble stage: from aligned rows to the corpus folder, in bounded memory."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wnc.corpus.reader import Corpus
from wnc.corpus.schema import (
    BIASED_FULL,
    BIASED_MULTI,
    BIASED_WORD,
    NEUTRAL,
    SPLITS,
    WIKIPEDIA_SUBSETS,
)
from wnc.corpus.writer import CorpusWriter
from wnc.mining.mine import ALIGNED, FACTS, WIKIPEDIA_COLUMNS, Role
from wnc.mining.settings import Settings
from wnc.mining.verdicts import judge
from wnc.rows import read_table

_WINDOW_ROWS = 150_000
_FACT_COLUMNS = [*FACTS.names, "page_id", "rev_id", "timestamp"]
_SINGLE = (pc.field("role") == Role.PAIR) & (pc.field("sentences_changed") == 1)
_MEMBERS = {
    BIASED_FULL: _SINGLE,
    BIASED_WORD: _SINGLE & pc.field("single_word"),
    BIASED_MULTI: (pc.field("role") == Role.PAIR) & (pc.field("sentences_changed") > 1),
    NEUTRAL: pc.field("role") == Role.NEUTRAL,
}


def assemble(
    aligned: Sequence[str], out: str, settings: Settings, revisions_read: int, **details: Any
) -> Corpus:
    """Rows go out by page, then by time, whichever files they came in."""
    verdicts = judge(_facts(aligned), settings)
    with CorpusWriter(out, "build", dict.fromkeys(WIKIPEDIA_SUBSETS, WIKIPEDIA_COLUMNS)) as writer:
        for table in _in_order(aligned, verdicts.rows.sort_values("page_id", kind="stable")):
            writer.add_dropped(table.filter(pc.field("reason").is_valid()))
            for split in SPLITS:
                kept = table.filter(pc.field("reason").is_null() & (pc.field("split") == split))
                for subset, members in _MEMBERS.items():
                    writer.add(subset, split, kept.filter(members))
        return writer.commit(
            **details,
            settings=asdict(settings),
            length_ratio_limit=verdicts.length_ratio_limit,
            counts={"revisions_read": revisions_read, **verdicts.counts()},
        )


def _facts(aligned: Sequence[str]) -> pd.DataFrame:
    tables = [read_table(location, _FACT_COLUMNS) for location in aligned]
    table = pa.concat_tables([ALIGNED.empty_table().select(_FACT_COLUMNS), *tables])
    sizes = np.array([len(part) for part in tables], np.int64)
    # A null would turn a column of 64-bit keys into floats, which cannot hold them.
    for name in ("source_key", "target_key"):
        table = table.set_column(table.schema.get_field_index(name), name, table[name].fill_null(0))
    facts = table.drop_columns("single_word").to_pandas(strings_to_categorical=True)
    facts["file"] = np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    facts["row"] = np.arange(len(facts)) - np.repeat(sizes.cumsum() - sizes, sizes)
    return facts


def _in_order(aligned: Sequence[str], rows: pd.DataFrame) -> Iterator[pa.Table]:
    """Dumps are in page order too, so each file is read for about one window."""
    for start in range(0, len(rows), _WINDOW_ROWS):
        window = rows.iloc[start : start + _WINDOW_ROWS]
        by_file = window.groupby("file").indices
        positions = window.row.to_numpy()
        parts = [
            read_table(aligned[file]).take(positions[places]) for file, places in by_file.items()
        ]
        table = pa.concat_tables(parts).take(np.argsort(np.concatenate(list(by_file.values()))))
        del parts
        table = table.drop_columns("reason")
        for name in ("reason", "split"):
            table = table.append_column(name, pa.array(window[name]).cast(pa.string()))
        yield table
