"""The sentences of a document that may be edited."""

import re
from collections.abc import Iterable, Iterator
from importlib import import_module

from wnc.languages import Language
from wnc.mining.sentences import split_sentences
from wnc_models.documents import plain
from wnc_models.documents.prose import Prose
from wnc_models.settings import Markup

# A quotation that is not closed runs on to the end of its paragraph, as a long one does.
_QUOTATION = re.compile(
    r"""(?<![\w"])"[^"]*"?|“[^”]*”?|„[^“”]*[“”]?|«[^»]*»?|``(?:(?!'').){0,2000}''"""
    r"""|(?<![\w'])['‘](?=[^\W\d])(?:[^'‘’]|(?<=\w)['’](?=\w)){1,2000}['’](?!\w)""",
    re.S,
)
_NOT_WORDING = re.compile(
    r"(?<![\w./\\-])[\w./\\-]{0,200}\w\.[A-Za-z][A-Za-z0-9]{1,4}\b(?:/\S*)?"  # A file or a site.
    r"|(?<!\S)(?:[~.]{0,2}/|[A-Z]:\\)\S+|\b[^\W_]+_\w+"  # A path, or a name in a program.
    # Markup that the parser in use does not know.
    r"|\{\{[^{}]*(?:\}\})?|\{%[^%]*%\}|\[\[[^\[\]]*(?:\]\])?|\[\^[^\[\]]*\]:?|\]\([^()]*\)"
    r"|</?[A-Za-z][^<>]*>|~~[^~]*~~|\$\$[^$]*\$\$|\$[^\s\d$][^$\n]*\$"
)
_MODULES = {Markup.TEXT: "plain", Markup.MARKDOWN: "markdown", Markup.WIKITEXT: "wikitext"}


def _sentence_spans(paragraph: str, language: Language) -> Iterator[tuple[int, int]]:
    position = 0
    for sentence in split_sentences(paragraph, language, cased=not paragraph.islower()):
        start = paragraph.index(sentence, position)
        position = start + len(sentence)
        yield start, position


def find_sentences(text: str, markup: Markup, language: Language, lines: bool) -> Iterator[Prose]:
    """Each sentence of prose, with its quotations, links and file names marked as fixed.

    Args:
        text: The document.
        markup: What it is written in.
        language: Whose abbreviations end no sentence.
        lines: Take each line of prose as one sentence.
    """
    paragraphs: Iterable[Prose]
    if lines and markup is Markup.TEXT:
        paragraphs = plain.lines(text)
    else:
        paragraphs = import_module(f"wnc_models.documents.{_MODULES[markup]}").paragraphs(text)
    for prose in paragraphs:
        prose.fix(_QUOTATION)
        prose.fix(_NOT_WORDING)
        by_line = (line.span() for line in plain.LINE.finditer(prose.text))
        for start, end in by_line if lines else _sentence_spans(prose.text, language):
            if start < end:
                yield prose.part(start, end)
