"""Why a revision's pairs were kept or dropped, replayed from the harvest."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from wnc.build_folder import BuildFolder
from wnc.corpus.identity import row_id
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import NEUTRAL, SPLITS
from wnc.errors import WncError
from wnc.history.elements import host_of
from wnc.history.finding import find_harvested
from wnc.languages.cues import Cues
from wnc.mining.aligned import length_ratio
from wnc.mining.changes import is_down, shown
from wnc.mining.edit_rules import EDIT_RULES
from wnc.mining.pair_rules import MEASURES, PAIR_RULES, TAG_RULES
from wnc.mining.pairs import find_pairs
from wnc.mining.plan import Plan
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.rows import EditRow, PairRow
from wnc.mining.rules import Rule
from wnc.mining.scorers import ScorerFolder
from wnc.mining.settings import Settings
from wnc.mining.steps import align_sentences
from wnc.mining.tagging import tag
from wnc.quality import shipped_scorer

Record = dict[str, Any]
_STORED = ["rev_id", "id", "source", "target", "quality"]


def explain(folder: str | os.PathLike[str] | BuildFolder, rev_id: int) -> Record:
    """What a build made of one revision, in the form that `wnc explain --json` prints.

    Args:
        folder: A build, with its work.
        rev_id: A revision that was harvested into it.

    Returns:
        The revision's `summary`, `cue` and `change`; the verdicts of the `rules` for revisions;
        its `reason`, if it was dropped whole; and its `pairs`, each with its own verdicts, its
        `quality` and the words that `weighed` most, and its `reason` or where it is `kept_in`.
    """
    work, corpus = BuildFolder(str(folder)), Corpus(str(folder))
    if not (edit := find_harvested(work, [rev_id]).get(rev_id)):
        raise WncError(
            f"revision {rev_id} was not harvested into {folder}: it is not in the sources, "
            f"is not of an article, or has no cue in its summary"
        )
    if is_down(edit, corpus.takedowns):
        raise WncError(f"revision {rev_id} has been taken down")
    if work.recalled("plan"):
        plan = Plan.recalled(work)
    else:
        plan = Plan(Settings(**corpus.manifest["settings"]), Cues(), 0, [])
    row, replay = EditRow.of(edit, plan.cues), _Replay(corpus, plan, list(_rows(corpus, rev_id)))
    whole = next((each["reason"] for each in replay.rows if each["source"] is None), None)
    aligned = () if whole else align_sentences([row], plan.settings)
    measurable = whole == Reason.TOO_LARGE and not row.missing
    return {
        "rev_id": rev_id,
        "title": row.title,
        "timestamp": row.timestamp.isoformat(),
        "url": row.url,
        "cue": row.cue,
        "is_revert": row.is_revert,
        **shown(edit, corpus.takedowns),
        "rules": replay.verdicts(EDIT_RULES, row) + (replay.comparison(row) if measurable else []),
        **replay.described(whole),
        "pairs": [
            replay.pair(each)
            for each in aligned
            if each.markup and not corpus.takedowns.covers(source=each.source, target=each.target)
        ],
    }


def _rows(corpus: Corpus, rev_id: int) -> Iterator[Record]:
    """What the corpus holds of a revision, kept and dropped."""

    def among(read: Callable[[Sequence[str]], Iterator[pa.Table]], columns: Any) -> list[Record]:
        """Text is read only as far as the last row group that has the revision."""
        hits = [pc.equal(table["rev_id"], rev_id) for table in read(["rev_id"])]
        last = max((n for n, hit in enumerate(hits, 1) if pc.any(hit).as_py()), default=0)
        tables = zip(hits[:last], read(columns), strict=False)
        return [row for hit, table in tables for row in table.filter(hit).to_pylist()]

    dropped = among(corpus.dropped, [*_STORED, "reason"])
    yield from dropped
    if any(row["source"] is None for row in dropped):
        return
    for subset in (name for name in corpus.subsets if name != NEUTRAL):
        columns = [name for name in _STORED if name in corpus.schema(subset).names]
        for split in SPLITS:
            for row in among(partial(corpus.batches, subset, split), columns):
                yield row | {"subset": subset, "split": split}


def _verdict(
    rule: str,
    reason: Reason | None,
    measured: float | None = None,
    setting: str | None = None,
    limit: float | None = None,
) -> Record:
    return {
        "rule": rule,
        "reason": reason and reason.value,
        "meaning": reason and reason.meaning,
        "measured": measured and round(measured, 3),
        "setting": setting,
        "limit": limit,
    }


@dataclass(frozen=True)
class _Replay:
    corpus: Corpus
    plan: Plan
    rows: Sequence[Record]

    def described(self, reason: str | None) -> Record:
        """A reason with its meaning, and the limits that were in force for it."""
        if not reason:
            return {"reason": None, "meaning": None, "limits": {}}
        about = self.corpus.manifest.get("reasons", {}).get(reason)
        return {"reason": reason} | (about or {"meaning": Reason(reason).meaning, "limits": {}})

    def verdicts[Subject](self, rules: Sequence[Rule[Subject]], subject: Subject) -> list[Record]:
        verdicts, settings = [], self.plan.settings
        for rule in rules:
            measured: tuple[Any, ...] = ()
            if rule in MEASURES:
                measure, setting = MEASURES[rule]
                measured = measure(subject), setting, getattr(settings, setting)
            verdicts.append(_verdict(rule.__name__, rule(subject, settings), *measured))
        return verdicts

    def comparison(self, edit: EditRow) -> list[Record]:
        """What the comparison of the two texts measured, if that dropped the revision."""
        settings = self.plan.settings
        try:
            find_pairs(edit.before, edit.after, settings, edit.cues.language)
        except Dropped as dropped:
            if dropped.setting:
                limit = getattr(settings, dropped.setting)
                return [_verdict("texts", dropped.reason, dropped.measured, dropped.setting, limit)]
        return []

    def pair(self, row: PairRow) -> Record:
        source, target = row.source or "", row.target or ""
        own_id = row_id(host_of(row.site), row.page_id, row.rev_id, source, target)
        # A corrected pair is known by its id, and a dropped one of format 1 by its text.
        found = [
            each
            for each in self.rows
            if each["id"] == own_id or (each["source"], each["target"]) == (source, target)
        ]
        stored = found[0] if found else {}
        assert row.markup
        verdicts = self.verdicts(PAIR_RULES, row.markup)
        # Tagging takes a second to start, so it is done only where it decided.
        passed = not any(verdict["reason"] for verdict in verdicts)
        if passed and stored.get("reason") in (Reason.PROPER_NOUNS, Reason.FRAGMENT):
            verdicts += self.verdicts(TAG_RULES, *tag([source], row.cues.language))
        if stored.get("reason") == Reason.LENGTH_RATIO:
            limit = self.corpus.manifest["length_ratio_limit"]
            ratio = length_ratio(source, target)
            verdicts.append(
                _verdict("length", Reason.LENGTH_RATIO, ratio, "length_ratio_limit", limit)
            )
        scored = stored.get("quality") is not None
        return {
            "source": source,
            "target": target,
            "alignment_score": row.alignment_score,
            "sentences_changed": row.sentences_changed,
            "rules": verdicts,
            "quality": stored.get("quality"),
            "min_quality": self.plan.settings.min_quality,
            "weighed": self._weighed(source, target) if scored else [],
            **self.described(stored.get("reason")),
            "kept_in": [
                {n: each[n] for n in ("subset", "split")} for each in found if "split" in each
            ],
        }

    def _weighed(self, source: str, target: str) -> list[Record]:
        """Nothing, where the scorer has been moved since or needs an extra that is absent."""
        with suppress(WncError):
            given, language = (
                self.plan.scorer_folder(BuildFolder(self.corpus.folder)),
                self.plan.cues.language.code,
            )
            if scorer := ScorerFolder.at(given).opened() if given else shipped_scorer(language):
                return [each._asdict() for each in scorer.weighed(source, target)]
        return []
