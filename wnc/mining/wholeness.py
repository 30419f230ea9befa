"""Signs that cleaned text is not one whole, plain sentence."""

import re

from wnc.mining.sentences import OPENERS

_MIN_WORDS = 3
_MAX_CHARS = 1500
_MARKUP = re.compile(
    r"""
      \[\[ | \]\] | [{}|] | '' | == | ~~~ | </?[a-zA-Z!] | --> | /> | [a-z]> | &\#?\w+; | ://
    | \bwww\. | \b\d+px\b | \w=["'] | ^[*\#:;] | \[\d+\] | \[(?i:citation|edit|note|source) | \ufffd
    | \b(?:File|Image|Category):\S | \s\*\s
    """,
    re.X,
)
# What is left when something between punctuation marks has vanished.
_GAP = re.compile(
    r"\( *[,;:)]|[,;:] *\)|\s[,;](?:\s|$)|\w \.(?:$| [A-Z])|[,;] ?[,;]|,\.(?!\.)|\"\"|“”"
)
_START = re.compile(r"[\"'“‘«(¿¡$£€]*(?:[^\W_]|\.\w)")
_END = re.compile(r"(?:[^.,;: ][.!?]|[\"”’')]\.)[\"'”’»)]*$")
# Two sentences with no space between them, or the debris of one after the end of another.
_RUN_ON = re.compile(r"[a-z]{2}[\")]?[.!?][\")]?[A-Z][a-z ]|[a-z]{7}\.[\"”]? [a-z]")
# Two with no full stop between them. In a title, the word after the opener has a capital too.
_LATE_OPENER = re.compile(
    r"(?:\b[a-z]+|,|\)) ([A-Z][a-z]+) (?=[a-z]{2})(?!(?:of|and|the|in|to|is|a)\b [A-Z])"
)
_DANGLING = re.compile(r"\b(?:the|an|and|or|e\.g|i\.e|vs|Mr|Mrs|Dr| a)\.$")


def has_markup(text: str) -> bool:
    return bool(_MARKUP.search(text))


def has_gap(text: str) -> bool:
    return bool(_GAP.search(text))


def is_one_sentence(text: str) -> bool:
    if len(text) > _MAX_CHARS or text.count(" ") + 1 < _MIN_WORDS or not _START.match(text):
        return False
    # "eBay" may begin a sentence.
    starts = not text.lstrip("\"'“‘«(").split(" ", 1)[0].islower() or text[0].isdigit()
    balanced = (
        text.count("(") == text.count(")")
        and text.count("[") == text.count("]")
        and (text.count('"') + text.count("“") + text.count("”")) % 2 == 0
    )
    ends = _END.search(text[-12:]) and not _DANGLING.search(text[-12:])
    runs_on = _RUN_ON.search(text) or not OPENERS.isdisjoint(_LATE_OPENER.findall(text))
    return bool(starts and balanced and ends and not runs_on)
