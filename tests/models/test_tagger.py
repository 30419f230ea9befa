import random
from itertools import combinations, pairwise

import numpy as np
import pytest
import torch
import transformers

from tests.models.toys import JOBS, NAMES, PLACES, PUFFS, write_corpus
from wnc.corpus.edits import find_edits
from wnc_models import Neutralizer, acceleration
from wnc_models.data import Example
from wnc_models.device import cpu_has
from wnc_models.light import LightEncoder
from wnc_models.passage import Passage
from wnc_models.rewriting import _combined, _draft
from wnc_models.surface import Change, changed_view
from wnc_models.systems.choosing import Candidate, choose_changes, is_clean
from wnc_models.systems.lattice import sum_paths
from wnc_models.systems.phrases import changes_of
from wnc_models.systems.tagger import spread
from wnc_models.training import train

pytestmark = pytest.mark.model


def test_the_lattice_sums_every_set_of_edits_that_do_not_touch():
    torch.manual_seed(0)
    length, scores, several = 4, torch.randn(1, 5, 3), torch.tensor([0.7])
    spans = [(s, w) for s in range(5) for w in range(3) if s + w <= length]
    scores[0, 4, 1:] = scores[0, 3, 2] = -1e4
    weights = {
        path: float((sum(scores[0][span] for span in path) + several * (count > 1)).exp())
        for count in range(1, 6)
        for path in combinations(spans, count)
        if all(a + width < b for (a, width), (b, _) in pairwise(path))
    }
    paths = sum_paths(scores, several)
    assert float(paths.total) == pytest.approx(sum(weights.values()), rel=1e-5)
    for span in spans:
        through = sum(weight for path, weight in weights.items() if span in path)
        assert float(paths.through[0][span]) == pytest.approx(through, rel=1e-5)


@pytest.mark.parametrize(
    ("source", "target", "changes"),
    [
        ("Famous poets , sadly , died.", "Poets died.", [(0, 1, ""), (2, 5, "")]),
        ("An awful poet", "A poet", [(1, 2, "")]),
        ("He passed away", "He reportedly died", [(1, 3, "reportedly died")]),
        ("He is the best", "He is one of the best", [(2, 2, "one of")]),
    ],
)
def test_edits_are_learned_in_whole_tokens(source, target, changes):
    example = Example("", Passage(source), Passage(target), find_edits(source, target), 0)
    assert changes_of(example) == changes


@pytest.mark.parametrize(
    ("marked", "clean"),
    [
        ("he <, a great man ,> came .", True),
        ("he , <a great man> , came .", False),
        ("he came , <a great man> .", False),
        ("<sadly> , he came .", False),
        ("he ( a <great man )> came .", False),
        ('the " <great> " man', False),
        ("<he came> .", False),
        ("he <,> came .", False),
    ],
)
def test_a_deletion_strands_no_mark(marked, clean):
    words = marked.split()
    start, last = (next(i for i, word in enumerate(words) if mark in word) for mark in "<>")
    sentence = Passage(marked.replace("<", "").replace(">", ""))
    assert is_clean(sentence, Change(start, last + 1, "")) == clean


def test_a_word_between_verbatim_ones_can_go_but_none_can_come_between_those():
    sentence = Passage("see `one` great `two` `three` now")
    great, three = sentence.tokens.index("great"), sentence.tokens.index("three") - 1
    assert is_clean(sentence, Change(great, great + 1, ""))
    assert not is_clean(sentence, Change(three, three, "and"))


@pytest.mark.parametrize("count", [6, 7])
def test_each_epoch_has_every_wider_pair_or_an_equal_part(count):
    items = list(range(count))
    assert [sorted(epoch) for epoch in spread(items, 2, 2)] == [items, items]
    first, second = spread(items, 1, 2)
    assert (sorted(first + second), len(first)) == (items, 3)


def test_a_later_pass_is_told_in_the_tokens_of_the_first():
    sentence = Passage("the great old chef passed away in lovely may")
    first = [Change(1, 2, ""), Change(4, 6, "died")]
    draft, origins = _draft(sentence, first)
    assert (draft.view, draft.verbatim) == ("the old chef died in lovely may", {3})
    both = _combined(first, [Change(1, 2, ""), Change(4, 4, "early"), Change(5, 6, "")], origins)
    assert changed_view(sentence, both) == "the chef died early in may"


@pytest.fixture(scope="module")
def phrases(tmp_path_factory, tiny):
    """A model that has seen a phrase go in one subset, and words change in two others."""
    rng, rows = random.Random(0), {"biased-word": {}, "biased-multi": {}, "biased-revert": {}}
    for _ in range(40):
        name, job, place, puff = map(rng.choice, (NAMES, JOBS, PLACES[:6], PUFFS))
        plain = f"{name} the {job} died in {place}."
        rows["biased-word"][plain.replace("the", f"the {puff}")] = plain
        rows["biased-revert"][plain.replace("died", "perished")] = plain
        rows["biased-multi"][plain.replace(" died", f", a {puff} zanzibar, died")] = plain
        rows["biased-revert"][f"{name} the {puff} {job} perished in {place}."] = plain
    folder = tmp_path_factory.mktemp("phrases")
    subsets = {name: {"train": list(pairs.items())} for name, pairs in rows.items()}
    settings = tiny("default", epochs=10, wider_epochs=10, neutral_share=0.5)
    train("default", write_corpus(folder / "corpus", subsets), folder / "model", None, settings)
    return Neutralizer(folder / "model")


def test_it_edits_phrases_and_several_places(phrases):
    plain = "Ann the poet died in Rome."
    for biased in ("Ann the poet, a great zanzibar, died", "Ann the great poet perished"):
        assert phrases.neutralize(f"{biased} in Rome.").text == plain
    assert phrases.neutralize(plain).text == plain


def test_one_word_changes_one_word(phrases):
    text = phrases.neutralize("Ann the great poet perished in Rome.", one_word=True).text
    assert text in ("Ann the poet perished in Rome.", "Ann the great poet died in Rome.")


@pytest.mark.skipif(not cpu_has("avx2") or torch.cuda.is_available(), reason="needs AVX2")
def test_int8_makes_the_same_edits(phrases, monkeypatch):
    monkeypatch.setattr(acceleration, "fast_bfloat16", lambda device: False)
    model, text = Neutralizer(phrases.folder), "Ann the great poet perished in Rome."
    assert any(isinstance(part, acceleration._Int8Linear) for part in model.system.modules())
    assert model.neutralize(text).text == phrases.neutralize(text).text


def test_quality_weighs_the_pairs_and_selects_them(tmp_path, tiny):
    rows = [
        (f"{name} the great {job} perished.", f"{name} the {target}.", {"quality": quality})
        for name in NAMES
        for job in JOBS[:2]
        for target, quality in [(f"{job} perished", 0.05), (f"great {job} died", 0.9)]
    ]
    corpus = write_corpus(tmp_path / "corpus", {"biased-word": {"train": rows}})
    train("default", corpus, tmp_path / "all", None, tiny("default"))
    (rewrite,) = Neutralizer(tmp_path / "all").neutralize(rows[0][0], force=True).rewrites
    assert rewrite[1].probabilities[4] > 0.8
    assert train("copy", corpus, tmp_path / "good", None, ["min_quality=0.5"])["pairs"] == 16


@pytest.mark.parametrize("family", ["Bert", "Roberta", "XLMRoberta"])
def test_the_light_encoder_is_that_of_transformers(tmp_path, family):
    sizes = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = getattr(transformers, f"{family}Config")(
        vocab_size=30, intermediate_size=8, initializer_range=0.5, **sizes
    )
    theirs = transformers.AutoModel.from_config(config).eval()
    config.save_pretrained(tmp_path)
    ours = LightEncoder(tmp_path)
    ours.load_state_dict(theirs.state_dict())
    ids = torch.tensor([[5, 6, 7, 8], [9, 10, config.pad_token_id, config.pad_token_id]])
    mask = ids != config.pad_token_id
    found, wanted = (each(ids, attention_mask=mask).last_hidden_state for each in (ours, theirs))
    assert torch.allclose(found[mask], wanted[mask], atol=1e-4)


def test_an_unlikely_clause_is_not_deleted_for_the_likely_words_in_it():
    sentence, chances = (
        Passage("the chef , who died , ran the best shop in town ."),
        np.zeros((14, 9)),
    )
    chances[8, 1], chances[10, 2], chances[6, 1], chances[5, 7] = 0.7, 0.7, 0.5, 0.1
    word, clause = Candidate(Change(8, 9, ""), 0.3), Candidate(Change(5, 12, ""), 0.1)
    assert choose_changes(sentence, [word, clause], chances, 20, False) == [word.change]
    likely = clause._replace(chance=0.3)
    assert choose_changes(sentence, [word, likely], chances, 20, False) == [clause.change]


@pytest.mark.parametrize(
    ("place", "expected"),
    [(2, "he is widely considered best"), (3, "he is considered widely best")],
)
def test_a_later_insertion_keeps_its_side_of_an_earlier_one(place, expected):
    sentence, earlier = Passage("he is best"), [Change(2, 2, "considered")]
    _, origins = _draft(sentence, earlier)
    both = _combined(earlier, [Change(place, place, "widely")], origins)
    assert changed_view(sentence, both) == expected
