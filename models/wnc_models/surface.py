"""From a system's lower-case changes to edits of the text as it was written."""

import re
from collections.abc import Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from wnc.corpus.edits import WORD, Replacement
from wnc_models.passage import CLOSERS, OPENERS, Passage

_ATOM = re.compile(r"\w+|\S")
_JOINERS = (",", "-", "/")
_VOWEL_SOUND = re.compile(
    r"(?!eu|ewe|onc?e\b|uni(?![mn]|de)|u[bkrst][aeiour]|unanim|unesco|u$|uk$)[aeiou]"
    r"|hour|hono|honest|heir|8|1[18](?:\d\d)?(?!\d)"
)
_NEVER_A_NAME = frozenset(
    "a an the this that these those he she it they we his her its their in on at there".split()  # noqa: SIM905
)
_SELDOM_A_NAME = frozenset(("may", "will", "can", "who", "us", "best", "most", "some", "many"))
_DASHES = ("—", "–")
_ARTICLES = ("a", "an")
# A model reads and writes "U.S.", "2.5" and "1,000" with these spaces in them.
_STRAY_SPACE = re.compile(
    r"(?<=\b[^\W\d]\.) (?=[^\W\d]\.)|(?<=\d\.) (?=\d)|(?<=\d,)(?<!\d{4},) (?=\d{3}\b)"
)


class Change(NamedTuple):
    """`sentence.tokens[start:end]` becomes `text`, which is lower-case."""

    start: int
    end: int
    text: str


def clean_deletions(sentence: Passage, index: int) -> list[tuple[int, int]]:
    """The ways to delete a word that strand no punctuation, as marks taken (left, right)."""
    if sum(sentence.is_word) == 1:
        return []
    tokens = sentence.tokens
    before, after = tokens[index - 1] if index else "", "".join(tokens[index + 1 : index + 2])
    opens_quote = before == '"' and tokens[:index].count('"') % 2 == 1
    if before + after in ("()", "[]") or (opens_quote and after == '"'):
        return [(1, 1)]
    if after in (",", ";") and (opens_quote or before in ("", ";", ":", "(")):
        return [(0, 1)]
    if before == after == ",":
        return [(0, 1), (1, 1)]
    if before in _DASHES and after in _DASHES:
        return [(1, 1)]
    if before in (",", ";", ":", *_DASHES) and (not after or after in CLOSERS):
        return [(1, 0)]
    return [(0, 0)] + [(1, 0)] * (before in _JOINERS) + [(0, 1)] * (after in _JOINERS)


def changes_towards(copies: Sequence[str], text: str) -> list[Change]:
    """How a generated text differs from its source, in whole tokens.

    `copies` has each token as the generator would copy it: perhaps without accents, or as nothing.
    """
    old = [_ATOM.findall(copy.lower()) for copy in copies]
    text = text.lower()
    new = list(_ATOM.finditer(text))
    matcher = SequenceMatcher(None, [a for atoms in old for a in atoms], [a[0] for a in new], False)
    matched = {a + i: b + i for a, b, size in matcher.get_matching_blocks() for i in range(size)}
    kept, atom = [], 0
    for index, atoms in enumerate(old):
        first = matched.get(atom, -1)
        if atoms and all(matched.get(atom + i) == first + i for i in range(len(atoms))):
            kept.append((index, first, first + len(atoms)))
        atom += len(atoms)
    changes, start, new_start = [], 0, 0
    for end, new_end, next_new_start in [*kept, (len(old), len(new), 0)]:
        removed, added = [i for i in range(start, end) if old[i]], new[new_start:new_end]
        if removed or added:
            span = (removed[0], removed[-1] + 1) if removed else (end, end)
            changes.append(Change(*span, text[added[0].start() : added[-1].end()] if added else ""))
        start, new_start = end + 1, next_new_start
    return changes


def merged(changes: Iterable[Change]) -> list[Change]:
    """Changes in order, with those that touch made one."""
    result: list[Change] = []
    for start, end, text in changes:
        if result and result[-1].end >= start:
            earlier = result.pop()
            start, end, text = (
                earlier.start,
                max(end, earlier.end),
                f"{earlier.text} {text}".strip(),
            )
        result.append(Change(start, end, text))
    return result


def changed_view(sentence: Passage, changes: Sequence[Change]) -> str:
    tokens = list(sentence.tokens)
    for change in reversed(changes):
        tokens[change.start : change.end] = [change.text]
    return Passage(" ".join(tokens)).view


def edits_for(
    sentence: Passage, changes: Sequence[Change], spellings: Mapping[str, str], english: bool = True
) -> list[Replacement]:
    """Edits that make the changes, and mend the capital or article that they would leave wrong.

    `spellings` has the words that are written with capitals in the middle of a sentence. Only
    `english` text has "a" and "an" mended, as "a" is a word of other languages too.
    """
    edits, quotes_added = [], 0
    mended: dict[int, str] = {}
    for change in changes:
        change = _with_emphasis(sentence, change._replace(text=_STRAY_SPACE.sub("", change.text)))
        change = _with_fitting_article(sentence, change) if english else change
        quotes_before = sentence.tokens[: change.start].count('"') + quotes_added
        text = _cased(sentence, change, spellings, english)
        edits.append(_spaced_edit(sentence, change._replace(text=text), quotes_before))
        quotes_added += text.count('"') - sentence.tokens[change.start : change.end].count('"')
        _mend_neighbours(sentence, change, english, mended)
    for index, word in mended.items():
        if word != sentence.written(index):
            start, end = sentence.spans[index]
            edits.append(Replacement(start=start, end=end, replacement=word))
    return sorted(edits, key=lambda edit: (edit["start"], edit["end"]))


def _with_emphasis(sentence: Passage, change: Change) -> Change:
    """A deleted word takes Markdown's asterisks with it."""
    start, end, text = change
    spans = sentence.spans
    while (
        not text
        and 0 < start < end < len(spans)
        and sentence.text[spans[start][0] - 1] == sentence.text[spans[end - 1][1]] == "*"
    ):
        start, end = start - 1, end + 1
    return Change(start, end, text)


def _with_fitting_article(sentence: Passage, change: Change) -> Change:
    """A system that ends its words with an article has not heard the word that follows."""
    start, end, text = change
    rest, space, last = text.rpartition(" ")
    # In place of an article the choice is the system's, and in "plan B" a letter is no article.
    old = " ".join(sentence.tokens[start:end])
    is_meant = not rest and (len(old) == 1 or old in _ARTICLES)
    if last not in _ARTICLES or is_meant or end == len(sentence.tokens):
        return change
    article = _article_before(sentence.written(end), end in sentence.verbatim)
    return change._replace(text=rest + space + (article or last))


def _article_before(following: str, is_verbatim: bool) -> str | None:
    """None where the spelling does not tell the sound, as of an abbreviation."""
    # A number in markup may only stand in for a template.
    unsure = (following.isupper() and len(following) < 5) or (is_verbatim and following.isdecimal())
    if unsure or not WORD.match(following):
        return None
    return "an" if _VOWEL_SOUND.match(following.lower()) else "a"


def _capitalised(text: str) -> str:
    return WORD.sub(lambda word: word[0][0].upper() + word[0][1:], text, count=1)


def _opens_with_capital(sentence: Passage, change: Change) -> bool:
    """Whether the change is at the capitalised start of the sentence or of a quotation."""
    before = sentence.tokens[: change.start]
    quoted = before[-1:] == ['"'] and before.count('"') % 2 == 1
    first = WORD.search(sentence.text, sentence.spans[change.start - 1][1] if before else 0)
    at_start = quoted or not any(token[0].isalpha() for token in before)
    return at_start and bool(first and first[0][0].isupper())


def _cased(sentence: Passage, change: Change, spellings: Mapping[str, str], english: bool) -> str:
    if sentence.text.islower():
        return change.text
    if sentence.text.isupper():
        return change.text.upper()
    own = {
        token: sentence.written(i)
        for i, token in enumerate(sentence.tokens)
        if i and (token not in _SELDOM_A_NAME or change.start <= i < change.end)
    }
    known = ({"i": "I"} if english else {}) | {
        t: w for t, w in own.items() if t not in _NEVER_A_NAME
    }
    text = WORD.sub(lambda w: known.get(w[0]) or spellings.get(w[0], w[0]), change.text)
    if "’" in sentence.text:
        text = text.replace("'", "’")
    old = sentence.written(change.start) if change.start < change.end else ""
    titled = old[:1].isupper() and not old.isupper()
    return _capitalised(text) if titled or _opens_with_capital(sentence, change) else text


def _touch(left: str, right: str, quotes_before_right: int) -> bool:
    """Whether ordinary prose has no space between these tokens."""
    in_quote = quotes_before_right % 2 == 1
    joiners = ("/", '"') if in_quote else ("/",)
    return right in CLOSERS or left in OPENERS or left in joiners or right in joiners


def _spaced_edit(sentence: Passage, change: Change, quotes: int) -> Replacement:
    start, end, text = change
    spans, tokens, is_word = sentence.spans, sentence.tokens, sentence.is_word
    low = spans[start - 1][1] if start else spans[0][0]
    high = spans[end][0] if end < len(spans) else spans[-1][1]
    left = sentence.text[low : spans[start][0] if start < end else high]
    right = sentence.text[spans[end - 1][1] : high] if start < end else ""
    has_before, has_after = start > 0, end < len(tokens)
    new = Passage(text)
    if not new.tokens:
        attached = not (has_before and has_after) or (
            (not left and not is_word[start - 1] and tokens[start] not in CLOSERS)
            or (not right and not is_word[end])
        )
        wider = max(left, right, key=lambda gap: (gap.count("\n"), bool(gap)))
        replacement = "" if attached else wider or " "
    else:
        replacement = ""
        for i, token in enumerate(new.tokens):
            previous = new.tokens[i - 1] if i else tokens[start - 1]
            if i:
                gap = text[new.spans[i - 1][1] : new.spans[i][0]]
                replacement += "" if _touch(previous, token, quotes) else gap
            elif start < end and is_word[start] and new.is_word[0]:
                replacement += left
            elif has_before and not _touch(previous, token, quotes):
                replacement += left or " "
            replacement += new.written(i)
            quotes += token == '"'
        if start < end and is_word[end - 1] and new.is_word[-1]:
            replacement += right
        elif has_after and not _touch(new.tokens[-1], tokens[end], quotes):
            replacement += right or " "
    if left and replacement.startswith(left):
        low, replacement = low + len(left), replacement[len(left) :]
    if right and replacement.endswith(right):
        high, replacement = high - len(right), replacement[: -len(right)]
    return Replacement(start=low, end=high, replacement=replacement)


def _mend_neighbours(
    sentence: Passage, change: Change, english: bool, mended: dict[int, str]
) -> None:
    """Adds to `mended`, which has the new spelling of tokens by their index."""
    start, end, text = change
    tokens = sentence.tokens
    has_after = end < len(tokens)
    if has_after and sentence.is_word[end] and _opens_with_capital(sentence, change):
        following = sentence.written(end)
        if not text and following.islower():
            mended[end] = _capitalised(following)
        elif WORD.search(text) and start == end and tokens[end] in _NEVER_A_NAME:
            mended[end] = following if sentence.text.isupper() else following.lower()
    if english and start and tokens[start - 1] in _ARTICLES and (text or has_after):
        written = sentence.written(start - 1)
        fitting = _article_before(
            text or sentence.written(end), not text and end in sentence.verbatim
        )
        if fitting and not (written == "A" and start > 1):  # "Vitamin A" has no article.
            ending = fitting[1:].upper() if sentence.text.isupper() else fitting[1:]
            mended[start - 1] = mended.get(start - 1, written)[0] + ending
