"""The search for cues in the bytes of a dump, at one speed however many keywords there are."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import re2

# What else a part of a case-folded keyword can stand for in XML, beside its capitals.
_OTHER_SPELLINGS = {
    "ss": ["Ss", "sS", "ß", "ẞ"],
    "i\u0307": ["İ"],
    "i": ["İ"],
    "σ": ["ς"],
    "μ": ["µ"],
    "&": ["&amp;"],
    "<": ["&lt;"],
    ">": ["&gt;"],
    '"': ["&quot;"],
    "'": ["&apos;", "&#39;", "&#039;"],
}
_PART = re.compile("|".join([*_OTHER_SPELLINGS, "."]), re.S)


def keyword_pattern(keywords: Iterable[str]) -> Any:
    """An RE2 pattern for these case-folded texts as XML may write them, in any case."""
    # Byte by byte, so that a summary with broken UTF-8 is searched too.
    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1
    spelt = (b"".join(map(_spellings, _PART.findall(keyword))) for keyword in keywords)
    return re2.compile(b"|".join(spelt), options)


@cache
def _spellings(part: str) -> bytes:
    found = {part, part.lower(), part.upper(), part.title(), *_OTHER_SPELLINGS.get(part, ())}
    found.discard("<")  # That always begins a tag.
    escaped = (b"".join(rb"\x%02x" % byte for byte in each.encode()) for each in sorted(found))
    return b"(?:%b)" % b"|".join(escaped)
