"""A paragraph of wikitext as the sentences that a reader sees."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from typing import NamedTuple

from wnc.languages import ENGLISH, Language
from wnc.mining.dictionary import dictionary
from wnc.mining.marks import GLUE, HOLE, LINK, NAME_END, PARAGRAPH_END, REFERENCE, TAG
from wnc.mining.rendering import SENTENCE_END, render
from wnc.mining.sentences import sentence_spans
from wnc.mining.stops import Evidence

_PLACED = re.compile(f"([{REFERENCE}{LINK}{NAME_END}{TAG}])")
_TYPED_FOOTNOTE = re.compile(r"\[(?<!\b\w\[)\d{1,3}\]")
_CAPITAL_AFTER_REFERENCE = re.compile(rf"{REFERENCE} (?={LINK}?([\w-]+) {LINK}?(\w))")
_SPACED_REFERENCE = re.compile(rf" {REFERENCE}++ ?(?=[,.;:]|(\w+))")
# Each is tried only where its mark occurs, and begins with a rare character for a quick search.
_TIDYING = [
    (mark, re.compile(pattern), replacement)
    for mark, pattern, replacement in (
        # The end of a name matters only beside a stop, and a tag only after one.
        (NAME_END, rf"{NAME_END}(?<![.!?].)(?!\.)", ""),
        (TAG, rf" {TAG}++(?=[,.;:!?)])", ""),
        (TAG, rf"({SENTENCE_END}[{REFERENCE}{TAG}]{{0,20}}{TAG})(?= )|{TAG}", r"\1"),
        (TAG, r"  +", " "),
        # A template that clings to the end of a sentence is a tag on it.
        (
            HOLE,
            rf"(?<=\w[\w{NAME_END}])({SENTENCE_END}{REFERENCE}*){HOLE}+(?= |$|{REFERENCE})",
            r"\1",
        ),
        (REFERENCE, rf"[(\[](?: ?{REFERENCE}[,;]?)+ ?[)\]]", REFERENCE),
        # A note is sometimes all that parts two sentences or words.
        (
            REFERENCE,
            rf"({REFERENCE}(?<=[^ (\"“‘'—–/{REFERENCE}-].){REFERENCE}*+)(?={LINK}?\w)",
            r"\1 ",
        ),
        (
            REFERENCE,
            rf"{REFERENCE}(?:[,;]? ?{REFERENCE})+",
            lambda run: REFERENCE * run[0].count(REFERENCE),
        ),
        (f" {REFERENCE}", rf" ({REFERENCE}+) ?(?=[ ,.;:!?)]|$)", r"\1"),
        (f"{REFERENCE} ", rf"{REFERENCE} (?=[,.;:)](?: |$))", REFERENCE),
        (f"{REFERENCE}.", rf"[.,]{NAME_END}?({REFERENCE}+)\.(?= |$)", r".\1"),
        (f"{LINK} ", f"{LINK} ", f" {LINK}"),
        ("  ", "  +", " "),
    )
]


class Sentence(NamedTuple):
    text: str
    references: int = 0
    links: int = 0
    holes: int = 0
    # Whether it is in doubt that it begins or ends here, or that it is only one.
    unsure: bool = False


def read_paragraph(wikitext: str, language: Language = ENGLISH) -> list[Sentence]:
    """The sentences of one of `paragraphs`. Raises `Dropped` where its markup is tangled."""
    text = _TYPED_FOOTNOTE.sub(REFERENCE, render(wikitext, language))
    return [
        sentence
        for part in text.split(PARAGRAPH_END)
        for piece in _split_at_missing_stops(_tidied(part, language), language)
        for sentence in _sentences(piece, language)
    ]


def _tidied(marked: str, language: Language) -> str:
    def hole_if_object(reference: re.Match[str]) -> str:
        """In "according to [1], it fell" the reference stands for words."""
        start, lists = reference.start(), language.sentences
        word = reference.string[max(0, start - 20) : start].rpartition(" ")[2].lower()
        wants_object = word in lists.linking_words and word not in lists.articles
        lacks_it = not reference[1] or reference[1] in lists.conjunctions
        return HOLE * (wants_object and lacks_it) + reference[0]

    marked = _SPACED_REFERENCE.sub(hole_if_object, " ".join(marked.split()))
    for mark, pattern, replacement in _TIDYING:
        if mark in marked:
            marked = pattern.sub(replacement, marked)
    return marked


def _split_at_missing_stops(marked: str, language: Language) -> Iterator[str]:
    """A full stop is easily lost behind a reference. A capital on a common word gives that away."""
    start = 0
    for found in _CAPITAL_AFTER_REFERENCE.finditer(marked):
        before = marked[max(0, found.start() - 20) : found.start()].rstrip(REFERENCE)[-1:]
        word = found[1]
        if not (word[0].isupper() and word[1:].islower() and found[2].islower()):
            continue
        # After a comma, "May" or "Church" is far likelier to be a name.
        is_common = before.isalnum() and f" {word.lower()} " in marked
        opens = (before.isalnum() or before == ",") and word in language.sentences.openers
        if opens or is_common:
            yield marked[start : found.end()]
            start = found.end()
    yield marked[start:]


def _sentences(marked: str, language: Language) -> list[Sentence]:
    parts = _PLACED.split(marked)
    visible = "".join(parts[::2])
    places: dict[str, list[int]] = {REFERENCE: [], LINK: [], NAME_END: [], TAG: []}
    position = 0
    for text, mark in zip(parts[::2], parts[1::2], strict=False):
        position += len(text)
        places[mark].append(position)

    def count(mark: str, start: int, end: int) -> int:
        return bisect_left(places[mark], end) - bisect_left(places[mark], start)

    words = dictionary(language)
    notes = {*places[REFERENCE], *places[TAG]}
    name_ends = {*places[NAME_END], *(hole.end() for hole in re.finditer(HOLE, visible))}
    evidence = Evidence(notes, name_ends, words.is_known, words.is_no_name)
    sentences = []
    # To the splitter a hole is a name, so that it may begin or end a sentence.
    for start, end, sure in sentence_spans(visible.replace(HOLE, "X"), evidence, language):
        text = visible[start:end].replace(GLUE, " ").strip()
        if holes := text.count(HOLE):
            text = text.replace(HOLE, "")
        if holes or "  " in text:
            text = " ".join(text.split())
        if text:
            # A reference belongs to the sentence before it, and a link to the one that it is in.
            references = count(REFERENCE, start + 1, end + 1)
            sentences.append(Sentence(text, references, count(LINK, start, end), holes, not sure))
    return sentences
