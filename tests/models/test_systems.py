import random
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch
import transformers

from tests.models.toys import JOBS, NAMES, PLACES, write_corpus
from wnc.corpus.reader import Corpus
from wnc.errors import WncError
from wnc_models.backbones import Backbones
from wnc_models.data import Example, read_pairs
from wnc_models.neutralizer import Neutralizer
from wnc_models.passage import Passage
from wnc_models.settings import PRESETS, Mode, choose_settings
from wnc_models.systems.detector import Detector
from wnc_models.systems.editors import corrupt
from wnc_models.systems.features import token_features
from wnc_models.systems.reranker import expected_scores
from wnc_models.systems.seq2seq import Seq2Seq
from wnc_models.training import train

pytestmark = pytest.mark.model

FULL_SIZE = {name: preset for name, preset in PRESETS.items() if not name.endswith("-cpu")}
DETECTORS = [name for name, preset in FULL_SIZE.items() if preset.architecture == "detector"]
UNTRAINED = ["copy", "delete-retrieve", "back-translation"]
EDITORS = [name for name in FULL_SIZE if name not in DETECTORS + UNTRAINED] + ["modular-cpu"]


def rewritten(model, sources, mode=Mode.BIASED):
    return [rewrite.text for rewrite in model.rewrite(list(map(Passage, sources)), mode)]


@pytest.mark.parametrize("system", EDITORS)
def test_each_editor_overfits_a_small_set(trained, splits, system):
    sources, targets = zip(*splits["train"], strict=True)
    outputs = rewritten(trained(system), sources)
    assert sum(map(str.__eq__, outputs, targets)) >= 0.9 * len(targets)


@pytest.mark.parametrize("system", DETECTORS)
def test_each_detector_learns_which_word_is_edited(trained, corpus, system):
    pairs = read_pairs(Corpus(corpus), "biased-word", "train")
    rewrites = trained(system).rewrite([pair.source for pair in pairs], Mode.FORCE)
    found = [[r.probabilities.index(max(r.probabilities))] for r in rewrites]
    assert found == [pair.changed_words for pair in pairs]
    assert rewrites[1].text == pairs[1].target.text


def test_copy_changes_nothing(trained):
    assert rewritten(trained("copy"), ["Ann is a great poet."]) == ["Ann is a great poet."]


def test_delete_toxic_removes_every_likely_word(trained):
    sources = ["ann is a great famous poet in brilliant rome.", "ann is a poet."]
    assert rewritten(trained("delete-toxic"), sources) == ["ann is a poet in rome.", sources[1]]


def test_the_join_embedding_steers_which_word_changes(tmp_path, tiny):
    # Only the topic, which the detector reads and the editor does not, says which word goes.
    rng, rows = random.Random(0), []
    for _ in range(64):
        name, job, place = map(rng.choice, (NAMES, JOBS, PLACES))
        source = f"{name} is a great {job} in famous {place}."
        rows += [
            (source, source.replace(f"{word} ", ""), {"topics": [topic]})
            for word, topic in (("great", "arts"), ("famous", "travel"))
        ]
    corpus = write_corpus(tmp_path / "corpus", {"biased-word": {"train": rows}})
    settings = tiny("modular", detector_epochs=25, learning_rate=0.006, epochs=20)
    train("modular", corpus, tmp_path / "model", assignments=settings)
    model, source = Neutralizer(tmp_path / "model"), rows[0][0]

    def steered():
        return [model.neutralize(source, word=word).text for word in ("great", "famous")]

    by_topic = model.rewrite([Passage(source, "arts"), Passage(source, "travel")], Mode.BIASED)
    assert [rewrite.text for rewrite in by_topic] == steered() == [rows[0][1], rows[1][1]]
    read = model.system.read([Passage(source, focus=i) for i in (3, 6)])
    with torch.no_grad():
        assert not torch.equal(*model.system.encode(read)[0].states)
        model.system.join_embedding.zero_()
        assert torch.equal(*model.system.encode(read)[0].states)


@pytest.mark.parametrize("system", ["modular", "concurrent"])
def test_an_unseen_word_is_copied(trained, splits, system):
    assert not any("zanzibar" in source for source, _ in splits["train"])
    model = trained(system)
    assert rewritten(model, ["ann is a great poet in zanzibar."]) == ["ann is a poet in zanzibar."]


def test_new_words_weigh_more_in_the_loss(trained, corpus):
    system = trained("base").system
    replaced, deleted = ([pair] for pair in read_pairs(Corpus(corpus), "biased-word", "train")[:2])
    plain = system.settings
    before = [system.loss(system.prepare(pairs)).item() for pairs in (replaced, deleted)]
    system.settings = replace(plain, new_word_weight=100.0)
    after = [system.loss(system.prepare(pairs)).item() for pairs in (replaced, deleted)]
    system.settings = plain
    assert after[0] > before[0]
    assert after[1] == before[1]


def test_coverage_charges_for_attending_twice(trained):
    system = trained("base").system
    source = system.encode(system.read([Passage("ann is a poet.")]))[0]
    only_first = source._replace(mask=source.mask.cumsum(1) == 1)
    assert system.decoder(only_first, source.ids)[1][0].tolist() == [0, 1, 1, 1, 1, 1]


def test_noise_drops_a_quarter_and_moves_words_three_places_at_most():
    numbers = Passage(" ".join(map(str, range(2000))))
    noisy = list(map(int, corrupt(numbers, random.Random(0)).tokens))
    assert 1420 < len(noisy) < 1580
    assert noisy != sorted(noisy)
    assert all(
        abs(place - i) <= 3
        for i, place in enumerate(sorted(range(len(noisy)), key=noisy.__getitem__))
    )


def test_the_probe_leaves_the_concurrent_encoder_as_it_was(trained):
    probe, probed = (trained(name).system.encoder.state_dict() for name in ("probe", "concurrent"))
    assert all(torch.equal(probe[name], probed[name]) for name in probed)


def test_the_transformer_starts_from_scratch(tiny):
    def first_weights(system):
        settings = choose_settings(system, tiny(system))
        return next(Seq2Seq(settings, Backbones(settings), {}).parameters())

    assert torch.equal(first_weights("seq2seq"), first_weights("seq2seq"))
    assert not torch.equal(first_weights("seq2seq"), first_weights("transformer"))


@pytest.mark.parametrize("system", ["default", "best", "seq2seq", "modular", "delete"])
def test_force_always_edits(trained, splits, system):
    neutral = [target for _, target in splits["test"]]
    assert not any(map(str.__eq__, rewritten(trained(system), neutral, Mode.FORCE), neutral))


def test_expected_score_keeps_the_source_only_when_every_rewrite_is_a_long_shot():
    source = "ann is a great poet who lives in famous old rome."

    def choice(chance, weight):
        scores = expected_scores({source.replace("great ", ""): chance}, source, weight)
        return max(scores, key=scores.get)

    assert choice(0.05, weight=4) == source
    assert choice(0.5, weight=4) == choice(0.05, weight=0) != source


def test_features_hold_word_lists_context_and_stored_tags():
    tags = [("He", "PRON", "nsubj"), ("claimed", "VERB", "ROOT"), ("well", "ADV", "advmod")]
    tags += [("-", "PUNCT", "punct"), ("known", "ADJ", "amod")]
    he, claimed, known = token_features(Passage("He claimed well-known", tags=tuple(tags)))
    assert {"assertive", "pos=VERB", "dependency=ROOT", "pos-1=PRON"} <= set(claimed)
    assert "near assertive" in he
    assert "pos=ADJ" in known


def test_modular_builds_on_a_trained_detector_and_leaves_it_as_it_is(
    tmp_path, trained, corpus, tiny
):
    detector = trained("detector")
    settings = tiny("modular-cpu", detector_of=detector.folder, epochs=1, hidden_size=8)
    train("modular-cpu", corpus, tmp_path, assignments=settings)
    ours, lent = Neutralizer(tmp_path).system.detector.state_dict(), detector.system.state_dict()
    assert all(torch.equal(ours[name], lent[name]) for name in lent)


def test_delete_retrieve_swaps_marked_words_for_those_of_a_like_sentence(tmp_path):
    rows = [(f"the regime of {name} fell", f"the government of {name} fell") for name in NAMES]
    rows += [(f"{name} is a great poet", f"{name} is a poet") for name in NAMES]
    corpus = write_corpus(tmp_path / "corpus", {"biased-word": {"train": rows}})
    train("delete-retrieve", corpus, tmp_path / "model")
    sources = ["the regime fell today", "zed is a great poet"]
    targets = ["the government fell today", "zed is a poet"]
    assert rewritten(Neutralizer(tmp_path / "model"), sources) == targets


def test_back_translation_goes_abroad_and_back(trained, monkeypatch):
    system, prompts = trained("back-translation").system, []
    answers = iter(["ann in rome", "ann is a poet."])

    def generate(texts, beams):
        prompts.extend(texts)
        return [[system.pieces.framed(Passage(next(answers)))]]

    monkeypatch.setattr(system, "generate", generate)
    assert rewritten(trained("back-translation"), ["Ann is a great poet."]) == ["Ann is a poet."]
    assert prompts == [
        "Translate English to French: ann is a great poet.",
        "Translate French to English: ann in rome",
    ]


def test_a_generator_whose_output_layer_is_not_its_embeddings_keeps_both(
    tmp_path, corpus, tiny, networks
):
    generator = transformers.AutoModelForSeq2SeqLM.from_pretrained(networks["generator"])
    own = generator.lm_head.weight = torch.nn.Parameter(torch.randn_like(generator.lm_head.weight))
    generator.save_pretrained(folder := shutil.copytree(networks["generator"], tmp_path / "flan"))
    settings = tiny("back-translation", generator=folder)
    train("back-translation", corpus, tmp_path / "model", assignments=settings)
    loaded = Neutralizer(tmp_path / "model").system.network
    assert torch.equal(loaded.lm_head.weight.cpu(), own)
    assert torch.equal(loaded.get_input_embeddings().weight.cpu(), generator.model.shared.weight)


def test_a_model_is_not_taken_for_finished_once_its_detector_has_changed(tmp_path, corpus, tiny):
    detector, out = tmp_path / "detector", tmp_path / "modular"
    borrowing = tiny("modular-cpu", detector_of=detector, epochs=1)
    train("detector-cpu", corpus, detector, assignments=tiny("detector-cpu", epochs=1))
    train("modular-cpu", corpus, out, assignments=borrowing)
    again = tiny("detector-cpu", epochs=1, seed=1)
    train("detector-cpu", corpus, detector, assignments=again, replace_model=True)
    with pytest.raises(WncError, match="holds another model"):
        train("modular-cpu", corpus, out, assignments=borrowing)


def test_the_editor_reads_a_sentence_alike_in_any_batch(trained, splits):
    model, sources = trained("modular-cpu"), [source for source, _ in splits["test"][:4]]
    sentences = [Passage(text) for text in (*sources, f"{sources[0]} and {sources[1]}")]
    together, _ = model.system.encode(model.system.read(sentences))
    alone, _ = model.system.encode(model.system.read(sentences[:1]))
    length = alone.states.shape[1]
    assert torch.allclose(together.states[0, :length], alone.states[0], atol=1e-4)


def test_a_detector_tags_new_text_in_the_language_that_it_learned(monkeypatch):
    languages = []

    def tag(texts, language):
        languages.append(language.code)
        return [{"tokens": [], "pos": [], "deps": []} for _ in texts]

    monkeypatch.setattr("wnc.mining.tagging.tag", tag)
    source, target = Passage("um poeta"), Passage("poeta")
    source = replace(source, tags=(("um", "DET", "det"), ("poeta", "NOUN", "ROOT")))
    pairs = [Example("id", source, target, [], 0, language="pt")] * 2
    settings = PRESETS["logistic-features"]
    learned = Detector.learn(settings, SimpleNamespace(pairs=pairs))
    Detector(settings, None, learned).read([Passage("uma casa")])
    assert languages == ["pt"]
