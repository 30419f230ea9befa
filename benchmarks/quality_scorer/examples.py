"""What the English scorers learn from, and the rows that are set aside to test them.

The files in benchmarks/labels are model-labelled. `good` is 1 where the edit removes, softens or
attributes a stance, 0 where it does not, and in original-train.csv 0.5 where that is debatable.
"""

import random
import re
from pathlib import Path

import pandas as pd

from benchmarks.measuring import DATA
from benchmarks.quality_scorer import made_up
from wnc.corpus.identity import letters_and_digits, row_id

LABELS = Path(__file__).resolve().parents[1] / "labels"
MADE_UP = ATTRIBUTED, DETAIL_LOST, TYPO = "attributed", "detail-lost", "typo"
WIDE, ORIGINAL, WIKIBIAS, ORDINARY = "wikipedia-wide", "original", "wikibias", "ordinary"
WIKIBIAS_TEST = 2


def wide_edits(labels: str) -> pd.DataFrame:
    """The Wikipedia-wide edits that a file of labels names, such as "wide-en-test"."""
    edits = pd.read_parquet(DATA / "wnc" / f"wikipedia-wide-{labels.split('-')[1]}.parquet")
    return edits.merge(pd.read_csv(LABELS / f"{labels}.csv")).sort_values("rev_id")


def training_examples() -> pd.DataFrame:
    """`source`, `target`, `kind` and `good`, which is missing for most of the original corpus."""
    wide = wide_edits("wide-en-train").assign(kind=WIDE)
    original = _original()
    others = pd.concat([original, _wikibias(), _ordinary(), _made_up(original)])
    # So that a Wikipedia-wide edit that is left out, to test or to calibrate, is wholly unseen.
    taken = pd.concat([wide, wide_edits("wide-en-test")])["source"].map(letters_and_digits)
    others = others[~others["source"].map(letters_and_digits).isin(set(taken))]
    return pd.concat([wide, others], ignore_index=True)[["source", "target", "kind", "good"]]


def _original() -> pd.DataFrame:
    files = [DATA / "wnc" / f"pairs-{split}.parquet" for split in ("train", "dev")]
    pairs = pd.concat(map(pd.read_parquet, files))
    pairs["id"] = [
        row_id(*pair)[:10] for pair in zip(pairs["source"], pairs["target"], strict=True)
    ]
    labels = pd.read_csv(LABELS / "original-train.csv", dtype={"id": str})
    return pairs.merge(labels, how="left").assign(kind=ORIGINAL)


def _wikibias() -> pd.DataFrame:
    def detokenized(sentence: str) -> str:
        quoted = sentence.replace("`` ", '"').replace(" ''", '"')
        return re.sub(r" (n't|'s|'re|'ve|'ll|'d|'m)\b", r"\1", quoted)

    rows = pd.read_csv(DATA / "wnc" / "wikibias.csv.gz").query(f"partition != {WIKIBIAS_TEST}")
    sentences = rows["sentence"].map(detokenized).to_numpy()
    good = (rows["type"].to_numpy()[::2] != "0|0|0").astype(float)
    columns = {"source": sentences[::2], "target": sentences[1::2], "good": good}
    return pd.DataFrame(columns).assign(kind=WIKIBIAS)


def _ordinary() -> pd.DataFrame:
    """Edits of style are left out, because many of them change the tone."""
    edits = pd.read_parquet(DATA / "wnc" / "ordinary-edits.parquet").dropna()
    return edits.query("intent != 'style'").assign(kind=ORDINARY, good=0.0)


def _made_up(original: pd.DataFrame) -> pd.DataFrame:
    """From the targets of the original corpus, which an editor has made neutral."""
    draw = random.Random(0)
    sentences = draw.sample(
        [text.replace(" ,", ",").replace(" .", ".") for text in original["target"]], 9000
    )
    rows = [(*pair, ATTRIBUTED, 1.0) for pair in made_up.attributions(sentences[:2000], draw)]
    rows += [(*pair, DETAIL_LOST, 0.0) for pair in made_up.lost_details(sentences[2000:], draw)]
    rows += [(*pair, TYPO, 0.0) for pair in made_up.mended_typos(sentences[:1500], draw)]
    return pd.DataFrame(rows, columns=["source", "target", "kind", "good"])
