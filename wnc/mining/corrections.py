"""Tells a fix of spelling or grammar from a change of wording, a run of changed words at a time."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise

from rapidfuzz.distance import DamerauLevenshtein

from wnc.mining.language_model import model_folder

# Words that stand in for each other when grammar is mended. Pronouns of different gender,
# modals and quantifiers are left out: changing those changes the stance.
_INTERCHANGEABLE = [
    set(group.split())
    for group in (
        "a an", "who whom which that", "than then", "its it's", "their there they're",
        "your you're",
        "whose who's", "this these", "that those", "less fewer", "to too", "affect effect",
        "of in on at to for from with by into onto upon", "among amongst between", "while whilst",
        "toward towards", "i me", "he him", "she her", "they them", "loose lose", "of have",
    )
]  # fmt: skip
_OPTIONAL = {"a", "an", "the", "that", "of", "to", "in", "on", "and",
             "is", "are", "was", "were", "has", "have", "had", "been"}  # fmt: skip
_CONTRACTIONS = [("can't|cannot", "can not"), ("won't", "will not"), ("n't", " not"),
                 ("'re", " are"), ("'ve", " have"), ("'ll", " will"),
                 (r"\bit's", "it is")]  # fmt: skip
_REGIONAL = re.compile(r"(?<=\wo)u(?=r)|(?<=l)l|(?<=\w)[ao](?=e)|(?<=og)ue|(?<=gram)me")


class _Dictionary:
    """WordNet's lemmas and inflections, which spaCy's model carries for its lemmatizer."""

    def __init__(self) -> None:
        from spacy.lang.en.stop_words import STOP_WORDS
        from spacy.lookups import Lookups

        lookups = Lookups().from_disk(model_folder() / "lemmatizer" / "lookups")
        kinds = ("noun", "verb", "adj", "adv")
        self.function_words = STOP_WORDS
        self.index = {kind: set(lookups.get_table("lemma_index")[kind]) for kind in kinds}
        self.irregular = {kind: lookups.get_table("lemma_exc")[kind] for kind in kinds}
        self.endings = {kind: lookups.get_table("lemma_rules").get(kind, []) for kind in kinds}

    def lemmas(self, word: str, *kinds: str) -> set[str]:
        found = set()
        for kind in kinds:
            stems = {word.removesuffix(a) + b for a, b in self.endings[kind] if word.endswith(a)}
            found |= ({word} | stems) & self.index[kind] | set(self.irregular[kind].get(word, ()))
        return found


_dictionary = cache(_Dictionary)


@lru_cache(maxsize=50_000)
def _is_known(word: str) -> bool:
    dictionary = _dictionary()
    return all(
        part in dictionary.function_words or dictionary.lemmas(part, "noun", "verb", "adj", "adv")
        for part in word.removesuffix("'s").split("-")
    )


def _american(word: str) -> str:
    word = _REGIONAL.sub("", word).replace("is", "iz").replace("ys", "yz")
    return re.sub(r"re(s?)$", r"er\1", word).replace("ence", "ense")


def _respelled(old: str, new: str) -> bool:
    if any(map(str.isdigit, old + new)):
        return False
    if _american(old) == _american(new):
        return True
    slips = DamerauLevenshtein.distance(old, new)
    return slips <= min(3, max(1, len(new) // 3)) and not (_is_known(old) and _is_known(new))


def fixes_spelling(removed: Sequence[str], added: Sequence[str]) -> bool:
    if re.sub(r"\W", "", "".join(removed)) == re.sub(r"\W", "", "".join(added)):
        return True
    return len(removed) == len(added) and all(map(_respelled, removed, added))


def doubled_words(words: Sequence[str]) -> int:
    return sum(a == b and a not in ("had", "that") for a, b in pairwise(words))


def is_slip(word: str, source: Sequence[str]) -> bool:
    """Whether a new word is one of the source's, misspelt or run into the next."""
    if word in source or not word.isalpha() or _is_known(word):
        return False
    return any(
        (word.startswith(old) and word[len(old) :] in _OPTIONAL)
        or (_is_known(old) and _respelled(word, old) and _american(word) != _american(old))
        for old in source
        if len(old) > 4
    )


def _reinflected(old: str, new: str) -> bool:
    if any({old, new} <= group for group in _INTERCHANGEABLE) or _respelled(old, new):
        return True
    old, new = old.removesuffix("'s"), new.removesuffix("'s")
    lemmas = _dictionary().lemmas
    return old == new or any(lemmas(old, kind) & lemmas(new, kind) for kind in ("noun", "verb"))


def _essential(run: Sequence[str]) -> list[str]:
    text = " ".join(run)
    for short, full in _CONTRACTIONS:
        text = re.sub(short, full, text)
    return [word for word in text.split() if word not in _OPTIONAL]


def fixes_grammar(removed: Sequence[str], added: Sequence[str]) -> bool:
    """Inflection, agreement, contractions, and the small words that carry no stance."""
    return any(
        len(old) == len(new) and all(map(_reinflected, old, new))
        for old, new in ((removed, added), (_essential(removed), _essential(added)))
    )
