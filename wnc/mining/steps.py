"""The steps from harvested edits to judged pairs. Each takes rows, and changes none in place."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from wnc.languages.cues import CueKind
from wnc.mining import pair_rules
from wnc.mining.edit_rules import EDIT_RULES, missing_text
from wnc.mining.pairs import Neighbour, Pair, find_pairs
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.rows import EditRow, PairRow
from wnc.mining.rules import first_reason
from wnc.mining.settings import Settings
from wnc.mining.tagging import Tags, tag
from wnc.quality import Scorer
from wnc.quality.abuse import undoes_abuse
from wnc.quality.context import in_context

# A neutral row lies one sentence from the source, and its context one further.
_OFFSETS = (-2, -1, 0, 1, 2)


def filter_edits(edits: Iterable[EditRow], settings: Settings) -> Iterator[EditRow]:
    """Give a reason to each edit that its summary, its date or a revert rules out."""
    for edit in edits:
        reason = edit.reason or first_reason(EDIT_RULES, edit, settings)
        yield replace(edit, reason=str(reason), before="", after="") if reason else edit


def align_sentences(edits: Iterable[EditRow], settings: Settings) -> Iterator[PairRow]:
    """A row for each reworded sentence, and one with a reason for an edit that has none."""
    for edit in edits:
        revision, language = edit.revision(), edit.cues.language
        reason, pairs = edit.reason or missing_text(edit, settings), []
        try:
            pairs = [] if reason else find_pairs(edit.before, edit.after, settings, language)
        except Dropped as dropped:
            reason = dropped.reason
        if reason:
            yield replace(PairRow(**revision), reason=str(reason))
        for pair in pairs:
            # Looked up now, so that the row does not carry the whole page to another worker.
            neighbours = {offset: pair.neighbour(offset) for offset in _OFFSETS}
            yield PairRow(
                **revision,
                source=pair.source.text,
                target=pair.target.text,
                alignment_score=pair.score,
                sentences_changed=pair.sentences_changed,
                markup=replace(pair, neighbour=neighbours.get),
            )


def filter_pairs(rows: Iterable[PairRow], settings: Settings) -> list[PairRow]:
    """Apply the built-in rules. A pair that passes gets its tags, context and neutral sentences."""
    judged = [_judged_by_text(row, settings) for row in rows]
    for row, tags in _tagged([row for row in judged if not row.reason]):
        if reason := first_reason(pair_rules.TAG_RULES, tags, settings):
            row.reason, row.neutral = str(reason), ()
    return judged


def tag_sentences(rows: Iterable[PairRow], settings: Settings) -> list[PairRow]:
    """Tag the kept pairs that have no tags yet, and the neutral sentences beside them."""
    copies = [replace(row, neutral=[replace(each) for each in row.neutral]) for row in rows]
    sentences = [each for row in copies if not row.reason for each in (row, *row.neutral)]
    for each, tags in _tagged([each for each in sentences if each.tokens is None]):
        if each.source == each.target and pair_rules.verbless(tags, settings):
            each.reason = str(Reason.FRAGMENT)
    for row in copies:
        row.neutral = [each for each in row.neutral if not each.reason]
    return copies


def score_pairs(rows: Iterable[PairRow], scorer: Scorer) -> list[PairRow]:
    """Give `quality` to the kept pairs in the scorer's language, but not to the user's own cues."""
    scored = list(rows)
    places = [
        place
        for place, row in enumerate(scored)
        if not row.reason and row.language == scorer.language and row.cue_kind != CueKind.CUSTOM
    ]
    if places:
        pairs = [scored[place] for place in places]
        alone = scorer.score(
            [row.source or "" for row in pairs], [row.target or "" for row in pairs]
        )
        changed = [row.sentences_changed or 1 for row in pairs]
        scores = in_context(alone, scorer, changed, [row.is_revert for row in pairs])
        for place, quality in zip(places, scores.tolist(), strict=True):
            scored[place] = replace(scored[place], quality=quality)
    return scored


def is_vandalism(row: PairRow, settings: Settings) -> bool:
    texts = row.source or "", row.target or "", row.cues.own_words(row.summary)
    return settings.drop_vandalism and undoes_abuse(*texts, row.cues.language, row.is_revert)


def _tagged(rows: Sequence[PairRow]) -> Iterator[tuple[PairRow, Tags]]:
    """Sets the tags of each row, which must be the caller's own copy."""
    for language in dict.fromkeys(row.cues.language for row in rows):
        alike = [row for row in rows if row.cues.language == language]
        # A sentence can lie beside two pairs, and an edit war repeats its sentences.
        texts = list(dict.fromkeys(row.source or "" for row in alike))
        tags = dict(zip(texts, tag(texts, language), strict=True))
        for row in alike:
            vars(row).update(own := tags[row.source or ""])
            yield row, own


def _judged_by_text(row: PairRow, settings: Settings) -> PairRow:
    pair, row = row.markup, replace(row)
    if row.reason or not pair:
        return row
    reason = first_reason(pair_rules.PAIR_RULES, pair, settings)
    if reason or is_vandalism(row, settings):
        row.reason = str(reason or Reason.VANDALISM)
        return row
    clean = {offset: _clean_neighbour(pair, offset, settings) for offset in _OFFSETS}
    # What else a revert took back may be abuse, and its page is no place to find neutral text.
    wary = row.is_revert and settings.drop_vandalism
    texts = {
        offset: each.sentence.text if each and (each.unchanged or not wary) else None
        for offset, each in clean.items()
    }
    row.context_before, row.context_after = texts[-1], texts[1]
    row.neutral = [
        replace(
            row,
            source=texts[offset],
            target=texts[offset],
            alignment_score=100.0,
            context_before=texts[offset - 1],
            context_after=texts[offset + 1],
        )
        for offset in (-1, 1)
        if not wary and (neighbour := clean[offset]) and neighbour.unchanged
    ]
    return row


def _clean_neighbour(pair: Pair, offset: int, settings: Settings) -> Neighbour | None:
    neighbour = pair.neighbour(offset)
    flawed = neighbour and pair_rules.flaw(neighbour.sentence, pair.language, settings)
    return None if flawed else neighbour
