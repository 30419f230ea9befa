"""How a language and its wiki write: the tables of a language pack that turn wikitext into text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from wnc.languages.entries import NOTHING, CasedPatterns, EntryError, Patterns, any_of

WordSet = frozenset[str]
# In a template's form: {argument}, {argument:filter}, or the condition {argument=pattern}.
PLACEHOLDER = re.compile(r"\{([\w -]+)(?::(\w+)|=([^}]*))?\}")
FILTERS = (
    "capitals", "coordinates", "count", "currency", "date", "day", "grouped", "language", "measure",
    "month", "number", "raised", "symbols", "unit",
)  # fmt: skip


@dataclass(frozen=True)
class Prose:
    """What on a page is prose."""

    appendices: Patterns = NOTHING
    # Headings of an appendix or of an ordinary section, in which only paragraphs are read.
    possible_appendices: Patterns = NOTHING
    hatnotes: CasedPatterns = NOTHING
    # What follows a "[" in a note that was typed into the text.
    typed_notes: Patterns = NOTHING
    # Endings that are raised only for their looks, as in 4<sup>th</sup>.
    ordinal_endings: WordSet = frozenset()
    # Matches just after the apostrophe in ''Jaws'''s and ''Times'''.
    possessive: CasedPatterns = NOTHING


@dataclass(frozen=True)
class Sentences:
    """Where sentences end. An abbreviation in lower case also stands for its capitalised form."""

    # Capitalised, these begin a sentence far more often than they continue a name.
    openers: WordSet = frozenset()
    openers_also_names: WordSet = frozenset()
    # Articles, prepositions and conjunctions: what a title leaves in lower case.
    linking_words: WordSet = frozenset()
    # No sentence ends with one of these, or with one of `articles` and an abbreviation.
    never_last: WordSet = frozenset()
    articles: WordSet = frozenset()
    conjunctions: WordSet = frozenset()
    # Abbreviations, by where they stand.
    titles: WordSet = frozenset()
    connectives: WordSet = frozenset()
    before_numbers: WordSet = frozenset()
    before_or_after_names: WordSet = frozenset()
    often_last: WordSet = frozenset()
    sometimes_last: WordSet = frozenset()
    # By abbreviations, the words that carry on a name after them, as in "U.S. Army".
    name_parts: Mapping[str, WordSet] = field(default_factory=dict)
    # Whole words whose first letters may be an abbreviation that no list has, as in "Min.".
    offices: WordSet = frozenset()
    # Letters that stand for a grade or a place as often as for a name.
    letters_as_words: WordSet = frozenset()
    # Words after which a single letter is no initial, as in "vitamin C".
    lettered: WordSet = frozenset()
    speech_verbs: WordSet = frozenset()
    # Whether a full stop makes a number an ordinal, as in German.
    ordinal_stop: bool = False

    @cached_property
    def abbreviations(self) -> WordSet:
        """All that are listed, in lower case."""
        names = self.titles | self.before_or_after_names | self.often_last | self.sometimes_last
        return frozenset(map(str.lower, names | self.connectives | self.before_numbers))

    @cached_property
    def office_beginnings(self) -> WordSet:
        return frozenset(word[:end] for word in self.offices for end in range(2, len(word)))

    @cached_property
    def name_parts_after(self) -> Mapping[str, WordSet]:
        return {key: words for keys, words in self.name_parts.items() for key in keys.split()}


@dataclass(frozen=True)
class Template:
    """Templates that print text. The first of `forms` that accounts for every argument applies.

    A form may hold choices, as in "[{1}|{2:month} {1}]". A named group in `names` is an argument.
    """

    names: tuple[str, ...]
    forms: tuple[str, ...]
    # Arguments that leave the words as they are.
    ignore: WordSet = frozenset()
    # A citation counts as a reference where it stands beside the sentence, and not in it.
    citation: bool = False

    def __post_init__(self) -> None:
        any_of(self.names, "{}", "names")
        for form in self.forms:
            for _, name, condition in PLACEHOLDER.findall(form):
                any_of((condition or ".",), "{}", "forms")
                if name and name not in FILTERS:
                    raise EntryError("forms", f"has no filter '{name}'; try {', '.join(FILTERS)}")


@dataclass(frozen=True, eq=False)
class Templates:
    """What templates print. Patterns match a whole name, in lower case."""

    text: tuple[Template, ...] = ()
    constants: Mapping[str, str] = field(default_factory=dict)
    references: Patterns = NOTHING
    pronunciations: Patterns = NOTHING
    silent: Patterns = NOTHING
    # An unknown template is a maintenance tag if it has only these arguments, the first a month.
    tag_arguments: tuple[str, ...] = ()
    # The argument in which a silent template is wrapped round the words that it questions.
    wrapped_argument: str = "text"
    months: tuple[str, ...] = ()
    # A form with the arguments year, month and day.
    date: str = "{day:day} {month:month} {year}"
    thousands_separator: str = ","
    decimal_separator: str = "."
    # By code: the symbol, and the name in the singular if "10-mile" can be made of it.
    units: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Codes whose symbol is a word in the plural, such as "acres".
    units_in_words: WordSet = frozenset()
    unit_multiples: Mapping[str, str] = field(default_factory=dict)
    ranges: Mapping[str, str] = field(default_factory=dict)
    currencies: Mapping[str, str] = field(default_factory=dict)
    languages: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Words:
    """What tells a correction from a change of wording. Rewrites are [pattern, replacement]."""

    commonest: WordSet = frozenset()
    function_words: WordSet = frozenset()
    interchangeable: tuple[WordSet, ...] = ()
    # Groups of endings that make forms of one word, such as "-o -a -os -as".
    inflections: tuple[WordSet, ...] = ()
    optional: WordSet = frozenset()
    may_be_doubled: WordSet = frozenset()
    possessive: str = ""
    contractions: tuple[tuple[str, ...], ...] = ()
    regional_spellings: tuple[tuple[str, ...], ...] = ()

    def __post_init__(self) -> None:
        for entry in ("contractions", "regional_spellings"):
            for rewrite in getattr(self, entry):
                if len(rewrite) != 2:
                    raise EntryError(entry, f"takes [pattern, replacement], not {list(rewrite)}")
                try:
                    any_of(rewrite[:1], "{}", entry).sub(rewrite[1], "")
                except (re.error, IndexError) as error:
                    raise EntryError(entry, f"cannot put in '{rewrite[1]}': {error}") from None
