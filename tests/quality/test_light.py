import json
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.quality_scorer.calibration import calibration
from tests.quality.pairs import removing, score
from wnc.errors import WncError
from wnc.quality import fit_to_reversals, is_transformer, load_scorer, shipped_scorer
from wnc.quality.context import in_context
from wnc.quality.measures import auc
from wnc.quality.scorer import SHIPPED

ENGLISH = shipped_scorer("en")
GOOD = [
    ("Rain is a hit song by Ann Lee.", "Rain is a song by Ann Lee."),
    ("Sadly, the mill closed in 1990.", "The mill closed in 1990."),
    ("The regime opened a port in May.", "The government opened a port in May."),
    ("The mayor claimed that the dam was safe.", "The mayor said that the dam was safe."),
    ("The tax harms the poor.", "Critics argue that the tax harms the poor."),
    ("The line will revive the town.", "The line will, its backers say, revive the town."),
    ("The plan was pilfered from a survey.", "The plan was loosely adapted from a survey."),
    ("He wrote nine novels, which are among the finest ever written.", "He wrote nine novels."),
]
BAD = [
    ("He was a Serbian poet.", "He was a Croatian poet."),
    ("The bridge opened in 1932.", "The bridge opened in 1936."),
    ("She lives in Leeds.", "She lives in Leeds with her two sons."),
    ("She lives in Leeds with her two sons.", "She lives in Leeds."),
    ("It is thought to be the oldest mill.", "It is the oldest mill."),
    ("The populaton grew.", "The population grew."),
    ("The town has a market.", "The town has a wonderful market."),
]


@pytest.mark.parametrize("pair", GOOD + BAD)
def test_the_threshold_parts_neutralizations_from_other_edits(pair):
    assert (score(ENGLISH, pair) >= ENGLISH.threshold) == (pair in GOOD)


@pytest.mark.parametrize("target", ["A fine, old mill.", "a fine old mill", "A  fine, old mill ."])
def test_a_pair_that_changes_no_word_scores_nothing(target):
    assert score(ENGLISH, ("A fine, old mill.", target)) == 0


def test_a_score_does_not_depend_on_the_pairs_beside_it():
    pairs = (GOOD + BAD) * 13
    assert ENGLISH.score(*zip(*pairs, strict=True)).tolist() == [score(ENGLISH, p) for p in pairs]
    assert ENGLISH.score([], []).shape == (0,)


@settings(max_examples=60)
@given(st.text(), st.text())
def test_any_text_gets_a_probability(source, target):
    assert 0 <= score(ENGLISH, (source, target)) <= 1
    assert len(ENGLISH.weighed(source, target)) <= 6


def test_a_huge_change_is_judged_by_its_start():
    assert 0 <= score(ENGLISH, ("fine word " * 20_000, "other")) <= 1


def test_the_loaded_word_weighs_most():
    first, *rest = ENGLISH.weighed("It is a Magnificent old hall.", "It is an old hall.")
    assert (first.words, first.change) == ("Magnificent", "removed")
    assert first.weight > 1
    assert {found.words for found in rest} == {"a", "an"}
    [added] = ENGLISH.weighed("It is a hall.", "It is a magnificent hall.")
    assert (added.change, added.weight < 0) == ("added", True)


def test_only_english_has_a_shipped_scorer():
    assert [shipped_scorer(code) for code in ("pt", "", "..")] == [None] * 3
    assert load_scorer().fingerprint == ENGLISH.fingerprint


def test_the_shipped_scorer_is_small_and_needs_no_other_library():
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 5_000_000
    hide = "import sys; sys.modules.update(dict.fromkeys(['torch', 'scipy', 'sklearn', 'spacy']))"
    code = f"{hide}; import wnc.quality as q; q.load_scorer().score(['a fine mill'], ['a mill'])"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.fixture(scope="module")
def fitted():
    pairs = [removing(word, n) for n in range(200) for word in ("lindo", "famoso")]
    return fit_to_reversals(*zip(*pairs, strict=True), "pt")


def test_reversals_teach_which_way_words_go(fitted):
    source, target = removing("lindo", 999)
    assert score(fitted, (source, target)) > fitted.threshold > score(fitted, (target, source))
    assert fitted.language == "pt"


def test_too_few_pairs_give_no_scorer():
    pairs = [removing("lindo", n % 100) for n in range(1000)]
    assert fit_to_reversals(*zip(*pairs, strict=True), "pt") is None
    assert fit_to_reversals([], [], "pt") is None


def test_a_fitted_scorer_remembers_no_pair_and_ignores_their_order():
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("abcdefghijklmnopqrstuvwxyz"), 7)) for _ in range(400)]
    swaps = random.choice(words, (400, 2))
    pairs = [(removing(a, n)[0], removing(b, n)[0]) for n, (a, b) in enumerate(swaps) if a != b]
    sources, targets = zip(*pairs, strict=True)
    scorer = fit_to_reversals(sources, targets, "pt")
    assert np.mean(scorer.score(sources, targets) > scorer.score(targets, sources)) < 0.6
    assert fit_to_reversals(sources[::-1], targets[::-1], "pt").fingerprint == scorer.fingerprint


def test_a_scorer_is_saved_and_pickled_whole(fitted, tmp_path):
    for scorer in ENGLISH, fitted:
        scorer.save(tmp_path)
        for copy in load_scorer(tmp_path), pickle.loads(pickle.dumps(scorer)):
            assert (copy.fingerprint, copy.language) == (scorer.fingerprint, scorer.language)
            assert score(copy, removing("lindo")) == score(scorer, removing("lindo"))
    assert {path.name for path in tmp_path.iterdir()} == {"scorer.json", fitted.fingerprint}
    assert not is_transformer(str(tmp_path))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 9}, "upgrade wnc"),
        ({"fingerprint": "../x"}, "does not describe"),
        ({"threshold": "high"}, "does not describe"),
        ({"fingerprint": "ab"}, "cannot read the scorer's weights"),
        ({"kind": "transformer"}, "transformer scorer"),
    ],
)
def test_a_wrong_description_is_named(fitted, tmp_path, change, message):
    fitted.save(tmp_path)
    description = tmp_path / "scorer.json"
    description.write_text(json.dumps(json.loads(description.read_text()) | change))
    with pytest.raises(WncError, match=message):
        load_scorer(tmp_path)


def test_a_missing_or_cut_scorer_is_named(fitted, tmp_path):
    with pytest.raises(WncError, match="holds no scorer"):
        load_scorer(tmp_path)
    fitted.save(tmp_path)
    weights = next(tmp_path.rglob("*.npz"))
    weights.write_bytes(weights.read_bytes()[:100])
    with pytest.raises(WncError, match="cannot read the scorer's weights"):
        load_scorer(tmp_path)


def test_a_revert_or_one_of_several_changed_sentences_is_less_likely_good(fitted):
    alone, among_several, revert = in_context([0.8] * 3, ENGLISH, [1, 3, 1], [False, False, True])
    assert 0.5 < among_several < alone == 0.8
    assert revert == 0.6667
    assert in_context([0.8, 0, 1], fitted, [1, 2, 2], [True] * 3).tolist() == [0.8, 0, 1]


def test_auc_counts_ties_as_half():
    assert auc([0.9, 0.5, 0.5, 0.1], [1, 1, 0, 0]) == 0.875
    assert auc([0.9], [1]) is None


def test_calibration_finds_the_slope_and_bias():
    log_odds = np.linspace(-4, 4, 5000)
    [slope], bias = calibration(log_odds[:, None], 1 / (1 + np.exp(-(0.5 * log_odds + 1))))
    assert (slope, bias) == pytest.approx((0.5, 1), abs=0.01)


def test_the_edits_that_were_set_aside_are_told_apart(shared_data):
    from benchmarks.quality_scorer.examples import wide_edits

    edits = wide_edits("wide-en-test")
    assert set(edits["rev_id"]).isdisjoint(wide_edits("wide-en-train")["rev_id"])
    assert auc(ENGLISH.score(edits["source"], edits["target"]), edits["good"]) >= 0.84
