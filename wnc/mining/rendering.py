"""A paragraph of wikitext as the text that a reader sees, with marks for what the markup knows."""

import re
from functools import cache
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from wnc.languages import Language
from wnc.mining import quantities
from wnc.mining.emphasis import as_name, without_emphasis
from wnc.mining.marks import HOLE, LINK, NAME_END, PARAGRAPH_END, PRONUNCIATION, REFERENCE, TAG
from wnc.mining.reasons import Dropped, Reason
from wnc.mining.templates import render_template

# The parser backtracks over the rest of the paragraph for each opening that never closes.
MAX_UNCLOSED = 12
_MAX_DEPTH = 12
# A template that prints more than this is wrapped round prose, and is no name.
_MAX_NAME_WORDS = 8
_PAIRED = re.compile(r"[{}\[\]]|<(/?)([a-zA-Z]\w*)[^<>]*?(/?>|(?=<)|$)")
_VOID_TAGS = ("br", "hr", "wbr", "li", "p", "dd", "dt", "img")

_SIMPLE_LINK = re.compile(r"\[\[([^\[\]{}<>|:]+)(?:\|([^\[\]{}<>|]+))?\]\]")
_BARE_SOURCE = re.compile(r"\[https?://[^\s\[\]{}<>\"]+\]")
_NEEDS_PARSER = re.compile(r"\[|\{|<|&#?\w+;")
# A link with one of these prefixes goes to the page's list of languages, and shows nothing.
_WIKIPEDIAS = re.compile(
    """(?:
    a[abfkmnrsvyz]|b[aeghimnors]|c[aehorsuvy]|d[aekvz]|e[elnostu]|f[afijory]|g[adlnuv]|h[aeiortuyz]
    |i[adegikostu]|j[apv]|k[agijklmnorsuvwy]|l[abginotv]|m[ghiklnorsty]|n[abeglnorvy]|o[cmrs]
    |p[ailst]|qu|r[mnouw]|s[acdeghiklmnoqrstuvw]|t[aeghiklnorstwy]|u[gkrz]|v[eio]|w[ao]|xh|y[io]
    |z[ahu]|ace|als|ang|arc|ary|arz|ast|azb|bar|bcl|bjn|bpy|bug|bxr|cdo|ceb|chr|chy|ckb|crh|csb|diq
    |dsb|eml|ext|frp|frr|fur|gag|gan|glk|got|hak|haw|hif|hsb|ilo|jbo|kaa|kab|kbd|koi|krc|ksh|lad|lbe
    |lez|lij|lmo|ltg|mdf|mhr|min|mrj|mwl|myv|mzn|nah|nan|nap|nds|new|nov|nrm|nso|pag|pam|pap|pcd|pdc
    |pfl|pih|pms|pnb|pnt|rmy|rue|sah|scn|sco|srn|stq|szl|tet|tpi|tum|udm|vec|vep|vls|war|wuu|xal|xmf
    |yue|zea|simple|minnan|tokipona|bat-smg|be-tarask|be-x-old|cbk-zam|fiu-vro|map-bms|nds-nl
    |roa-rup|roa-tara|zh-(?:classical|cfr|cn|min-nan|tw|yue))\\ *:""",
    re.X | re.I,
)
_PARAGRAPH_TAGS = ("p", "div", "blockquote", "center", "li", "ul", "ol", "hr", "dl", "dd", "dt")
_PLAIN_TAGS = (
    "abbr", "b", "bdi", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins", "kbd",
    "mark", "noinclude", "onlyinclude", "samp", "section", "small", "span", "strong", "time", "tt",
    "u", "var", "wbr",
)  # fmt: skip
_HIDDEN = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|\bsortkey\b", re.I)
_RESTYLED = re.compile(r"vertical-align|line-through|text-transform|float\s*:", re.I)
_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# These shape the letters of some scripts, and beside Latin ones do nothing.
_JOINERS = re.compile("[\u200c\u200d](?:(?<=[\0-\u036f].)|(?=[\0-\u036f]))")
_SWITCH = re.compile("__[A-Z]+__")
_UNPRINTED = dict.fromkeys(map(ord, (LINK, NAME_END, TAG)))
SENTENCE_END = f"[.!?][\"”’'){NAME_END}]*"
_AFTER_SENTENCE = re.compile(f"{SENTENCE_END}[{REFERENCE}{TAG}]*( ?)$")
_OPENING_GUIDE = re.compile(
    rf" ?\({PRONUNCIATION}(?:[ ,;{REFERENCE}]*+{PRONUNCIATION})*+[ {REFERENCE}]*+(?:(\))|[,;] *)"
)


def render(wikitext: str, language: Language) -> str:
    """Raises `Dropped` for markup that would stall the parser."""
    text = without_emphasis(wikitext, language)
    # Plain links are most of all markup, and many paragraphs need no parser once they are gone.
    text = _SIMPLE_LINK.sub(lambda link: _shown_link(link[1], link[2]), text)
    text = _BARE_SOURCE.sub(REFERENCE, text)
    if _NEEDS_PARSER.search(text):
        _refuse_tangles(text)
        text = _render(mwparserfromhell.parse(text, skip_style_tags=True), language)
        if PRONUNCIATION in text:
            text = _OPENING_GUIDE.sub(lambda guide: "" if guide[1] else " (", text)
            text = text.replace(PRONUNCIATION, HOLE)
    if not text.isascii():
        text = _JOINERS.sub("", _INVISIBLE.sub("", text))
    return _SWITCH.sub("", text)


def _refuse_tangles(text: str) -> None:
    open_: list[str] = []
    unclosed = 0
    for mark in _PAIRED.finditer(text):
        name = (mark[2] or {"}": "{", "]": "["}.get(mark[0], mark[0])).lower()
        if mark[3] == "/>" or (mark[3] and name in _VOID_TAGS):
            continue
        if not (mark[1] or mark[0] in "}]"):
            open_.append(name)
        elif name in open_:
            while open_.pop() != name:
                unclosed += 1
        if len(open_) > _MAX_DEPTH or unclosed > MAX_UNCLOSED:
            raise Dropped(Reason.TANGLED_MARKUP)


def _render(code: Any, language: Language) -> str:
    text = ""
    siblings = code.nodes
    for index, node in enumerate(siblings):
        following = siblings[index + 1] if index + 1 < len(siblings) else None
        after = following.value[:3] if isinstance(following, nodes.Text) else ""
        match node:
            case nodes.Text():
                text += node.value
            case nodes.HTMLEntity():
                text += _character(node.normalize())
            case nodes.Wikilink():
                text += _link(node, language)
            case nodes.ExternalLink():
                text += _external_link(node, text[-20:], after, language)
            case nodes.Template() | nodes.Tag():
                read = _template if isinstance(node, nodes.Template) else _tag
                text += _apart(text[-20:], read(node, text[-20:], after, language))
            case _:
                text += HOLE
    return text


def _apart(before: str, text: str) -> str:
    """The digits of "2{{frac|1|2}}" are two and a half. Others must not run together either."""
    if text[:1].isdecimal() and before.translate(_UNPRINTED)[-1:].isdecimal():
        return " " + text if "/" in text else HOLE
    return text


def _character(character: str) -> str:
    if character.isprintable() or character in "\u200c\u200d" or _INVISIBLE.match(character):
        return character
    return " " if character.isspace() else HOLE


@cache
def _not_shown(language: Language) -> re.Pattern[str]:
    return re.compile(language.namespaces.pattern("file", "category") + r"\s*:", re.I)


def _link(node: Any, language: Language) -> str:
    title = _render(node.title, language).strip()
    if _not_shown(language).match(title) or _WIKIPEDIAS.match(title):
        return ""
    # An empty label is filled in when the page is saved, so it was never a link.
    return _shown_link(title, None if node.text is None else _render(node.text, language) or HOLE)


def _shown_link(title: str, label: str | None) -> str:
    return LINK + as_name(label or title.strip().lstrip(":").replace("_", " "))


def _external_link(node: Any, before: str, after: str, language: Language) -> str:
    if not node.brackets:
        return str(node.url)
    title = _render(node.title, language).strip() if node.title else ""
    # Clinging to a word or a full stop, a link's title names a source, and is no part of the prose.
    after_sentence = _AFTER_SENTENCE.search(before)
    clings = before[-1:].isalnum() or (after_sentence and not after_sentence[1])
    if not title or title.isdigit() or clings:
        return REFERENCE
    # Between two sentences it may be either. A lone space stands before a template or a tag.
    before_sentence = after == " " or after.lstrip(f' \n"“{LINK}')[:1].isupper()
    return HOLE if after_sentence and before_sentence else LINK + as_name(title)


def _template(node: Any, before: str, after: str, language: Language) -> str:
    @cache
    def arguments() -> dict[str, str]:
        values = ((str(p.name).strip(), _render(p.value, language)) for p in node.params)
        return {name: text for name, value in values if (text := value.strip(" " + NAME_END))}

    text, is_citation = render_template(str(node.name), arguments, language)
    if is_citation and _stands_aside(before, after):
        return REFERENCE
    return as_name(text) if len(text) > 1 and text.count(" ") < _MAX_NAME_WORDS else text


def _stands_aside(before: str, after: str) -> bool:
    """Whether a citation is in brackets of its own, clings to a word, or follows a sentence."""
    if before.endswith(("(", f"{REFERENCE}; ", f"{REFERENCE}, ")):
        return after.startswith((")", ";", ","))
    if before[-1:] not in ("", " ", '"', "“"):
        return True
    is_subject = after[:1] in (",", "'", "’") or after.strip()[:1].islower()
    return bool(_AFTER_SENTENCE.search(before)) and not is_subject


def _tag(node: Any, before: str, after: str, language: Language) -> str:
    name = str(node.tag).lower()
    if node.wiki_markup:
        return str(node)
    attributes = "".join(map(str, node.attributes))
    if _HIDDEN.search(attributes):
        return ""
    if name == "br":
        # It may be all that parts a sentence from a heading or from the one before.
        parts_them = before.rstrip(" " + NAME_END)[-1:].isalnum() and after.lstrip()[:1].isupper()
        return HOLE + " " if parts_them else " "
    content = _render(node.contents, language) if node.contents else ""
    if name in _PARAGRAPH_TAGS:
        return PARAGRAPH_END + content + PARAGRAPH_END
    if name == "sup":
        return _superscript(content.translate(_UNPRINTED), before.translate(_UNPRINTED), language)
    if name == "sub":
        after_number = re.search(r"(?<![^\W\d])\d$|[/⁄]$", before)
        return content.translate(_LOWERED) if after_number else content
    if name == "q":
        return f'"{content}"'
    return content if name in _PLAIN_TAGS and not _RESTYLED.search(attributes) else HOLE


def _superscript(content: str, before: str, language: Language) -> str:
    if re.fullmatch(rf"[\[\]\d, {REFERENCE}]*[\]{REFERENCE}]", content):
        return REFERENCE
    if content in language.prose.ordinal_endings or content in ("", "®", "™"):
        return content
    if content.isdecimal() and before.endswith(tuple('.,;"”')):
        return REFERENCE  # A footnote that was numbered by hand.
    if len(before) > 3 and before[-4:].isalpha():
        return HOLE  # Such a footnote, or a power.
    try:
        return quantities.raised(content)
    except ValueError:
        return HOLE
