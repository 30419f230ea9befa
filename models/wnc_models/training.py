"""`wnc train`: from a corpus folder to a model folder."""

import math
import time
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from wnc import resume, storage
from wnc.corpus.reader import Corpus
from wnc.curation.applying import reviewed_corpus
from wnc.errors import UsageError, WncError
from wnc.output import note
from wnc.scoring.intervals import summarise
from wnc.scoring.protocol import NoTokenizerError, WordPieces
from wnc_models import folder as stored
from wnc_models.backbones import Backbones
from wnc_models.data import (
    Example,
    TrainingData,
    read_pairs,
    read_training_data,
    sample,
    usual_subset,
)
from wnc_models.evaluation import Outputs, score
from wnc_models.loop import Schedule, fit
from wnc_models.passage import Passage
from wnc_models.rewriting import Rewriter, needs_of
from wnc_models.settings import Mode, Settings, choose_settings
from wnc_models.systems.base import System
from wnc_models.weights import load_system, save_model, system_class

_UNFINISHED = "work/training.json"
_CALIBRATION_SENTENCES = 3000
_VALIDATION_PAIRS = 1000
_UNCALIBRATED_THRESHOLD = 0.5
_NO_TOPICS = (
    "The corpus has no topics, so the detector lacks the topic token that the paper gave it. "
    "`wnc enrich` adds topics to a corpus."
)


def train(
    system_name: str,
    corpus_folder: str,
    out: str | Path,
    subset: str | None = None,
    assignments: Iterable[str] = (),
    replace_model: bool = False,
) -> dict[str, Any]:
    """Trains a model and returns its card. The same call resumes a run, or keeps a finished one.

    Args:
        system_name: A key of `PRESETS`.
        corpus_folder: A corpus, or a folder of versions.
        out: The model's folder.
        subset: What to learn; by default `biased-word`, or the corpus's only subset.
        assignments: Changes to the preset, as `NAME=VALUE`.
        replace_model: Train even if `out` holds a model, and then put the new one in its place.
    """
    settings = choose_settings(system_name, assignments)
    named = settings.probe_of or settings.detector_of
    lender = stored.find_folder(named) if named else None
    settings = _with_borrowed_encoder(settings, lender)
    borrowed = storage.checksum(str(lender / stored.WEIGHTS)) if lender else None
    if not storage.is_local(str(out)):
        raise UsageError(f"{out}: a model is written to a local folder")
    corpus = reviewed_corpus(corpus_folder)
    out, subset = Path(out), subset or usual_subset(corpus)
    source = _describe(corpus, subset)
    recipe = system_name, settings, source | {"name": ""}, borrowed
    if finished := _check_destination(out, recipe, replace_model):
        return finished
    data = read_training_data(corpus, subset, settings)
    validation = sample(read_pairs(corpus, subset, "validation"), _VALIDATION_PAIRS, "card")
    notes = [_NO_TOPICS] * (settings.topics and not any(p.source.topic for p in data.pairs))
    torch.manual_seed(settings.seed)
    system, backbones, learned, seen = _new_system(settings, data, lender)
    system.start_training()
    usable = _usable(system, data)
    for pair in data.everything:
        seen.add(pair)
    for sentence in notes:
        note(sentence)
    key = resume.work_key(system_name, asdict(settings), *recipe[2:])
    schedule = Schedule(
        settings.seed, settings.batch_size, settings.head_learning_rate, settings.max_gradient_norm
    )
    with resume.exclusive(str(out)):
        storage.write_json(str(out / _UNFINISHED), {"system": system_name})
        started = time.monotonic()
        spent = fit(system, system.stages(usable), schedule, out / "work" / f"{key}.checkpoint")
        learned["spellings"] = learn_spellings(pair.target for pair in data.pairs + data.wider)
        card = {
            "system": system_name,
            "corpus": source,
            "borrowed": borrowed,
            "languages": sorted({pair.language for pair in data.pairs}),
            "pairs": len(usable.pairs),
            "pairs_skipped": len(data.pairs) - len(usable.pairs),
            "wider_pairs": len(usable.wider),
            "neutral_sentences": len(usable.neutral),
            **_calibrate(system, data.held_out_neutral),
            "notes": notes,
        }
        rewriter = Rewriter(system, card["threshold"], learned["spellings"], card["languages"])
        card["validation"] = _validate(rewriter, [pair for pair in validation if pair not in seen])
        card |= {"seconds": round(time.monotonic() - started), "cpu_seconds": round(spent)}
        save_model(out, system, backbones, learned, seen, card)
        resume.sweep(str(out / "work"), keep=())
        for name in (_UNFINISHED, "work/lock"):
            (out / name).unlink()
    with suppress(OSError):
        (out / "work").rmdir()
    return stored.read_card(out)


def _describe(corpus: Corpus, subset: str) -> dict[str, Any]:
    files = corpus.manifest["files"]
    return {
        "name": Path(storage.absolute(corpus.folder)).name,
        "subset": subset,
        "files": {name: file["sha256"] for name, file in files.items() if name.startswith("data/")},
        **({"takedowns": corpus.takedowns.summary} if corpus.takedowns else {}),
    }


def _check_destination(
    out: Path, recipe: tuple[object, ...], replace_model: bool
) -> dict[str, Any] | None:
    """The card of the model, if the folder already holds this very one."""
    if (out / stored.CARD).exists():
        card = stored.read_card(out)
        if replace_model:
            stored.refuse_to_overwrite(out, [stored.CARD_PAGE])
            return None
        held = card["system"], Settings(**card["settings"]), card["corpus"] | {"name": ""}
        # Format 1 does not say which weights it borrowed.
        if (*held, card.get("borrowed", recipe[-1])) != recipe:
            raise WncError(f"{out} holds another model; choose another folder, or pass --replace")
        return card
    foreign = out.is_file() or set(storage.list_files(str(out))) - {"work/lock"}
    if foreign and not (out / _UNFINISHED).exists():
        raise WncError(f"{out} holds files that are no wnc model; choose another folder")
    return None


def _with_borrowed_encoder(settings: Settings, lender: Path | None) -> Settings:
    """A system that starts from a trained model has that model's encoder."""
    if not lender:
        return settings
    lent = Settings(**stored.read_card(lender)["settings"])
    kinds = lent.architecture, settings.architecture
    if settings.probe_of and kinds != ("concurrent", "detector"):
        raise UsageError("probe_of is for the system 'probe', and names a concurrent model")
    if settings.detector_of and (
        kinds != ("detector", "lstm") or settings.join == "none" or not lent.encoder
    ):
        raise UsageError("detector_of is for the modular systems, and names a model of 'detector'")
    as_lent = ("encoder", "features", "bag_of_words", "topics")[: 1 if settings.probe_of else None]
    return replace(settings, **{name: getattr(lent, name) for name in as_lent})


def _new_system(
    settings: Settings, data: TrainingData, lender: Path | None
) -> tuple[System, Backbones, dict[str, Any], stored.Seen]:
    kind = system_class(settings)
    learned = kind.learn(settings, data)
    if not lender:
        backbones = Backbones(settings)
        return kind(settings, backbones, learned), backbones, learned, stored.Seen()
    lent, lent_learned = load_system(lender)
    backbones = Backbones(settings, lender)
    if settings.probe_of:
        system = kind(settings, backbones, learned)
        system.encoder.load_state_dict(lent.encoder.state_dict())
        system.encoder.requires_grad_(False)
    else:
        learned |= lent_learned | {"feature_size": lent.feature_vectors.embedding_dim}
        system = kind(settings, backbones, learned)
        system.detector.load_state_dict(lent.state_dict())
    return system, backbones, learned, stored.load_seen(lender)


def _usable(system: System, data: TrainingData) -> TrainingData:
    def usable(pairs: list[Example]) -> list[Example]:
        return [
            p
            for p in pairs
            if any(p.source.is_word) and system.fits(p.source) and system.fits(p.target)
        ]

    if not (pairs := usable(data.pairs)):
        raise WncError("every training pair is too long or has no word")
    return TrainingData(pairs, usable(data.wider), usable(data.neutral))


def _calibrate(system: System, neutral: list[Example]) -> dict[str, Any]:
    """The threshold that leaves `leave_alone` of these held-out sentences as they are."""
    share = system.settings.leave_alone
    if not share or not neutral:
        return {"threshold": _UNCALIBRATED_THRESHOLD if share else 0.0, "threshold_sentences": 0}
    sentences = [pair.source for pair in sample(neutral, _CALIBRATION_SENTENCES, "calibration")]
    needs = sorted(needs_of(system, sentences))
    # Counting the next sentence too makes the share hold for new text, however small the sample.
    rank = min(math.ceil(share * (len(needs) + 1)), len(needs))
    return {"threshold": needs[rank - 1], "threshold_sentences": len(needs)}


def _validate(rewriter: Rewriter, pairs: list[Example]) -> dict[str, Any] | None:
    """The figures for the card. Training does not fail for the lack of them."""
    if not pairs:
        return None
    try:
        pieces = WordPieces()
    except NoTokenizerError:
        note("The model card has no figures, as the tokenizer for scoring cannot be downloaded.")
        return None
    outputs = Outputs.of(rewriter.rewrite([pair.source for pair in pairs], Mode.BIASED))
    measures = score(outputs, [[pair] for pair in pairs], pieces).measures
    return {"rows": len(pairs), **{name: summarise(each) for name, each in measures.items()}}


def learn_spellings(sentences: Iterable[Passage]) -> dict[str, str]:
    """The words that nearly always have a capital in the middle of a sentence."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        if not sentence.text.islower():
            for index in range(1, len(sentence.tokens)):
                if sentence.is_word[index] and sentence.tokens[index - 1] not in '".!?':
                    forms[sentence.tokens[index]][sentence.written(index)] += 1
    return {
        token: form
        for token, counts in forms.items()
        for form, count in counts.most_common(1)
        if form != form.lower() and count > max(1, 0.8 * counts.total())
    }
