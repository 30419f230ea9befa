"""The align stage: from harvested edits to rows, each kept or with its reason."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any

import pyarrow as pa

from wnc.corpus.edits import find_edits, is_single_word, words
from wnc.corpus.identity import row_id, sentence_key
from wnc.corpus.schema import schema_of
from wnc.history.edit import Edit
from wnc.history.elements import host_of
from wnc.mining import filters
from wnc.mining.pairs import Pair, find_pairs
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.settings import Settings
from wnc.mining.tagging import tag

# Raise it when the same edits and settings would give other rows.
ALIGN_VERSION = 1
WIKIPEDIA_COLUMNS = (
    "rev_id", "parent_id", "page_id", "title", "timestamp", "url", "context_before",
    "context_after", "alignment_score", "sentences_changed", "tokens", "pos", "deps",
)  # fmt: skip
# What assemble decides by, so that it need not hold any text.
FACTS = pa.schema(
    [
        ("host", pa.string()),
        ("role", pa.string()),
        ("reason", pa.string()),
        ("source_key", pa.int64()),
        ("target_key", pa.int64()),
        ("length_ratio", pa.float64()),
        ("single_word", pa.bool_()),
    ]
)
ALIGNED = pa.schema([*schema_of(WIKIPEDIA_COLUMNS), *FACTS])
Row = dict[str, Any]


class Role(StrEnum):
    REVISION = "revision"  # Stands for a revision that gave no pair.
    PAIR = "pair"
    NEUTRAL = "neutral"


def mine(edits: Iterable[Edit], settings: Settings) -> list[Row]:
    """Every edit gives at least one row."""
    rows = [row for edit in edits for row in _rows_of(edit, settings)]
    kept = [row for row in rows if not row["reason"]]
    for row, tags in zip(kept, tag(row["source"] for row in kept), strict=True):
        rules = filters.TAG_RULES if row["role"] == Role.PAIR else [filters.verbless]
        row["reason"] = filters.first_reason(rules, tags, settings)
        row |= tags
    return [row for row in rows if row["role"] != Role.NEUTRAL or not row["reason"]]


def _rows_of(edit: Edit, settings: Settings) -> Iterator[Row]:
    revision = {
        "host": host_of(edit.site),
        "rev_id": edit.rev_id,
        "parent_id": edit.parent_id,
        "page_id": edit.page_id,
        "title": edit.title,
        "timestamp": edit.timestamp,
        "url": edit.url,
    }
    try:
        pairs = candidate_pairs(edit, settings)
    except Dropped as dropped:
        yield revision | {"role": Role.REVISION, "reason": dropped.reason}
        return
    for pair in pairs:
        reason = filters.first_reason(filters.PAIR_RULES, pair, settings)
        yield revision | _pair_row(revision, pair, reason, settings)
        for offset in () if reason else (-1, 1):
            neighbour = pair.neighbour(offset)
            if neighbour and neighbour.unchanged and not filters.flaw(neighbour.sentence, settings):
                text = neighbour.sentence.text
                yield {
                    **revision,
                    **_sentences(revision, text, text),
                    **_context(pair, offset, settings),
                    "role": Role.NEUTRAL,
                    "reason": None,
                    "alignment_score": 100.0,
                    "sentences_changed": pair.sentences_changed,
                }


def candidate_pairs(edit: Edit, settings: Settings) -> list[Pair]:
    if reason := filters.first_reason(filters.EDIT_RULES, edit, settings):
        raise Dropped(reason)
    before, after = edit.texts
    return find_pairs(before, after, settings)


def _pair_row(revision: Row, pair: Pair, reason: Reason | None, settings: Settings) -> Row:
    source, target = pair.source.text, pair.target.text
    if reason:
        return {"role": Role.PAIR, "reason": reason, "source": source, "target": target}
    shorter, longer = sorted(max(1, len(words(text))) for text in (source, target))
    return {
        **_sentences(revision, source, target),
        **_context(pair, 0, settings),
        "role": Role.PAIR,
        "reason": None,
        "alignment_score": pair.score,
        "sentences_changed": pair.sentences_changed,
        "length_ratio": longer / shorter,
        "single_word": is_single_word(source, target),
    }


def _sentences(revision: Row, source: str, target: str) -> Row:
    return {
        "id": row_id(revision["host"], revision["page_id"], revision["rev_id"], source, target),
        "source": source,
        "target": target,
        "edits": find_edits(source, target),
        "source_key": sentence_key(source),
        "target_key": sentence_key(target),
    }


def _context(pair: Pair, offset: int, settings: Settings) -> Row:
    def text(at: int) -> str | None:
        neighbour = pair.neighbour(at)
        return (
            neighbour.sentence.text
            if neighbour and not filters.flaw(neighbour.sentence, settings)
            else None
        )

    return {"context_before": text(offset - 1), "context_after": text(offset + 1)}
