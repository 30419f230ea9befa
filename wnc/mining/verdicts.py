"""The rules that need the whole corpus. They see a few numbers for each row, and no text."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wnc.corpus.identity import split_of
from wnc.mining.mine import Role
from wnc.mining.reasons import Reason
from wnc.mining.settings import Settings

REVISION = ["host", "page_id", "rev_id"]
# Where sources overlap, the copy of a revision that knows most about it counts.
_KNOWS_MORE = [Reason.REVERT, Reason.REVERTED, Reason.TEXT_HIDDEN]
_KNOWS_LESS = [
    Reason.NO_PARENT,
    Reason.PARENT_UNAVAILABLE,
    Reason.TEXT_LOST,
    Reason.TEXT_UNAVAILABLE,
]


@dataclass(frozen=True)
class Verdicts:
    # The rows to write, oldest first, each with a `split` and a `reason` that is null if kept.
    rows: pd.DataFrame
    length_ratio_limit: float | None

    def counts(self) -> dict[str, Any]:
        """A revision is kept if any of its pairs is, and else takes its first pair's reason."""
        judged = self.rows[self.rows.role != Role.NEUTRAL]
        pairs = judged[judged.role == Role.PAIR]
        kept_first = pd.concat([judged[judged.reason.isna()], judged[judged.reason.notna()]])
        revisions = kept_first.drop_duplicates(REVISION)

        def by_reason(rows: pd.DataFrame) -> dict[str, int]:
            counts = rows.reason.value_counts()
            return {reason.value: int(counts[reason]) for reason in Reason if counts[reason]}

        return {
            "revisions_tagged": len(revisions),
            "revisions_kept": int(revisions.reason.isna().sum()),
            "revisions_dropped": by_reason(revisions),
            "pairs_kept": int(pairs.reason.isna().sum()),
            "pairs_dropped": by_reason(pairs),
        }


def judge(facts: pd.DataFrame, settings: Settings) -> Verdicts:
    """`facts` has the columns of `mine.FACTS`, and `file` and `row` to say where a row is."""
    facts["reason"] = facts.reason.astype("category").cat.set_categories([r.value for r in Reason])
    rows = _best_copies(facts).sort_values(
        ["timestamp", "rev_id", "file", "row"], ignore_index=True
    )
    splits = {page_id: split_of(page_id) for page_id in rows.page_id.unique().tolist()}
    rows["split"] = rows.page_id.map(splits).astype("category")
    biased_sources = _alive(rows, Role.PAIR).source_key

    def drop(index: pd.Index, reason: Reason) -> None:
        rows.loc[index, "reason"] = reason.value

    pairs = _alive(rows, Role.PAIR)
    limit = _length_ratio_limit(pairs, settings)
    if limit:
        drop(pairs.index[pairs.length_ratio > limit], Reason.LENGTH_RATIO)
    if settings.drop_edit_wars:
        drop(_later_reversed(_alive(rows, Role.PAIR)), Reason.EDIT_WAR)
    drop(_repeated(_alive(rows, Role.PAIR)), Reason.DUPLICATE)

    # A neutral row that fails is left out rather than stored, so its reason does not matter.
    neutral = _alive(rows, Role.NEUTRAL)
    drop(neutral.index[neutral.source_key.isin(biased_sources)], Reason.DUPLICATE)
    drop(_beside_no_pair(rows), Reason.DUPLICATE)
    drop(_repeated(_alive(rows, Role.NEUTRAL)), Reason.DUPLICATE)
    drop(_crossing(rows[rows.reason.isna()]), Reason.CROSSES_SPLITS)
    drop(_beside_no_pair(rows), Reason.DUPLICATE)
    return Verdicts(rows[(rows.role != Role.NEUTRAL) | rows.reason.isna()], limit)


def _alive(rows: pd.DataFrame, role: Role) -> pd.DataFrame:
    return rows[(rows.role == role) & rows.reason.isna()]


def _best_copies(facts: pd.DataFrame) -> pd.DataFrame:
    rank = 1 - facts.reason.isin(_KNOWS_MORE).astype(int) + facts.reason.isin(_KNOWS_LESS)
    copy = rank * 2**32 + facts.file.astype("int64")
    return facts[
        copy == copy.groupby([facts[name] for name in REVISION], observed=True).transform("min")
    ]


def _length_ratio_limit(pairs: pd.DataFrame, settings: Settings) -> float | None:
    if settings.length_ratio_limit:
        return settings.length_ratio_limit
    if len(pairs) < max(1, settings.length_ratio_min_pairs):
        return None
    return float(np.percentile(pairs.length_ratio, settings.length_ratio_percentile))


def _later_reversed(pairs: pd.DataFrame) -> pd.Index:
    """Edit wars also go on sentence by sentence, in edits that restore no whole text."""
    pairs = pairs[["page_id", "source_key", "target_key", "rev_id"]].reset_index()
    last = pairs.drop_duplicates(["page_id", "source_key", "target_key"], keep="last")
    reverse = last.rename(columns={"source_key": "target_key", "target_key": "source_key"})
    met = pairs.merge(
        reverse, on=["page_id", "source_key", "target_key"], suffixes=("", "_reverse")
    )
    later = (met.index_reverse > met["index"]) & (met.rev_id_reverse != met.rev_id)
    return pd.Index(met["index"][later])


def _repeated(rows: pd.DataFrame) -> pd.Index:
    return rows.index[rows.duplicated(["source_key", "target_key"])]


def _beside_no_pair(rows: pd.DataFrame) -> pd.Index:
    neutral, pairs = (_alive(rows, role)[REVISION] for role in (Role.NEUTRAL, Role.PAIR))
    met = neutral.reset_index().merge(pairs.drop_duplicates(), on=REVISION)
    return neutral.index.difference(met["index"])


def _crossing(rows: pd.DataFrame) -> pd.Index:
    keys = rows[["source_key", "target_key"]].to_numpy().ravel()
    splits = np.repeat(rows.split.cat.codes.to_numpy(), 2)
    _, earliest, sentence = np.unique(keys, return_index=True, return_inverse=True)
    return rows.index[(splits != splits[earliest][sentence]).reshape(-1, 2).any(axis=1)]
