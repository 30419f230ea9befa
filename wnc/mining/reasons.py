"""Why a cued revision or a pair is not in the corpus."""

from enum import StrEnum
from typing import Self


class Reason(StrEnum):
    """In the order in which they are tested."""

    meaning: str
    # The settings that say where the rule draws its line.
    limits: tuple[str, ...]

    def __new__(cls, value: str, meaning: str = "", *limits: str) -> Self:
        member = str.__new__(cls, value)
        member._value_, member.meaning, member.limits = value, meaning, limits
        return member

    UNREADABLE = "unreadable", "it or its parent holds something that the XML of a dump may not"
    AFTER_CUTOFF = "after_cutoff", "made after the date given as --until", "until"
    NOT_ABOUT_NEUTRALITY = "not_about_neutrality", "the summary does not cite neutrality"
    REVERT = "revert", "restores an earlier text, or its summary says that it reverts"
    REVERTED = "reverted", "a later edit undid it"
    NO_PARENT = "no_parent", "created the page, so there is no text before it"
    PARENT_UNAVAILABLE = "parent_unavailable", "its parent is not near it in the sources"
    PARENT_LATER = "parent_later", "its parent was saved after it, so the change may run backwards"
    TEXT_HIDDEN = "text_hidden", "the wiki has hidden its text or its parent's"
    TEXT_LOST = "text_lost", "the dump has no text for it or for its parent"
    TEXT_UNAVAILABLE = (
        "text_unavailable",
        "the API could not give it or its parent, or it is no article now",
    )
    TOO_LARGE = (
        "too_large",
        "the text or the change is past a size limit",
        "max_text_chars",
        "max_changed_chars",
        "max_changed_sentences",
    )
    TANGLED_MARKUP = "tangled_markup", "so much unclosed or nested markup that parsing would stall"
    NO_CHANGE = "no_change", "the text is the same as its parent's"
    NON_PROSE = "non_prose", "changed only tables, templates, references, headings or markup"
    NO_ALIGNMENT = (
        "no_alignment",
        "added, removed or moved sentences, and reworded none",
        "window",
        "min_alignment_score",
    )
    MULTIPLE_SENTENCES = "multiple_sentences", "changed more than one sentence"
    PUNCTUATION_ONLY = "punctuation_only", "changed only punctuation, spacing or letter case"
    MINIMAL_EDIT = "minimal_edit", "changed too few characters", "min_char_distance"
    MAXIMAL_EDIT = "maximal_edit", "changed too many of the words", "max_changed_share"
    REFERENCE_ADDED = "reference_added", "the sentence has more references than before"
    LINK_ADDED = "link_added", "the sentence has more links than before"
    SPELLING = "spelling", "only fixed spelling"
    GRAMMAR = "grammar", "only fixed grammar"
    MARKUP_LEFT = "markup_left", "markup or an address is left in the sentence"
    TEMPLATE_HOLE = "template_hole", "a template or formula of unknown text stood in the sentence"
    FRAGMENT = "fragment", "not one whole sentence"
    UNSURE_BOUNDARY = "unsure_boundary", "it is not certain where the sentence begins or ends"
    SPLIT_OR_MERGED = "split_or_merged", "the words moved to or from a neighbouring sentence"
    SLIP_ADDED = "slip_added", "the edit doubled, misspelt or ran together a word"
    VANDALISM = "vandalism", "it removes vandalism or abuse, which its source would repeat"
    PROPER_NOUNS = "proper_nouns", "too many of the words are proper nouns", "max_proper_noun_share"
    LENGTH_RATIO = (
        "length_ratio",
        "source and target differ too much in length",
        "length_ratio_limit",
    )
    EDIT_WAR = "edit_war", "a later edit of the page took the change back"
    LOW_QUALITY = "low_quality", "the scorer doubts that it neutralizes anything", "min_quality"
    DUPLICATE = "duplicate", "an earlier revision gave the same pair"
    CROSSES_SPLITS = "crosses_splits", "an earlier revision has the sentence in another split"
    REVIEWED = "reviewed", "a review marked it as bad"


class Dropped(Exception):
    """Ends the mining of a revision. Where a limit did, `setting` names it, beside `measured`."""

    def __init__(self, reason: Reason, setting: str = "", measured: float | None = None) -> None:
        self.reason, self.setting, self.measured = reason, setting, measured
