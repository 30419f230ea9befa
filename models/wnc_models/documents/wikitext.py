"""The prose of wikitext: its paragraphs and list items, outside templates, tables and tags."""

import re
from typing import Any

import mwparserfromhell
from mwparserfromhell import nodes

from wnc_models.documents.prose import Prose

_PIECE = re.compile(r"\r\n?|\n|'{2,}|__[A-Z]+__|[^\r\n'_]+|.")
_ONLY_STYLE = ("big", "center", "div", "font", "p", "small", "span", "u")
_NOT_SHOWN = ("br", "ref")
_LINK_ELSEWHERE = re.compile(r"[^\s:]+:\S")  # A file, a category or another wiki.
# Indented lines are preformatted or quoted, and the others are what is left of broken markup.
_NO_PROSE_LINE = re.compile(r"[*#]*[ \t:;|!=](?<![*#][ \t])|#[A-ZÀ-Ý]{5,}\s*\[\[|(?i:#redirect)")
_BROKEN = re.compile(r"\{[{|]|[|}]\}|\[\[|\]\]|</?[a-z]|<!--", re.I)


class _Reader:
    """Walks the parsed nodes, whose texts add up to the document."""

    def __init__(self, text: str) -> None:
        self.text, self.paragraphs = text, [Prose(text)]
        self._styles: set[int] = set()
        self._begin_line(len(text) - len(text.lstrip("\ufeff")))

    def _end_paragraph(self) -> None:
        self.paragraphs.append(Prose(self.text))

    def _begin_line(self, start: int) -> None:
        self._styles.clear()
        self._skipping = bool(_NO_PROSE_LINE.match(self.text, start))
        self._is_item = self.text.startswith(("*", "#"), start)
        if self._skipping or self._is_item or self.text.startswith(("\r", "\n"), start):
            self._end_paragraph()

    def _add_text(self, start: int, end: int, fixed: bool) -> None:
        for piece in _PIECE.finditer(self.text, start, end):
            if piece[0][0] in "\r\n":
                if self._is_item:
                    self._end_paragraph()
                self.paragraphs[-1].add(*piece.span())
                self._begin_line(piece.end())
            elif piece[0].startswith("''"):
                # Italics and bold are titles and names.
                self._styles ^= {2: {2}, 3: {3}, 4: {3}}.get(len(piece[0]), {2, 3})
            elif not (self._skipping or piece[0].startswith("__")):
                self.paragraphs[-1].add(*piece.span(), fixed or bool(self._styles))

    def read(self, code: Any, start: int, fixed: bool = False) -> None:
        for node in code.nodes:
            end = start + len(str(node))
            self._read_node(node, start, end, fixed)
            start = end

    def _read_node(self, node: Any, start: int, end: int, fixed: bool) -> None:
        tag = str(node.tag).lower() if isinstance(node, nodes.Tag) else None
        if isinstance(node, nodes.Text):
            self._add_text(start, end, fixed)
        elif isinstance(node, nodes.Wikilink):
            if not _LINK_ELSEWHERE.match(str(node.title)):
                label = node.text or node.title
                self.read(label, end - 2 - len(str(label)), True)
        elif isinstance(node, nodes.ExternalLink) and node.title:
            self.read(node.title, end - 1 - len(str(node.title)), True)
        elif isinstance(node, nodes.Heading) or tag in ("table", "hr", "blockquote"):
            self._end_paragraph()
        elif tag in _ONLY_STYLE and not node.self_closing:
            self.read(
                node.contents, self.text.rindex("<", start, end) - len(str(node.contents)), fixed
            )
        elif tag and node.wiki_markup:
            self._skipping |= tag != "li"
        elif not (self._skipping or tag in _NOT_SHOWN or isinstance(node, nodes.Comment)):
            self.paragraphs[-1].add_stand_in(start, end)


def paragraphs(text: str) -> list[Prose]:
    reader, body = _Reader(text), text.lstrip("\ufeff")
    reader.read(mwparserfromhell.parse(body, skip_style_tags=True), len(text) - len(body))
    return [prose for prose in reader.paragraphs if not _BROKEN.search(prose.text)]
