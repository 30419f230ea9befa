"""The text that English Wikipedia's common templates put into a sentence."""

import re
from collections.abc import Callable, Mapping

from wnc.mining.paragraphs import HOLE, REFERENCE

# By name or by position from "1", already rendered.
Arguments = Mapping[str, str]


def _names(names: str) -> re.Pattern[str]:
    return re.compile("|".join(name.strip() for name in names.split(",")))


_CITATIONS = _names(
    r"sfn\w*, harv(?:nb|p|col\w*)?, harvard citation.*, cite\b.*, citation,"
    r"ref(?: ?(?:label|harv\w*|num))?, r, refn, efn(?:-\w+)?, fn, note, #tag:ref"
)
# Stands for a guide to pronunciation, which is no part of the prose where it opens a bracket.
PRONUNCIATION = "\x06"
_PRONUNCIATIONS = _names(r"ipac?(?:-\w+)?, respell, pron-en, pronounced, pronunciation, audio")
_SILENT = _names(
    r"fact, facts, cn, citeneeded, .*\bneeded, needs? .*, .*[ -]inline, .*[ -]section, .*-stub,"
    r"stub, who\??, whom\??, by whom\??, according to whom, when\??, where\??, which\??,"
    r"why\??, how\??, what\??, clarify(?:me)?, vague, specify, quantify, dubious, disputed.*,"
    r"totally ?disputed.*, or, syn\w*, original research.*, n?pov.*, neutrality.*, weasel.*,"
    r"peacock.*, lopsided, opinion, undue.*, verify.*, verification.*, failed verification, fv,"
    r"not in (?:citation|source).*, vc, vs, vn, unreliable source.*, better source.*,"
    r"self-published.*, dead ?link, dl, cbignore, rp, pn, dn, unreferenced.*, unsourced,"
    r"refimprove.*, more citations.*, cleanup.*, copy ?edit, wikify, advert, expand.*,"
    r"update.*, merge.*, tone, multiple issues, anchors?, clear.*, -, clr, toc.*, main.*,"
    r"see ?also, further.*, details, about, for, other ?uses.*, redirect.*, distinguish,"
    r"dablink, hatnote, infobox.*, taxobox, .* sidebar, portal.*, short description, use .*,"
    r"pp(?:-.*)?, s?protected\w*, featured article, good article, italic title, defaultsort,"
    r"displaytitle, coord, commons.*, wikiquote, wiktionary, sic\?, shy, zwj, wbr, zwsp"
)
_CONSTANTS = {
    "–": ("ndash", "en dash", "endash", "--"),
    "—": ("mdash", "em dash", "emdash"),
    " – ": ("snd", "spnd", "sndash", "spaced ndash", "spaced en dash", "dash"),
    " ": ("nbsp", "sp", "space", "spaces", "thinsp", "hsp"),
    "-": ("nbhyph", "hyphen"),
    "'": ("'", "`", "apostrophe"),
    "'s": ("'s",),
    "'\"": ("' \"",),
    "\"'": ("\" '",),
    '"': ('-"',),
    "=": ("=",),
    "−": ("minus",),
    "×": ("times",),
    "°": ("deg",),
    " · ": ("·", "dot", "middot"),
}
_RANGES = {"-": "–", "–": "–", "to": " to ", "and": " and ", "or": " or ", "by": " by ",
           "x": " × ", "×": " × ", "+/-": " ± ", "to(-)": " to ", "and(-)": " and "}  # fmt: skip
_UNITS = {"C": "°C", "F": "°F", "m2": "m²", "km2": "km²", "m3": "m³", "km3": "km³",
          "sqmi": "sq mi", "sqft": "sq ft", "sqkm": "km²", "cuft": "cu ft",
          "acre": "acres", "kph": "km/h"}  # fmt: skip
_MONTHS = ("January", "February", "March", "April", "May", "June", "July", "August", "September",
           "October", "November", "December")  # fmt: skip
_NUMBER = re.compile(r"[-−+]?[\d,]*\.?\d+(?:[+/]\d+)*")


def _positional(arguments: Arguments) -> list[str]:
    values: list[str] = []
    while (value := arguments.get(str(len(values) + 1))) is not None:
        values.append(value.strip())
    return values


def _convert(arguments: Arguments) -> str:
    text, *rest = _positional(arguments)
    while rest[0] in _RANGES:
        text += _RANGES[rest[0]] + rest[1]
        rest = rest[2:]
    text += " " + _UNITS.get(rest[0], rest[0])
    # "6|ft|2|in" is one length, while in "6|ft|2" the 2 is a precision.
    if len(rest) > 2 and _NUMBER.fullmatch(rest[1]) and rest[2].isalpha():
        text += f" {rest[1]} {rest[2]}"
    return text


def _grouped(number: str) -> str:
    return re.sub(
        r"(?<![.\d,])\d{4,18}(?!\d)", lambda digits: f"{int(digits[0]):,}", number.strip()
    )


def _date(arguments: Arguments) -> str:
    year, *rest = _positional(arguments)
    month = [_MONTHS[int(m) - 1] if m.isdigit() else m for m in rest[:1] if m]
    if arguments.get("df", "").lower() in ("us", "no") and len(rest) > 1:
        return f"{month[0]} {int(rest[1])}, {year}"
    return " ".join([*(day.lstrip("0") for day in rest[1:2]), *month, year])


def _as_of(arguments: Arguments) -> str:
    lead = "" if "bare" in arguments else "as of " if "lc" in arguments else "As of "
    return arguments.get("alt") or lead + _date(arguments)


def _fraction(arguments: Arguments) -> str:
    parts = _positional(arguments)
    return " ".join([*parts[:-2], "/".join(parts[-2:] if len(parts) > 1 else ["1", parts[0]])])


def _ship(prefix: str) -> Callable[[Arguments], str]:
    return lambda arguments: f"{prefix} {arguments['1']}"


def _money(sign: str) -> Callable[[Arguments], str]:
    return lambda arguments: sign + _grouped(arguments.get("1", ""))


_RENDERERS: list[tuple[re.Pattern[str], Callable[[Arguments], str]]] = [
    (_names("convert, cvt"), _convert),
    (_names("formatnum"), lambda a: _grouped(a["1"])),
    (_names("lang, rtl-lang, script, colou?r"), lambda a: a.get("text") or a["2"]),
    (_names("transl, transliteration, tlit"), lambda a: _positional(a)[-1]),
    (
        _names(
            "nowrap, nobr, nobreak, small, smaller, big, large, em, strong, smallcaps, sc, var,"
            "mvar, abbr, tooltip, sup, sub, unicode, polytonic, noitalic, nobold, not a typo, typo,"
            "proper name, vanchor, visible anchor, citation needed span, cns, clarify span"
        ),
        lambda a: a.get("text") or a["1"],
    ),
    (_names("ill, interlanguage link"), lambda a: a.get("lt") or a["1"]),
    (_names("nihongo"), lambda a: a["1"] or a["3"]),
    (_names("sic"), lambda a: "".join(_positional(a))),
    (_names(r"circa, c\., ca"), lambda a: f"c. {a.get('1', '')}".strip()),
    (_names("as of"), _as_of),
    (_names("(?:birth|death|start|end) date"), _date),
    (_names("s?frac, fraction"), _fraction),
    (_names(r"us\$, usd"), _money("US$")),
    (_names("gbp"), _money("£")),
    (_names("euro?"), _money("€")),
    *((_names(prefix.lower()), _ship(prefix)) for prefix in ("HMS", "USS", "SS", "RMS", "HMAS")),
]
_CONSTANT_TEXT = {name: text for text, names in _CONSTANTS.items() for name in names}


def render_template(name: str, arguments: Callable[[], Arguments]) -> str:
    """A template's text: nothing for a maintenance tag, and `HOLE` where the text is unknown."""
    name = " ".join(name.replace("_", " ").lower().split()).removeprefix("template:")[:100]
    if name in _CONSTANT_TEXT:
        return _CONSTANT_TEXT[name]
    function, colon, argument = name.partition(":")
    for names, render in _RENDERERS:
        if names.fullmatch(function):
            try:
                return render({"1": argument} if colon else arguments())
            except (LookupError, ValueError):
                return HOLE
    if _SILENT.fullmatch(function):
        return ""
    if _PRONUNCIATIONS.fullmatch(name):
        return PRONUNCIATION
    return REFERENCE if _CITATIONS.fullmatch(name) else HOLE
