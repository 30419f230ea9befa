"""The project's one sentence splitter."""

import re

_BREAK = re.compile(r"(?<![.!?…])([.!?…]++)([\"'”’»)\]]*+(?: ?\[sic\])?)\s+")
_QUOTATION_CHARS = 1000
_LAST_WORD = re.compile(r"[\w.]*\Z")
_NEXT_WORD = re.compile(r"[\"'“‘«(\[]*(\w*)(\.?)")
# "J", "U.S", "Ph.D": the full stop after these belongs to the word.
_INITIALS = re.compile(r"(?:[^\W\d]{1,2}\.)*[^\W\d]")


def _set(names: str) -> frozenset[str]:
    return frozenset(names.split())


_NEVER_LAST = _set(
    "dr mr mrs ms messrs mme mlle prof rev fr hon pres gov sen rep gen col maj capt lt sgt cpl pvt "
    "adm cmdr brig msgr mt e.g i.e eg ie cf viz v vs a.k.a aka approx esp incl lit trans"
)
_SOMETIMES_LAST = _set(
    "st jr sr esq inc ltd co corp bros etc al ed eds ft ave blvd rd dept univ assn ste "
    "calif mass fla penn conn"
)
_BEFORE_NUMBERS = _set(
    "no nos vol vols pp ch chap sec art fig figs op ca est fl pop pt para pg "
    "jan feb mar apr jun jul aug sep sept oct nov dec"
)
# Capitalised, these begin a sentence far more often than they continue a name.
OPENERS = _set(
    "A After All Also Although Among An And Another Any As At Because Before Both But By Despite "
    "Due During Each Even Few Following For From Furthermore He Her Here His How However I If In "
    "Instead It Its Later Like Many Meanwhile More Moreover Most Much My Nevertheless Not Of Often "
    "On Once One Only Other Others Our Over See Several She Since So Some Still Such That The "
    "Their Then There Therefore These They This Those Though Through Thus To Today Under Unlike "
    "Until We What When Where Whether Which While Who Why With Within Yet You According Critics"
)


def split_sentences(text: str, *, cased: bool = True) -> list[str]:
    """The sentences of one paragraph.

    Edited prose begins each sentence with a capital. For comments, pass `cased=False`.
    """
    sentences = []
    start = 0
    for mark in _BREAK.finditer(text):
        if _ends_sentence(text, start, mark, cased):
            sentences.append(text[start : mark.end()].strip())
            start = mark.end()
    return [sentence for sentence in [*sentences, text[start:].strip()] if sentence]


def _ends_sentence(text: str, start: int, mark: re.Match[str], cased: bool) -> bool:
    following = _NEXT_WORD.match(text, mark.end())
    last = _LAST_WORD.search(text, max(start, mark.start() - 16), mark.start())
    assert following and last  # Both match the empty string.
    word, next_word = last[0], following[1]
    if text[mark.end() : mark.end() + 1] in ".,;:)]–—":
        return False
    if next_word.islower() and (cased or mark[2] or mark[1] in ("...", "..", "…")):
        return False
    opener = next_word in OPENERS and not following[2]
    if mark[1] != ".":
        # An ellipsis, or a mark inside a title or quotation, may stand in the middle of a sentence.
        so_far = text[max(start, mark.end() - _QUOTATION_CHARS) : mark.end()]
        if cased and (so_far.count('"') % 2 or so_far.count("“") > so_far.count("”")):
            return False
        return (
            not cased or opener or (mark[1][-1] in "!?" and following[0][:1] not in "(0123456789")
        )
    if mark[2]:
        return True
    if word.lower() in _NEVER_LAST and word != "V":
        return False
    if word.lower() in _SOMETIMES_LAST or _INITIALS.fullmatch(word):
        return opener
    return not (word.lower() in _BEFORE_NUMBERS and next_word[:1].isdigit())
