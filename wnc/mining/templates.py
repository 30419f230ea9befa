"""The text that a template puts into a sentence. An argument that no form explains makes a hole."""

import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from wnc.languages import ENGLISH, Language
from wnc.languages.conventions import PLACEHOLDER, Template, Templates
from wnc.mining import quantities
from wnc.mining.marks import HOLE, PRONUNCIATION, REFERENCE, TAG
from wnc.mining.quantities import Arguments

_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_OUTSIDE_BRACES = re.compile(r"\|(?![^{}]*\})")
# These filters read all of a template's arguments, and judge them themselves.
_WHOLE_TEMPLATE = re.compile(r":(?:measure|symbols|coordinates)\}")


class Printed(NamedTuple):
    text: str
    is_citation: bool = False


def render_template(
    name: str, arguments: Callable[[], Arguments], language: Language = ENGLISH
) -> Printed:
    """A template's text, or the mark that stands for it.

    Args:
        name: As written, with the first argument of a function such as "formatnum:12".
        arguments: Renders those that are not empty, which most templates do not need.
    """
    templates = language.templates
    name = " ".join(name.replace("_", " ").split())[:100]
    function, colon, argument = name.partition(":")
    if colon and function.lower() in map(str.lower, language.namespaces.names("template")):
        function, colon, name = argument.strip(), "", argument.strip()
    function, name = function.lower(), name.lower()
    if name in templates.constants:
        constant = templates.constants[name]
        return Printed(HOLE if constant.strip() and arguments() else constant)
    if templates.references.fullmatch(name):
        return Printed(REFERENCE)
    if templates.pronunciations.fullmatch(name):
        return Printed(PRONUNCIATION)
    given = arguments()
    if colon:
        later = {str(int(key) + 1) if key.isdecimal() else key: given[key] for key in given}
        given = {"1": argument.strip(), **later}
    if entries := _entries(function, templates):
        texts = (
            text
            for entry, from_name in entries
            for text in _texts(entry, {**given, **from_name}, templates)
        )
        return Printed(next(texts, HOLE) or TAG, entries[0][0].citation)
    silent = templates.silent.fullmatch(function) or _is_dated_tag(given, templates)
    return Printed(TAG if silent and templates.wrapped_argument not in given else HOLE)


@lru_cache(maxsize=4096)
def _entries(name: str, templates: Templates) -> list[tuple[Template, Arguments]]:
    return [
        (entry, found.groupdict())
        for entry in templates.text
        if (found := _names(entry.names).fullmatch(name))
    ]


@cache
def _names(names: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile("|".join(names), re.IGNORECASE)


def _is_dated_tag(given: Arguments, templates: Templates) -> bool:
    if not templates.tag_arguments or not given.keys() <= set(templates.tag_arguments):
        return False
    return given.get(templates.tag_arguments[0], "").partition(" ")[0] in templates.months


def _texts(entry: Template, given: Arguments, templates: Templates) -> Iterator[str]:
    for form, needed in _forms(entry.forms):
        explained = given.keys() - entry.ignore <= needed or _WHOLE_TEMPLATE.search(form)
        if needed <= given.keys() and explained:
            try:
                yield _filled(form, given, templates)
            except (LookupError, ValueError):
                continue


@cache
def _forms(forms: tuple[str, ...]) -> list[tuple[str, set[str]]]:
    """Each form with its choices made, and the arguments that it needs."""
    spelt_out = []
    for form in forms:
        choices = (_OUTSIDE_BRACES.split(part) for part in _CHOICE.split(form))
        plain = ("".join(parts) for parts in product(*choices))
        needs = [(text, {name for name, *_ in PLACEHOLDER.findall(text)}) for text in plain]
        spelt_out += sorted(needs, key=lambda choice: -len(choice[1]))
    return spelt_out


def _filled(form: str, given: Arguments, templates: Templates) -> str:
    def fill(placeholder: re.Match[str]) -> str:
        name, filter_name, condition = placeholder.groups()
        if condition is not None:
            quantities.matching(condition, given[name].lower())
            return ""
        return _filtered(filter_name, given[name], given, templates)

    return PLACEHOLDER.sub(fill, form)


def _filtered(name: str | None, value: str, given: Arguments, templates: Templates) -> str:
    filters: dict[str | None, Callable[[], str]] = {
        None: lambda: value,
        "capitals": value.upper,
        "coordinates": lambda: quantities.coordinates(given),
        "count": lambda: quantities.matching(r"\d+", value),
        "currency": lambda: templates.currencies[value.upper()],
        "date": lambda: _filled(templates.date, quantities.date_parts(value), templates),
        "day": lambda: str(int(value)),
        "grouped": lambda: quantities.grouped(value, templates),
        "language": lambda: templates.languages[value.lower()],
        "measure": lambda: quantities.measure(given, templates, abbreviated=False),
        "month": lambda: quantities.month(value, templates),
        "number": lambda: quantities.number(value),
        "raised": lambda: quantities.raised(value),
        "symbols": lambda: quantities.measure(given, templates, abbreviated=True),
        "unit": lambda: templates.units[value][0],
    }
    return filters[name]()
