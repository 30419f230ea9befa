"""Tells the removal of vandalism or abuse from that of a stance.

A scorer rates both highly, since an insult is a stance too. But a pair's source is the text that
was removed, so keeping the pair would republish the insult.
"""

import re

from wnc.corpus.edits import WORD, differences
from wnc.languages import ENGLISH, Language

# A held-down key, or exclamation marks. Roman numerals and "www" repeat a letter only three times.
_SCRAWL = re.compile(r"([^\W\d_])\1{3}|!|\?\?")
# One word in capitals may be an abbreviation, but these are seldom as long as this.
_SHOUTED_LETTERS = 7
_TOKEN = re.compile(rf"{WORD.pattern}|[!?]+")


def undoes_abuse(
    source: str, target: str, summary: str = "", language: Language = ENGLISH, revert: bool = True
) -> bool:
    """Whether a pair holds vandalism, an insult or a defaming label.

    No sentence says whether its subject is alive, so everybody and everything is protected.

    Args:
        source: The sentence before the edit.
        target: The sentence after it.
        summary: The editor's own words in the edit summary.
        language: The pack whose word lists apply.
        revert: For a revert, any one sign is enough. Another edit must change an obscenity, or
            both change an accusation and say that it removes abuse.
    """
    abuse = language.abuse
    reported = bool(abuse.summaries.search(summary))
    before, after = (
        [found[0].lower() for found in abuse.words.finditer(t)] for t in (source, target)
    )
    if before != after or (revert and (reported or before)):
        return True
    if not (revert or reported):
        return False
    old, new = _TOKEN.findall(source), _TOKEN.findall(target)
    return any(
        _accuses(tokens, run, abuse.accusations) or (revert and _is_scrawled(tokens, run))
        for stretch in differences(old, new)
        for tokens, run in zip((old, new), stretch, strict=True)
    )


def _accuses(tokens: list[str], run: range, accusations: re.Pattern[str]) -> bool:
    # The next word tells "a terrorist attack" from "a terrorist".
    found = accusations.search(" ".join(tokens[run.start : run.stop + 1]))
    return found is not None and found.start() < len(" ".join(tokens[run.start : run.stop]))


def _is_scrawled(tokens: list[str], run: range) -> bool:
    changed = " ".join(tokens[run.start : run.stop])
    return bool(_SCRAWL.search(changed)) or _is_shouted(changed)


def _is_shouted(run: str) -> bool:
    capitals = 0
    for word in run.split():
        capitals = capitals + len(word) if word.isupper() and word.isalpha() else 0
        if capitals >= _SHOUTED_LETTERS:
            return True
    return False
