"""Finds a page's paragraphs of prose without parsing them.

A changed line cannot tell whether it lies in a table, template, reference or comment, so the
text is scanned for those first. The scan is linear, whatever is left unclosed.
"""

import re
from collections.abc import Iterator
from functools import cache

from wnc.corpus.edits import differences
from wnc.languages import ENGLISH, Language
from wnc.mining.marks import HOLE, REFERENCE
from wnc.mining.reasons import Dropped, Reason

# Stands between paragraphs that do not follow on from each other, as across a heading.
BREAK = ""

_MAX_CHANGED_SHARE = 0.75
_MAX_MARKS = 100_000
_MAX_LINES = 100_000
_MAX_UNCLOSED_TABLES = 50
_FORMULAS = ("math", "chem", "ce", "hiero", "score")
_BLOCKS = (
    "gallery", "references", "timeline", "imagemap", "pre", "source", "syntaxhighlight", "poem",
    "graph", "mapframe", "templatedata", "includeonly",
)  # fmt: skip
_OPAQUE = "|".join(("ref", "nowiki", *_FORMULAS, *_BLOCKS))
_OPAQUE_START = re.compile(rf"<(?:!--|({_OPAQUE})(?=[\s/>])[^<>]*>)", re.I)
# Templates and links that close on their own line are passed over whole.
_NESTING = r"\{\{[^{}\n]*\}\}|\{\{|\}\}|\{\||\n[ \t]*\|\}(?!\})|<(?i:/?table)\b[^<>]*>"
_BRACKETS = re.compile(r"\[\[|\]\]+|\n\n")
_BOX = re.compile(r"\n *[|}]")
_INDENT = re.compile(r"[ \t:]*")
_HEADING = re.compile(r"=+\s*(.*?)[\s=]*=\s*$")
_SECTION = re.compile(r"\n(?===.{1,400}==(?:[ \t]|<!--.{0,200}-->)*+\n)")
_BLOCK_TAG = re.compile(rf"<(/?(?:table|{_OPAQUE}))(?=[\s>])[^<>]*+(?<!/)>", re.I)
_TABLE_END = re.compile(r"\|\}(?!\})")
_IN_ITALICS = re.compile(r"''(?!')(.*)''\W*$")
_LINE_OF_MARKUP = re.compile(r"(?:\s|\{\{[^{}]*\}\}|\[\[:?[\w -]+:[^\[\]]*\]\]|__[A-Z]+__)*+$")


def changed_sections(before: str, after: str) -> tuple[str, str]:
    """Both texts without the sections that they share, unless markup runs across a heading."""
    old, new = _SECTION.split(before), _SECTION.split(after)
    kept_old, kept_new = [], []
    pieces: list[str] = []
    position = 0
    for gone, come in differences(old, new):
        # The headings back to the last main one say whether this lies in an appendix.
        main = max(position, gone.start - 1)
        while main > position and old[main].startswith("==="):
            main -= 1
        above = old[main : gone.start]
        headings = [text.partition("\n")[0] for text in above if text.startswith("==")]
        kept_old.append("\n".join(headings + old[gone.start : gone.stop]))
        kept_new.append("\n".join(headings + new[come.start : come.stop]))
        pieces += "\n".join(old[position:main]), *above
        position = gone.stop
    # Where most of the page changed, sections may have moved, and paragraphs match better.
    mostly_shared = sum(map(len, kept_old)) < _MAX_CHANGED_SHARE * len(before)
    # A box that opens before a change and closes after it leaves these pieces unclosed.
    if mostly_shared and all(map(_is_closed, (*kept_old, *kept_new, *pieces))):
        return "\n".join(kept_old), "\n".join(kept_new)
    return before, after


def _is_closed(text: str) -> bool:
    """Whether every comment, template, table and block that opens in the text also closes in it."""
    if (
        text.rfind("<!--") > text.rfind("-->")
        or text.rfind("{{") > text.rfind("}}")
        or text.count("{{") != text.count("}}")
        or text.count("{|") != len(_TABLE_END.findall(text))
    ):
        return False
    tags = [tag.lower() for tag in _BLOCK_TAG.findall(text)]
    last = {tag.lstrip("/"): tag for tag in tags}
    all_closed = all(tag[0] == "/" for tag in last.values())
    return all_closed and tags.count("table") == tags.count("/table")


def paragraphs(wikitext: str, language: Language = ENGLISH) -> list[str]:
    """The wikitext of each paragraph and list item, with `BREAK` where something else stands."""
    text = _without_blocks(_without_opaque(wikitext.replace("\r\n", "\n")), language)
    if text.count("\n") > _MAX_LINES:
        raise Dropped(Reason.TOO_LARGE)
    found: list[str] = []
    lines: list[str] = []
    appendix_level = possible_level = 0
    for line in [*text.split("\n"), ""]:
        first = line[:1]
        markup_only = (first in "{[_" or first.isspace()) and _LINE_OF_MARKUP.match(line)
        heading = first == "=" and len(line) < 500 and _HEADING.match(line.replace(REFERENCE, ""))
        if not (markup_only or heading or first in "*#:;|! " or line.startswith("----")):
            if not appendix_level:
                lines.append(line)
            continue
        if lines and markup_only and first == "{" and lines[-1].rstrip()[-1:].isalnum():
            lines.append(line)  # A template in the middle of a wrapped sentence.
            continue
        if lines:
            found.append(" ".join(lines))
            lines = []
        if heading:
            level = len(line) - len(line.lstrip("="))
            if not appendix_level or level <= appendix_level:
                appendix_level = level if language.prose.appendices.fullmatch(heading[1]) else 0
            if not possible_level or level <= possible_level:
                possible = language.prose.possible_appendices.fullmatch(heading[1])
                possible_level = level if possible else 0
        if not markup_only:
            is_item = first and first in "*#:" and not (appendix_level or possible_level)
            found.append(_item(line, language) if is_item else BREAK)
    return found


def _item(line: str, language: Language) -> str:
    """The text of a list item or indented line, unless it points the reader elsewhere."""
    item = line.lstrip("*#: ")
    italics = _IN_ITALICS.match(item)
    is_remark = italics and (line[0] == ":" or "''" not in italics[1])
    is_hatnote = is_remark or language.prose.hatnotes.match(item.lstrip("'([ "))
    return BREAK if is_hatnote or item.startswith(("[http", ";")) else item


@cache
def _end_tag(name: str) -> re.Pattern[str]:
    return re.compile(rf"</{name}\s*>" if name else "-->", re.I)


def _without_opaque(text: str) -> str:
    """Take out comments and the tags whose content is not wikitext. Unclosed tags stay."""
    pieces: list[str] = []
    position = 0
    unclosed = set()
    for start in _bounded(_OPAQUE_START.finditer(text)):
        name = (start[1] or "").lower()
        if start.start() < position or name in unclosed:
            continue
        end = start if start[0].endswith("/>") else _end_tag(name).search(text, start.end())
        if not end and name:
            unclosed.add(name)
            continue
        pieces.append(text[position : start.start()])
        position = end.end() if end else len(text)
        if name == "ref":
            pieces.append(REFERENCE)
        elif name == "nowiki" and end:
            # An empty one keeps the apostrophes on either side from making one run.
            content = text[start.end() : end.start()][:2000] or "\u200b"
            pieces += (f"&#{ord(character)};" for character in content)
        elif name:
            pieces.append(HOLE if name in _FORMULAS else "\n;\n")
        elif pieces[-1].endswith("\n") and text.startswith("\n", position):
            position += 1  # A comment on a line of its own does not end the paragraph.
    return "".join(pieces) + text[position:]


def _without_blocks(text: str, language: Language) -> str:
    """Take out tables, images and boxes, and put each other template on one line."""
    pieces: list[str] = []
    position = 0
    for start, end, kind in _outermost(text, language):
        pieces.append(text[position:start])
        position = end
        own_line = _at_line_start(text, start) or text.endswith(("}}", "]]"), 0, start)
        if kind == "template" and not (own_line and _BOX.search(text, start, end)):
            pieces.append(text[start:end].replace("\n", " "))
            continue
        pieces.append({"table": "\n;\n", "template": "\n", "image": ""}[kind])
        # A space left at the start of a line would make it preformatted text.
        while (own_line or kind == "table") and text.startswith(" ", position):
            position += 1
    return "".join(pieces) + text[position:]


def _at_line_start(text: str, position: int) -> bool:
    start = text.rfind("\n", max(0, position - 20), position) + 1
    return bool(_INDENT.fullmatch(text, start, position))


@cache
def _nesting(language: Language) -> re.Pattern[str]:
    return re.compile(rf"{_NESTING}|\[\[(?i:\s*{language.namespaces.pattern('file')}\s*:)")


def _outermost(text: str, language: Language) -> list[tuple[int, int, str]]:
    """The spans of tables, images, and templates that nest or run over lines."""
    spans: list[tuple[int, int, str]] = []
    open_: dict[str, list[int]] = {"template": [], "table": []}
    skip_to = 0

    def close(start: int, end: int, kind: str) -> None:
        while spans and spans[-1][1] > start:
            start = min(start, spans.pop()[0])
        spans.append((start, end, kind))

    for mark in _bounded(_nesting(language).finditer(text)):
        token, start = mark[0], mark.start()
        if start < skip_to or (token.startswith("{{") and token != "{{"):
            continue
        if token == "{{":
            open_["template"].append(start)
        elif token.startswith("[["):
            skip_to, closed = _end_of_image(text, mark.end())
            if closed:
                close(start, skip_to, "image")
        elif token[:2].lower() == "<t" or (token == "{|" and _at_line_start(text, start)):
            open_["table"].append(start)
        elif token != "{|" and open_[kind := "template" if token == "}}" else "table"]:
            opened = open_[kind].pop()
            close(opened, mark.end(), kind)
            while kind == "template" and open_["table"] and open_["table"][-1] > opened:
                open_["table"].pop()
    if open_["table"]:
        # A table may be closed by a template, so it is taken to end with its section.
        for start in open_["table"][:_MAX_UNCLOSED_TABLES]:
            section_end = text.find("\n==", start)
            spans.append((start, len(text) if section_end < 0 else section_end, "table"))
        overlapping, spans[:] = sorted(spans), []
        for start, end, kind in overlapping:
            if not spans or end > spans[-1][1]:
                close(start, end, kind)
    return spans


def _end_of_image(text: str, start: int) -> tuple[int, bool]:
    depth = 1
    for bracket in _BRACKETS.finditer(text, start):
        if bracket[0] == "\n\n":
            return bracket.start(), False
        depth += 1 if bracket[0] == "[[" else -(len(bracket[0]) // 2)
        if depth <= 0:
            return bracket.end(), True
    return len(text), False


def _bounded(marks: Iterator[re.Match[str]]) -> Iterator[re.Match[str]]:
    for count, mark in enumerate(marks):
        if count > _MAX_MARKS:
            raise Dropped(Reason.TANGLED_MARKUP)
        yield mark
