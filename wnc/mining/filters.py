"""The rules. Each looks at an edit or a pair, and names the reason to drop it."""

import re
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeVar

from rapidfuzz.distance import Levenshtein

from wnc.corpus.edits import words
from wnc.history.edit import Edit
from wnc.history.elements import Missing
from wnc.mining import corrections, summaries, wholeness
from wnc.mining.pairs import Pair
from wnc.mining.reasons import Reason
from wnc.mining.settings import Settings
from wnc.mining.tagging import Tags
from wnc.mining.wikitext import Sentence

# Shorter words say nothing about where a clause went.
_CONTENT_WORD_LETTERS = 4
_MOVED_SHARE = 0.4


def after_cutoff(edit: Edit, settings: Settings) -> Reason | None:
    late = settings.until and edit.timestamp.date().isoformat() > settings.until
    return Reason.AFTER_CUTOFF if late else None


def summary(edit: Edit, settings: Settings) -> Reason | None:
    return None if summaries.cites_neutrality(edit.comment) else Reason.NOT_ABOUT_NEUTRALITY


def revert(edit: Edit, settings: Settings) -> Reason | None:
    """A revert's "before" is often vandalism, or the other side of an edit war."""
    reverts = edit.restores_earlier_text or summaries.announces_revert(edit.comment)
    return Reason.REVERT if reverts and settings.drop_reverts else None


def reverted(edit: Edit, settings: Settings) -> Reason | None:
    return Reason.REVERTED if edit.reverted and settings.drop_reverted else None


def missing_text(edit: Edit, settings: Settings) -> Reason | None:
    if edit.missing == Missing.STUB:
        return Reason.TEXT_UNAVAILABLE
    return Reason(edit.missing) if edit.missing else None


def multiple_sentences(pair: Pair, settings: Settings) -> Reason | None:
    many = pair.sentences_changed > 1 and not settings.keep_multi
    return Reason.MULTIPLE_SENTENCES if many else None


def punctuation_only(pair: Pair, settings: Settings) -> Reason | None:
    old, new = (re.sub(r"\W", "", "".join(w)) for w in (pair.source_words, pair.target_words))
    return Reason.PUNCTUATION_ONLY if old == new else None


def minimal_edit(pair: Pair, settings: Settings) -> Reason | None:
    """A change of a few characters is a typo fix, not a change of stance."""
    limit = settings.min_char_distance
    distance = Levenshtein.distance(pair.source.text, pair.target.text, score_cutoff=limit)
    return Reason.MINIMAL_EDIT if distance < limit else None


def maximal_edit(pair: Pair, settings: Settings) -> Reason | None:
    """Of the source's words, or of both sentences' words: an addition changes none of the first."""
    removed, added = (sum(map(len, side)) for side in zip(*pair.runs, strict=True))
    source, target = len(pair.source_words), len(pair.target_words)
    share = max(removed / max(source, 1), (removed + added) / (source + target))
    return Reason.MAXIMAL_EDIT if share > settings.max_changed_share else None


def reference_added(pair: Pair, settings: Settings) -> Reason | None:
    added = pair.gained_references and pair.target.references > pair.source.references
    return Reason.REFERENCE_ADDED if added else None


def link_added(pair: Pair, settings: Settings) -> Reason | None:
    added = pair.gained_links and pair.target.links > pair.source.links
    return Reason.LINK_ADDED if added else None


def spelling(pair: Pair, settings: Settings) -> Reason | None:
    return Reason.SPELLING if all(corrections.fixes_spelling(*run) for run in pair.runs) else None


def grammar(pair: Pair, settings: Settings) -> Reason | None:
    fixes = all(
        corrections.fixes_spelling(*run) or corrections.fixes_grammar(*run) for run in pair.runs
    )
    undoubled = [w for w, _ in groupby(pair.source_words)] == pair.target_words
    return Reason.GRAMMAR if fixes or undoubled else None


def flaw(sentence: Sentence, settings: Settings) -> Reason | None:
    """What keeps a sentence out of every column."""
    if settings.drop_markup and wholeness.has_markup(sentence.text):
        return Reason.MARKUP_LEFT
    if settings.drop_holes and (sentence.holes or wholeness.has_gap(sentence.text)):
        return Reason.TEMPLATE_HOLE
    if settings.drop_fragments and not wholeness.is_one_sentence(sentence.text):
        return Reason.FRAGMENT
    return None


def flawed_sentence(pair: Pair, settings: Settings) -> Reason | None:
    return flaw(pair.source, settings) or flaw(pair.target, settings)


def split_or_merged(pair: Pair, settings: Settings) -> Reason | None:
    """Half of a split sentence looks like a deletion, and a merged one like an addition."""

    def moved(run: Sequence[str], to: Sequence[str], already: Sequence[str]) -> bool:
        content = {word for word in run if len(word) >= _CONTENT_WORD_LETTERS}
        arrived = content & set(words(" ".join(to))) - set(words(" ".join(already)))
        enough = min(len(content), max(2, _MOVED_SHARE * len(content)))
        return len(run) > 1 and len(arrived) >= enough > 0

    crossed = settings.drop_split_or_merged and any(
        moved(removed, pair.beside_target, pair.beside_source)
        or moved(added, pair.beside_source, pair.beside_target)
        for removed, added in pair.runs
    )
    return Reason.SPLIT_OR_MERGED if crossed else None


def slip_added(pair: Pair, settings: Settings) -> Reason | None:
    """A model would learn the editor's slip along with the edit."""
    slipped = settings.drop_slips and (
        corrections.doubled_words(pair.target_words) > corrections.doubled_words(pair.source_words)
        or any(
            corrections.is_slip(word, pair.source_words) for _, added in pair.runs for word in added
        )
    )
    return Reason.SLIP_ADDED if slipped else None


def proper_nouns(tags: Tags, settings: Settings) -> Reason | None:
    kinds = [pos for token, pos in zip(tags["tokens"], tags["pos"], strict=True) if words(token)]
    mostly = kinds.count("PROPN") > settings.max_proper_noun_share * len(kinds)
    return Reason.PROPER_NOUNS if mostly else None


def verbless(tags: Tags, settings: Settings) -> Reason | None:
    has_verb = "VERB" in tags["pos"] or "AUX" in tags["pos"]
    return Reason.FRAGMENT if settings.drop_fragments and not has_verb else None


Subject = TypeVar("Subject")
Rule = Callable[[Subject, Settings], Reason | None]

# These need no text, so an edit that they drop is never fetched from the API.
SUMMARY_RULES = (after_cutoff, summary, revert, reverted)
EDIT_RULES = (*SUMMARY_RULES, missing_text)
PAIR_RULES = (
    multiple_sentences,
    punctuation_only,
    minimal_edit,
    maximal_edit,
    reference_added,
    link_added,
    spelling,
    grammar,
    flawed_sentence,
    split_or_merged,
    slip_added,
)
# Last, because tagging is slow.
TAG_RULES = (proper_nouns, verbless)


def first_reason(
    rules: Sequence[Rule[Subject]], subject: Subject, settings: Settings
) -> Reason | None:
    return next(filter(None, (rule(subject, settings) for rule in rules)), None)
