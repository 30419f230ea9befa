import pytest
from hypothesis import given
from hypothesis import strategies as st

from wnc.corpus.edits import apply_edits
from wnc_models.passage import Passage
from wnc_models.surface import Change, changed_view, changes_towards, clean_deletions, edits_for


def towards(source, generated, spellings=None):
    sentence = Passage(source)
    changes = changes_towards(sentence.tokens, generated)
    return apply_edits(source, edits_for(sentence, changes, spellings or {}))


@pytest.mark.parametrize(
    ("source", "generated", "expected"),
    [
        ("He  is a\tgreat poet.", "he is a poet.", "He  is a\tpoet."),
        ("He is a great\r\npoet.", "he is a poet.", "He is a\r\npoet."),
        ("He sang beautifully.", "he sang.", "He sang."),
        ("He (very often) sang.", "he (often) sang.", "He (often) sang."),
        ("Sadly, he died.", "he died.", "He died."),
        ("\ufeffSadly, he died.", "he died.", "\ufeffHe died."),
        ("Sadly, iPods died.", "ipods died.", "iPods died."),
        ("1. Sadly, he died.", "1. he died.", "1. He died."),
        ("He, sadly, died.", "he died.", "He died."),
        ("A short, sad life.", "a short life.", "A short life."),
        ("Terrorists hit Rome.", "militants hit rome.", "Militants hit Rome."),
        ("MAYOR SLAMS PLAN", "mayor criticizes plan", "MAYOR CRITICIZES PLAN"),
        ("The IDF left.", "the army left.", "The army left."),
        ("Mayor Slams Plan", "mayor criticizes plan", "Mayor Criticizes Plan"),
        ("He is an excellent poet.", "he is an poet.", "He is a poet."),
        ("A great actor died.", "a actor died.", "An actor died."),
        ("It is an awful union.", "it is an union.", "It is a union."),
        ("It took a mere hour.", "it took a hour.", "It took an hour."),
        ("It is an elite FBI unit.", "it is an fbi unit.", "It is an FBI unit."),
        ("Vitamin A clearly is good.", "vitamin a is good.", "Vitamin A is good."),
        ("He said “truly odd”.", 'he said " odd ".', "He said “odd”."),
        ('He said "Sadly, we lost".', 'he said " we lost ".', 'He said "We lost".'),
        ("It is a hoax, he said.", 'it is a " hoax ", he said.', 'It is a "hoax", he said.'),
        ('It is a "hoax" now.', "it is a hoax now.", "It is a hoax now."),
        ("He is a **great** poet.", "he is a * * * * poet.", "He is a poet."),
        ("The war was bad.", "some say the war was bad.", "Some say the war was bad."),
        ("He won", "he won, reportedly.", "He won, reportedly."),
        ("Rome beat them.", "rome beat the gauls.", "Rome beat the Gauls."),
        ("rome beat them.", "rome beat the gauls.", "rome beat the gauls."),
        ("A well-known poet’s work.", "a well - known poet ' s book.", "A well-known poet’s book."),
        ("Sadly, a famous actor died.", "a actor died.", "An actor died."),
        ("It is a famous UNESCO site.", "it is a unesco site.", "It is a UNESCO site."),
        ("In May it will rain.", "in may it may rain.", "In May it may rain."),
        ("\u00ad Ann is a great poet.", "ann is a poet.", "\u00ad Ann is a poet."),
        ("A well-known poet.", "a known poet.", "A known poet."),
        ("He is the greatest actor.", "he is a actor.", "He is an actor."),
        ("The best poet died.", "an poet died.", "A poet died."),
        ("He was the actor.", "he was reportedly a actor.", "He was reportedly an actor."),
        ("It is the FBI unit.", "it is an fbi unit.", "It is an FBI unit."),
        ("It is a historic day.", "it is an historic day.", "It is an historic day."),
        ("plan b is old.", "plan a is old.", "plan a is old."),
        ("our army left.", "the u. s. army left.", "the u.s. army left."),
        ("Cats and dogs came.", "cats and / or dogs came.", "Cats and/or dogs came."),
        ("Countless men came.", "about 1, 000 men came.", "About 1,000 men came."),
        ("It is merely long.", "it is 2. 5 km long.", "It is 2.5 km long."),
        ("Sadly men came.", "in 1990, 200 men came.", "In 1990, 200 men came."),
    ],
)
def test_only_the_edited_words_change(source, generated, expected):
    assert towards(source, generated, {"gauls": "Gauls"}) == expected


def test_what_a_generator_cannot_spell_is_not_an_edit():
    copies = ["jose", "is", "", "great", "."]  # For "José is 😀 great."
    assert changes_towards(copies, "jose is.") == [Change(3, 4, "")]
    assert changes_towards(copies, "jose was great.") == [Change(1, 2, "was")]


@pytest.mark.parametrize(
    ("source", "outcomes"),
    [
        ("sadly, he died.", ["he died."]),
        ("he died, sadly.", ["he died."]),
        ("he (sadly) died.", ["he died."]),
        ('he "sadly" died.', ["he died."]),
        ("he, sadly, died.", ["he, died.", "he died."]),
        ("he died: sadly.", ["he died."]),
        ("he left; sadly; he died.", ["he left; he died."]),
        ("he was—sadly—late.", ["he was late."]),
        ("sadly!", []),
    ],
)
def test_a_deletion_strands_no_punctuation(source, outcomes):
    sentence = Passage(source)
    at = sentence.tokens.index("sadly")
    changes = [
        Change(at - left, at + 1 + right, "") for left, right in clean_deletions(sentence, at)
    ]
    assert [changed_view(sentence, [change]) for change in changes] == outcomes


def test_models_see_neither_case_nor_spacing():
    assert Passage("A “Famous” , rich ( man )").view == Passage('a "famous", rich (man)').view


_TOKENS = st.lists(
    st.sampled_from(["ox", "Bee", "cat", "dog", ",", "(", ")", '"']), min_size=1, max_size=8
)


@given(_TOKENS, _TOKENS, st.sampled_from([" ", "  ", "\n"]))
def test_edits_give_the_generated_tokens(old, new, gap):
    output = towards(gap.join(old), " ".join(new))
    assert Passage(output).tokens == [token.lower() for token in new]
    assert towards(gap.join(old), " ".join(old)) == gap.join(old)
