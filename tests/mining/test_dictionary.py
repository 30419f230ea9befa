from wnc.languages import ENGLISH
from wnc.mining.dictionary import _KINDS, dictionary
from wnc.mining.language_model import import_spacy


def test_kinds_of_words_have_the_keys_that_spacy_gives_them():
    assert {kind: import_spacy().strings.get_string_id(kind) for kind in _KINDS} == _KINDS


def test_each_kind_of_word_is_known_with_its_inflections():
    words = dictionary(ENGLISH)
    assert all(map(words.is_known, ["geese", "sought", "happier", "rapidly"]))
    assert not words.is_known("recieve")
