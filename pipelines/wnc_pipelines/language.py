"""Which language a folder's harvests are in."""

from collections.abc import Sequence
from typing import NamedTuple

from wnc.errors import WncError
from wnc.history.harvest import Harvest
from wnc.languages import ENGLISH, Language, language_of_code


class Found(NamedTuple):
    pack: Language
    # A language of the sources that has no pack, so that English rules stand in.
    unknown: str | None = None


def language_of(harvests: Sequence[Harvest], chosen: Language | None) -> Found:
    """Only a harvest that is stored already can be in a language with no pack."""
    if chosen:
        return Found(chosen)
    summaries = [harvest.summary() for harvest in harvests]
    codes = {summary.get("language") or summary["site"]["language"] for summary in summaries}
    packs, unknown = set(), None
    for code in sorted(codes):
        try:
            packs.add(language_of_code(code, ""))
        except WncError:
            packs.add(ENGLISH)
            unknown = code
    if len(packs) > 1:
        raise WncError(
            f"the sources are in {' and '.join(sorted(pack.name for pack in packs))}: "
            f"build each language into a folder of its own, and release the folders together"
        )
    return Found(packs.pop() if packs else ENGLISH, unknown)
