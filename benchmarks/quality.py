"""The figures of docs/quality.md: what a default build keeps of two model-labelled samples.

A good pair removes, softens or attributes a stance, and a good `neutral` row has none of its own.
"""

import argparse
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measuring import CACHE, DATA, measure, require_data, table, wnc
from benchmarks.quality_scorer.examples import LABELS, wide_edits
from benchmarks.replay import write_replay
from wnc.corpus.reader import Corpus
from wnc.languages import ENGLISH
from wnc.languages.cues import CueKind, Cues
from wnc.mining.scorers import ScorerFolder
from wnc.quality import Scorer, load_scorer
from wnc.quality.measures import auc
from wnc_crowd.campaign.kinds.statistics import share_of

PAIR_SUBSETS = ("biased-full", "biased-multi", "biased-revert")
HEADER = ["rows", "kept", "labelled", "good", "share good (Wilson's 95% interval)"]


def built(program: Sequence[str], source: Path, name: str, options: Sequence[str]) -> pd.DataFrame:
    """The rows of a fresh build, each with its subset."""
    out = CACHE / f"quality-{name}"
    shutil.rmtree(out, ignore_errors=True)
    measure([*program, "build", str(source), "--out", str(out), *options])
    corpus = Corpus(str(out))
    return pd.concat(corpus.load(each).to_pandas().assign(subset=each) for each in corpus.subsets)


def shares(rows: pd.DataFrame) -> Iterator[list[object]]:
    pairs = rows[rows["subset"].isin(PAIR_SUBSETS)]
    groups = {"all pairs": pairs, **dict(list(rows.groupby("subset")))}
    if "cue" in rows:
        cues = Cues(ENGLISH)
        groups["wider cues"] = pairs[pairs["cue"].map(cues.kind_of) == CueKind.WIDER]
    for name, group in groups.items():
        if len(known := group["good"].dropna()):
            share = share_of(int(known.sum()), len(known))
            interval = "{share:.1%} ({low:.0%} to {high:.0%})".format(**share)
            yield [name, len(group), len(known), int(known.sum()), interval]


def calibration_by_thirds(scores: np.ndarray, good: np.ndarray) -> Iterator[list[object]]:
    thirds = np.array_split(np.argsort(scores, kind="stable"), 3)
    for name, third in zip(("lowest", "middle", "highest"), thirds, strict=True):
        yield [name, f"{scores[third].mean():.1%}", f"{good[third].mean():.1%}"]


def pairs_a_second(scorer: Scorer, count: int) -> tuple[float, float]:
    """By the clock, and by the time of one core."""
    edits = wide_edits("wide-en-train").sample(count, replace=True, random_state=0)
    clock, core = time.perf_counter(), time.process_time()
    scorer.score(edits["source"].tolist(), edits["target"].tolist())
    return count / (time.perf_counter() - clock), count / (time.process_time() - core)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["wide", "histories", "speed"])
    parser.add_argument("--scorer", help="a scorer's folder, in place of the shipped one")
    parser.add_argument("--min-quality", help="in place of the scorer's own threshold")
    parser.add_argument("--program", help="the `wnc` of another version, to build with")
    arguments = parser.parse_args()
    require_data()
    CACHE.mkdir(exist_ok=True)
    program = [arguments.program] if arguments.program else wnc()
    options = ["--scorer", arguments.scorer] if arguments.scorer else []
    options += ["--set", f"min_quality={arguments.min_quality}"] if arguments.min_quality else []
    scorer = ScorerFolder.at(arguments.scorer).opened() if arguments.scorer else load_scorer()

    if arguments.only in (None, "wide"):
        edits = wide_edits("wide-en-test")
        replay = write_replay(CACHE / "enwiki-replay.xml", edits.to_dict("records"), "en")
        rows = built(program, replay, "wide", options).query("subset != 'neutral'")
        title = f"{len(edits)} Wikipedia-wide edits, of which {edits['good'].sum()} are good"
        table(title, HEADER, shares(rows.merge(edits[["rev_id", "good"]])))
        if not arguments.program:
            scores = scorer.score(edits["source"].tolist(), edits["target"].tolist())
            title = f"Their scores, whose AUC is {auc(scores, edits['good']):.3f}"
            thirds = calibration_by_thirds(scores, edits["good"].to_numpy())
            table(title, ["third", "mean score", "share good"], thirds)
    if arguments.only in (None, "histories"):
        labels = pd.read_csv(LABELS / "histories.csv", dtype={"id": str})[["id", "good"]]
        rows = built(program, DATA / "history", "histories", options)
        table("Three articles' histories", HEADER, shares(rows.merge(labels, how="left")))
    if arguments.only in (None, "speed") and not arguments.program:
        speeds = pairs_a_second(scorer, 1_000 if arguments.scorer else 20_000)
        table("Pairs scored a second", ["by the clock", "a core"], [[f"{s:,.0f}" for s in speeds]])


if __name__ == "__main__":
    main()
