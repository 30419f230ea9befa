import pytest

from wnc.languages import load_language
from wnc.quality.abuse import undoes_abuse

PLAIN = "Ann Lee (born 1970) is a singer from Leeds."


@pytest.mark.parametrize(
    "words",
    ["fucking awful", "racist", "paedophile and", "talentless", "gay", "sooooo fine", "REALLY BAD"],
)
def test_an_insult_is_abuse_whichever_side_holds_it(words):
    insult = PLAIN.replace("singer", f"{words} singer")
    assert undoes_abuse(insult, PLAIN)
    assert undoes_abuse(PLAIN, insult)


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("Rain is a hit song by Ann Lee.", "Rain is a song by Ann Lee."),
        ("It was a terrorist attack on the port.", "It was an attack on the port."),
        ("It is a famous NATO base.", "It is a base."),
        ("Scunthorpe has a classic assembly hall.", "Scunthorpe has an assembly hall."),
        ("She is a noted gay rights lawyer.", "She is a gay rights lawyer."),
        ("Help! is a wonderful album.", "Help! is an album."),
        ("He was crowned as the great Henry VIII.", "He was crowned."),
    ],
)
def test_a_stance_is_not_abuse(source, target):
    assert not undoes_abuse(source, target, "rv pov")


def test_an_obscenity_that_the_revert_left_is_abuse():
    assert undoes_abuse("It is a great shit town.", "It is a shit town.")


@pytest.mark.parametrize("summary", ["rvv pov", "Revert POV vandalism", "rv per WP:BLP, npov"])
def test_the_summary_is_believed(summary):
    assert undoes_abuse(PLAIN.replace("singer", "strange singer"), PLAIN, summary)


def test_the_words_come_from_the_language():
    source, target = "Rui Sá é um político ladrão.", "Rui Sá é um político."
    assert undoes_abuse(source, target, language=load_language("pt"))
    assert not undoes_abuse(source, target)


@pytest.mark.parametrize("name", ["Fukushima", "Fukuyama", "Pissarro", "Wankel", "Crapo"])
def test_a_name_is_no_obscenity(name):
    assert not undoes_abuse(f"It is a fine book on {name}.", f"It is a book on {name}.")


@pytest.mark.parametrize(
    ("words", "summary", "is_abuse"),
    [
        ("fucking awful", "npov", True),
        ("pedophile and", "rm libel per BLP, POV", True),
        ("f***ing awful", "npov", True),
        ("talentless", "npov", False),
        ("mentally retarded", "more neutral term", False),
        ("FANTASTIC", "npov per BLP", False),
        ("famous", "npov, per BLP", False),
    ],
)
def test_an_edit_that_is_no_revert_needs_stronger_signs(words, summary, is_abuse):
    source = PLAIN.replace("singer", f"{words} singer")
    assert undoes_abuse(source, PLAIN, summary, revert=False) == is_abuse
