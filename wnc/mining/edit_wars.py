"""Edit wars also go on sentence by sentence, in edits that restore no whole text."""

from collections import Counter
from collections.abc import Callable
from itertools import pairwise

import pandas as pd
from rapidfuzz.distance import Indel

from wnc.corpus.edits import differences, words

_MAX_STEPS = 5
# The share of their words that two sentences have in common, for one to be nearly the other.
_NEARLY = 0.7
# So that "wonderfully" brings back "wonderful".
_STEM_LETTERS = 6
# From the labels of rows to their sources and targets.
TextsByLabel = Callable[[list[int]], dict[int, tuple[str, str]]]


def taken_back(pairs: pd.DataFrame, read_texts: TextsByLabel) -> pd.Index:
    """The pairs that are not the last word. `pairs` are labelled in the order of time."""
    columns = ["page_id", "source_key", "target_key", "rev_id"]
    pairs = pairs.loc[pairs.source_key != pairs.target_key, columns].reset_index(names="label")
    return _reversed(pairs).union(_circled_back(pairs, read_texts))


def _reversed(pairs: pd.DataFrame) -> pd.Index:
    same = ["page_id", "source_key", "target_key"]
    last = pairs.drop_duplicates(same, keep="last")
    reverse = last.rename(columns={"source_key": "target_key", "target_key": "source_key"})
    met = pairs.merge(reverse, on=same, suffixes=("", "_reverse"))
    return pd.Index(met.label[(met.label_reverse > met.label) & (met.rev_id_reverse != met.rev_id)])


def _circled_back(pairs: pd.DataFrame, read_texts: TextsByLabel) -> pd.Index:
    """A to B, B to C, and C to nearly A: all but the last step. Only such chains' text is read."""
    linked = pd.merge_asof(
        pairs.rename(columns={"target_key": "key"}),
        pairs.rename(columns={"source_key": "key"}).assign(following=pairs.label),
        on="label",
        by=["page_id", "key"],
        direction="forward",
        allow_exact_matches=False,
    ).dropna(subset="following")
    linked = linked[linked.rev_id_x != linked.rev_id_y]
    following = dict(zip(linked.label.tolist(), linked.following.astype(int).tolist(), strict=True))
    texts = read_texts(sorted({*following, *following.values()}))
    undone: set[int] = set()
    for first in following:
        chain = [first]
        while chain[-1] in following and len(chain) < _MAX_STEPS:
            chain.append(following[chain[-1]])
            if returns_to_source(*texts[first], texts[chain[-1]][1]):
                undone.update(chain[:-1])
    return pd.Index(sorted(undone), dtype="int64")


def returns_to_source(source: str, target: str, later: str) -> bool:
    """Whether `later` is nearly the source again, in the very place that `target` changed."""
    old, new, now = (
        ["", *(word[:_STEM_LETTERS] for word in words(text)), ""]
        for text in (source, target, later)
    )
    if Indel.normalized_similarity(old, now) < _NEARLY:
        return False
    if removed := Counter(old) - Counter(new):
        return 2 * (removed & (Counter(now) - Counter(new))).total() > removed.total()
    gaps = {(old[gone.start - 1], old[gone.start]) for gone, _ in differences(old, new)}
    return old == now != new or bool(gaps and gaps <= set(pairwise(now)) - set(pairwise(new)))
