"""Why a revision's pairs were kept or dropped, replayed from the harvest."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from rich.text import Text

from wnc.corpus.edits import differences, find_edits
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import NEUTRAL, SPLITS
from wnc.errors import WncError
from wnc.history.edit import Edit, find_edit
from wnc.history.elements import Missing
from wnc.history.stub_texts import StubTexts, with_texts
from wnc.mining import filters
from wnc.mining.pairs import find_pairs
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.settings import Settings
from wnc.mining.tagging import tag

_CONTEXT_CHARS = 80
_MAX_HUNKS = 20


def explain(folder: str, rev_id: int) -> Iterator[Text]:
    corpus = Corpus(folder)
    edit = find_edit(folder, rev_id)
    if edit is None:
        raise WncError(
            f"revision {rev_id} was not harvested into {folder}: it is not in the sources, "
            f"is not of an article, or has no word about neutrality in its summary"
        )
    if edit.missing == Missing.STUB:
        (edit,) = with_texts([edit], StubTexts(folder, edit.site).files)
    settings = Settings(**corpus.manifest["settings"])
    outcomes = _outcomes(corpus, rev_id)
    yield Text(f"Revision {rev_id} of {edit.title}, {edit.timestamp:%Y-%m-%d %H:%M} UTC", "bold")
    yield Text(f"Summary: {edit.comment}\n{edit.url or ''}\n")
    if edit.texts:
        yield from _wikitext_diff(*edit.texts)
    yield Text("\nRules for the revision", "bold")
    yield from _verdicts(filters.EDIT_RULES, edit, settings)
    if whole := outcomes.get((None, None)):
        yield Text(f"\nThe revision was {whole[0]}", "bold")
    else:
        yield from _pairs(edit, settings, outcomes)


def _pairs(edit: Edit, settings: Settings, outcomes: dict[Any, list[str]]) -> Iterator[Text]:
    before, after = edit.texts or ("", "")
    try:
        pairs = find_pairs(before, after, settings)
    except Dropped as dropped:
        yield Text(f"\nIt gives no pair: {dropped.reason.meaning}", "bold")
        return
    for pair, tags in zip(pairs, tag(pair.source.text for pair in pairs), strict=True):
        source, target = pair.source.text, pair.target.text
        yield Text(
            f"\nPair with BLEU {pair.score:.0f}; sentences changed: {pair.sentences_changed}",
            "bold",
        )
        yield Text(f"  source: {source}\n  target: {target}")
        yield from _verdicts(filters.PAIR_RULES, pair, settings)
        yield from _verdicts(filters.TAG_RULES, tags, settings)
        yield Text(
            "  "
            + "; ".join(outcomes.get((source, target), ["not in the corpus yet: build again"])),
            "bold",
        )


def _verdicts(
    rules: Sequence[filters.Rule[filters.Subject]], subject: filters.Subject, settings: Settings
) -> Iterator[Text]:
    for rule in rules:
        reason = rule(subject, settings)
        verdict = f"fails: {reason.meaning}" if reason else "passes"
        yield Text(f"  {rule.__name__:<20}{verdict}", "red" if reason else "dim")


def _outcomes(corpus: Corpus, rev_id: int) -> dict[Any, list[str]]:
    """What the corpus did with each pair, by (source, target)."""
    outcomes: dict[Any, list[str]] = {}
    columns = ["rev_id", "source", "target"]

    def rows(tables: Iterator[pa.Table]) -> Iterator[tuple[list[str], dict[str, Any]]]:
        for table in tables:
            for row in table.filter(pc.field("rev_id") == rev_id).to_pylist():
                yield outcomes.setdefault((row["source"], row["target"]), []), row

    for subset in (name for name in corpus.subsets if name != NEUTRAL):
        for split in SPLITS:
            for outcome, _ in rows(corpus.batches(subset, split, columns)):
                outcome.append(f"kept in {subset} ({split})")
    for outcome, row in rows(corpus.dropped([*columns, "reason"])):
        outcome.append(f"dropped as {row['reason']}: {Reason(row['reason']).meaning}")
    return outcomes


def _wikitext_diff(before: str, after: str) -> Iterator[Text]:
    old, new = before.split("\n"), after.split("\n")
    hunks = differences(old, new)
    for gone, come in hunks[:_MAX_HUNKS]:
        source = "\n".join(old[i] for i in gone)
        text = Text(f"line {gone.start + 1}: ")
        position = 0
        for change in find_edits(source, "\n".join(new[j] for j in come)):
            text.append(_shortened(source[position : change["start"]]))
            position = change["end"]
            if removed := source[change["start"] : position]:
                text.append(f"[-{_shortened(removed)}-]", "red")
            if change["replacement"]:
                text.append(f"{{+{_shortened(change['replacement'])}+}}", "green")
        yield text.append(_shortened(source[position:]))
    if len(hunks) > _MAX_HUNKS:
        yield Text(f"and {len(hunks) - _MAX_HUNKS} more changes")


def _shortened(text: str) -> str:
    long = len(text) > 3 * _CONTEXT_CHARS
    return f"{text[:_CONTEXT_CHARS]} … {text[-_CONTEXT_CHARS:]}" if long else text
