import json

import pytest

from tests.quality.pairs import removing, score, write_corpus
from wnc.quality import load_scorer, shipped_scorer
from wnc.quality.examples import read_examples
from wnc.quality.fitting import sample_of

ENGLISH = shipped_scorer("en")
PAIRS = [removing(word, n) for n in range(110) for word in ("famous", "lovely", "splendid")]


@pytest.fixture
def fit(wnc_cli, tmp_path):
    def run(*arguments, options=(), **details):
        corpus = write_corpus(tmp_path / "corpus", *arguments, **details)
        return wnc_cli("fit-scorer", corpus, "--out", tmp_path / "scorer", *options)

    return run


def test_reviews_teach_what_a_user_takes_for_good(fit, tmp_path):
    verdicts = {pair: "bad" if "famous" in pair[0] else "good" for pair in PAIRS[:60]}
    result = json.loads(fit(PAIRS, verdicts, options=["--json"]).out)
    assert (result["pairs"], result["reviews"]) == (270, 60)
    assert result["auc_after"] == 1
    scorer, unseen = load_scorer(tmp_path / "scorer"), removing("famous", 999)
    assert score(scorer, unseen) < scorer.threshold < score(ENGLISH, unseen)
    assert score(scorer, removing("lovely", 999)) > scorer.threshold


def test_marking_only_bad_pairs_does_not_sink_the_others(fit, tmp_path):
    assert fit(PAIRS, dict.fromkeys(PAIRS[:120:3], "bad")).code == 0
    scorer = load_scorer(tmp_path / "scorer")
    assert score(scorer, removing("famous", 999)) < scorer.threshold
    assert score(scorer, removing("lovely", 999)) > 0.9


def test_a_small_corpus_without_reviews_keeps_the_shipped_scores(fit, tmp_path):
    assert "9 pairs and 0 reviews" in fit(PAIRS[:9]).out
    assert load_scorer(tmp_path / "scorer").fingerprint == ENGLISH.fingerprint


def test_another_language_gets_nothing_of_the_english_scorer(fit, tmp_path):
    assert fit(PAIRS, languages=["pt"]).code == 0
    scorer = load_scorer(tmp_path / "scorer")
    assert (scorer.language, scorer.network) == ("pt", None)


def test_reviews_alone_can_teach_another_language(fit, tmp_path):
    verdicts = {pair: "bad" if "famous" in pair[0] else "good" for pair in PAIRS[:60]}
    assert fit(PAIRS[:60], verdicts, languages=["pt"]).code == 0
    scorer = load_scorer(tmp_path / "scorer")
    assert score(scorer, removing("famous", 99)) < 0.3 < 0.7 < score(scorer, removing("lovely", 99))


@pytest.mark.parametrize(
    ("details", "code", "message"),
    [
        ({"languages": ["pt"]}, 1, "needs 300 pairs"),
        ({"languages": ["pt", "en"]}, 2, "--language: en, pt"),
        ({"options": ["--language", "de"]}, 2, "--language: en"),
        ({"subset": "detox"}, 1, "no biased-* subset"),
    ],
)
def test_a_corpus_that_cannot_teach_is_refused(fit, tmp_path, details, code, message):
    outcome = fit(PAIRS[:9], **details)
    assert (outcome.code, message in outcome.err) == (code, True)
    assert not (tmp_path / "scorer").exists()


def test_one_language_is_taken_from_several(tmp_path):
    corpus = write_corpus(tmp_path, PAIRS[:10], languages=["pt", "en"])
    assert set(read_examples(corpus, "en").pairs) == set(PAIRS[1:10:2])


def test_other_files_are_not_written_among(wnc_cli, tmp_path):
    corpus = write_corpus(tmp_path, PAIRS[:9])
    for out in corpus, corpus / "manifest.json":
        assert "choose another folder" in wnc_cli("fit-scorer", corpus, "--out", out).err


def test_a_corpus_of_format_1_is_english(wnc_cli, tmp_path, request):
    stored = request.config.rootpath / "tests/release/stored/format-1/corpus"
    assert "for 'en'" in wnc_cli("fit-scorer", stored, "--out", tmp_path).out


def test_repeated_pairs_take_no_room_in_a_sample():
    pairs = [(f"a {number}", "b") for number in range(50)]
    assert sample_of(pairs * 3, 40) == sample_of(pairs, 40)
    assert len(set(sample_of(pairs * 3, 40))) == 40
