"""The neutralizers' figures, as Markdown tables.

python -m benchmarks.models speed MODEL             sentences a second, and start-up
python -m benchmarks.models caution MODEL CORPUS    what the threshold spares, and what it misses
python -m benchmarks.models beyond MODEL CORPUS     multi-word pairs, and all of Wikipedia
python -m benchmarks.models steering MODEL CORPUS   whether --word moves the edit
python -m benchmarks.models prepare WORK            import the corpora, download the networks
python -m benchmarks.models all WORK                train and score every system; resumes
"""

import argparse
import csv
import gzip
import random
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import pyarrow.parquet as pq
from huggingface_hub import snapshot_download

from benchmarks.measuring import DATA, ROOT, measure, python, require_data, table, wnc
from benchmarks.quality_scorer.examples import WIKIBIAS_TEST, training_examples
from wnc.corpus.edits import find_edits
from wnc.corpus.identity import sentence_key
from wnc.corpus.reader import Corpus
from wnc.corpus.schema import BIASED_FULL, BIASED_WORD, DETOX
from wnc.scoring import PROTOCOL_TOKENIZER
from wnc.scoring.intervals import summarise
from wnc.scoring.protocol import WordPieces
from wnc_models.data import Example, read_pairs
from wnc_models.device import DEVICE
from wnc_models.evaluation import Outputs, PredictionsFile, Protocol, evaluate, score
from wnc_models.folder import load_seen
from wnc_models.judges import Judges
from wnc_models.neutralizer import Neutralizer
from wnc_models.passage import Passage
from wnc_models.settings import JUDGES, PRESETS, Mode
from wnc_models.training import train

SOURCES = {
    "wnc": ["pairs-train.parquet", "pairs-dev.parquet", "biased.word.test.gz"],
    "detox": ["paradetox.tsv.gz", "parallel_detoxification_dataset_small.tsv.gz"],
}
FIRST = ["default", "best", "seq2seq", "modular", "concurrent"]
# `delete` is `detector` under its name in the paper's Table 4.
SINGLE_WORD = FIRST + [name for name in PRESETS if name not in (*FIRST, "delete", "delete-toxic")]
LANGUAGE_MODELS = ["gpt_4o_mini", "gemini_2_flash", "qwen_2_5_7b"]
WIDE = DATA / "wnc" / "wikipedia-wide-en.parquet"
SPEED_SENTENCES = 500
STEERED_SENTENCES = 300
FIGURE = "{value:.2f} ({low:.2f} to {high:.2f})"


def featured_sentences() -> list[str]:
    with gzip.open(
        DATA / "wnc" / "featured-article-sentences.txt.gz", "rt", encoding="utf-8"
    ) as file:
        return [line.strip() for line in file if line.strip()]


def speed(folder: Path, clock: Callable[[], float]) -> None:
    sentences = random.Random(0).sample(featured_sentences(), SPEED_SENTENCES)
    model = Neutralizer(folder)
    model.neutralize(sentences[0])
    started = clock()
    model.neutralize("\n".join(sentences), lines=True).to_json()
    rate = len(sentences) / (clock() - started)
    print(f"{model.card['system']}: {rate:.1f} sentences a second on {DEVICE.type}, once loaded")
    table("Seconds", ["sentences", "`wnc neutralize`", "`Neutralizer`"], _whole_runs(folder))


def _whole_runs(folder: Path) -> Iterator[list[str]]:
    call = (
        "import pathlib, sys; from wnc_models import Neutralizer\n"
        "Neutralizer(sys.argv[1]).neutralize(pathlib.Path(sys.argv[2]).read_text(), lines=True)"
    )
    with TemporaryDirectory() as scratch:
        for count in 1, 10 * SPEED_SENTENCES:
            (file := Path(scratch, "a.txt")).write_text("\n".join(featured_sentences()[:count]))
            runs = wnc("neutralize", folder, file, "--lines"), python(call, str(folder), str(file))
            yield [f"{count:,}", *(f"{measure(run).seconds:.1f}" for run in runs)]


def caution(folder: Path, corpus: Path) -> None:
    model, seen = Neutralizer(folder), load_seen(folder)
    with gzip.open(DATA / "wnc" / "wikibias.csv.gz", "rt", encoding="utf-8", newline="") as file:
        rows = [r for r in csv.DictReader(file) if r["id"].endswith("_0") and r["type"] != "0|0|0"]
    # The model's pairs are weighted by the scorer, so what that learned from is left out too.
    learned = set(map(sentence_key, training_examples()["source"]))
    unseen = [
        row["sentence"]
        for row in rows
        if row["partition"] == str(WIKIBIAS_TEST)
        and (key := sentence_key(row["sentence"])) not in seen.sentences
        and key not in learned
    ]
    test = read_pairs(Corpus(str(corpus)), BIASED_WORD, "test")
    sets = {
        "featured articles (neutral)": featured_sentences(),
        "WikiBias (biased)": unseen,
        "the paper's test sources (biased)": [p.source.text for p in test if p not in seen],
    }

    def edited(sentences: list[str]) -> str:
        rewrites = model.neutralize("\n".join(sentences), lines=True).rewrites
        return f"{sum(bool(rewrite.edits) for _, rewrite in rewrites) / len(rewrites):.1%}"

    table(
        f"Sentences edited at threshold {model.card['threshold']:.3f}",
        ["sentences", "count", "edited"],
        ([name, len(sentences), edited(sentences)] for name, sentences in sets.items()),
    )


def wide_pairs() -> list[Example]:
    """The set-aside edits from all over Wikipedia that were model-labelled as good."""
    with (ROOT / "benchmarks" / "labels" / "wide-en-test.csv").open(encoding="utf-8") as file:
        good = {int(row["rev_id"]) for row in csv.DictReader(file) if row["good"] == "1"}
    return [
        Example(
            str(row["rev_id"]),
            Passage(source),
            Passage(target),
            find_edits(source, target),
            sentence_key(source),
            row["rev_id"],
        )
        for row in pq.read_table(WIDE).to_pylist()
        if row["rev_id"] in good
        for source, target in [(row["source"], row["target"])]
    ]


def multi_word_pairs(corpus: Corpus) -> list[Example]:
    single = {pair.id for pair in read_pairs(corpus, BIASED_WORD, "validation")}
    return [pair for pair in read_pairs(corpus, BIASED_FULL, "validation") if pair.id not in single]


def beyond(folder: Path, corpus: Path) -> None:
    model, seen, names = Neutralizer(folder), load_seen(folder), ["exact_match", "bleu"]

    def row(name: str, entrant: Any, pairs: list[Example], mode: Mode = Mode.BIASED) -> list[str]:
        report = evaluate(entrant, pairs, Protocol(mode)).report
        return [name, *(FIGURE.format(**report[measure]) for measure in names)]

    def copying(pairs: list[Example]) -> list[str]:
        outputs = Outputs([pair.source.text for pair in pairs])
        measures = score(outputs, [[pair] for pair in pairs], WordPieces()).measures
        return ["copy", *(FIGURE.format(**summarise(measures[name])) for name in names)]

    system = model.card["system"]
    pairs = [pair for pair in multi_word_pairs(Corpus(str(corpus))) if pair not in seen]
    rows = [copying(pairs), row(system, model, pairs)]
    table(f"{len(pairs):,} multi-word validation pairs", ["system", *names], rows)
    pairs = [pair for pair in wide_pairs() if pair not in seen]
    rows = [copying(pairs), row(f"{system} --force", model, pairs, Mode.FORCE)]
    rows += [row(name, PredictionsFile(str(WIDE), name), pairs) for name in LANGUAGE_MODELS]
    table(f"{len(pairs):,} good, unseen pairs from all over Wikipedia", ["system", *names], rows)


def steering(folder: Path, corpus: Path) -> None:
    """Names the editor's word, or another at random, and sees which word then changes."""
    model, rng = Neutralizer(folder), random.Random(0)
    pairs = read_pairs(Corpus(str(corpus)), BIASED_WORD, "validation")
    pairs = [p for p in pairs if 0 < len(p.changed_words) < len(p.source.editable)]
    pairs = rng.sample(pairs, STEERED_SENTENCES)
    editors = [pair.changed_words[0] for pair in pairs]
    others = [rng.choice([i for i in p.source.editable if i not in p.changed_words]) for p in pairs]

    def row(name: str, focuses: Sequence[int | None]) -> list[str]:
        sentences = [replace(p.source, focus=at) for p, at in zip(pairs, focuses, strict=True)]
        rewrites = model.rewrite(sentences, Mode.FORCE)
        touched = [rewrite.sentence.touched_by(rewrite.edits) for rewrite in rewrites]
        shares = [fmean(map(list.__contains__, touched, words)) for words in (editors, others)]
        exact = score(Outputs.of(rewrites), [[p] for p in pairs], WordPieces()).measures
        return [name, *(f"{share:.1%}" for share in shares), f"{exact['exact_match'].value:.1f}"]

    table(
        f"{len(pairs)} single-word validation pairs",
        ["--word", "the editor's word changes", "the other word changes", "exact match"],
        [row("none", [None] * len(pairs)), row("the editor's", editors), row("another", others)],
    )


def import_corpora(work: Path) -> None:
    for name, files in SOURCES.items():
        if not (work / name / "manifest.json").exists():
            inputs = (DATA / name / file for file in files)
            subprocess.run(wnc("import", *inputs, "--out", work / name), check=True)


def prepare(work: Path) -> None:
    import_corpora(work)
    names = {name for preset in PRESETS.values() for name in (preset.encoder, preset.generator)}
    for name in sorted({*names, *JUDGES.values()} - {""}):
        patterns = ["*.json", "*.txt", "*.model", "model.safetensors"]
        snapshot_download(name, local_dir=work / "networks" / name, allow_patterns=patterns)


class Study:
    """Models are kept in the work folder, so a second run trains only what is missing."""

    def __init__(self, work: Path, assignments: list[str]) -> None:
        self.work, self.assignments = work, assignments
        self.protocol = Protocol(tokenizer=self.network(PROTOCOL_TOKENIZER))

    def network(self, name: str) -> str:
        prepared = self.work / "networks" / name
        return str(prepared) if name and prepared.is_dir() else name

    def model(self, system: str, subset: str) -> Neutralizer:
        preset, out = PRESETS[system], self.work / "models" / f"{system}.{subset}"
        settings = [
            f"{role}={self.network(getattr(preset, role))}" for role in ("encoder", "generator")
        ]
        if system == "probe":
            settings.append(f"probe_of={self.model('concurrent', subset).folder}")
        if system == "modular-cpu":
            settings.append(f"detector_of={self.model('detector-cpu', subset).folder}")
        corpus = self.work / ("detox" if subset == DETOX else "wnc")
        train(system, str(corpus), out, subset, settings + self.assignments)
        return Neutralizer(out)

    def pairs(self, subset: str, split: str) -> list[Example]:
        return read_pairs(
            Corpus(str(self.work / ("detox" if subset == DETOX else "wnc"))), subset, split
        )

    def cells(
        self, model: Neutralizer, pairs: list[Example], names: Sequence[str], **protocol: Any
    ) -> list[str]:
        report = evaluate(model, pairs, replace(self.protocol, **protocol)).report
        return [FIGURE.format(**report[name]) if name in report else "" for name in names]

    def single_word(self, systems: Sequence[str]) -> None:
        names = ["exact_match", "bleu", "detection"]
        table(
            "Single-word pairs",
            ["system", "mode", "split", *names, "training (CPU s)"],
            (
                [
                    system,
                    mode + ", one word" * one_word,
                    split,
                    *self.cells(
                        model, self.pairs(BIASED_WORD, split), names, mode=mode, one_word=one_word
                    ),
                    model.card["cpu_seconds"],
                ]
                for system in systems
                for model in [self.model(system, BIASED_WORD)]
                for mode in [Mode.BIASED] + [Mode.FORCE] * (system.removesuffix("-cpu") in FIRST)
                for one_word in [False] + [True] * (system == "default")
                for split in ("validation", "test")
            ),
        )

    def weights_of_best(self) -> None:
        model, names = self.model("best", BIASED_WORD), ["exact_match", "bleu"]
        pairs, preset = self.pairs(BIASED_WORD, "validation"), model.system.settings

        def row(generator: float, bleu: float) -> list[object]:
            model.system.settings = replace(preset, generator_weight=generator, bleu_weight=bleu)
            return [generator, bleu, *self.cells(model, pairs, names)]

        table(
            "The weights of `best`, on the validation split",
            ["generator_weight", "bleu_weight", *names],
            (row(generator, bleu) for generator in (0.3, 0.5, 0.7) for bleu in (2.0, 4.0, 8.0)),
        )

    def multi_word(self, systems: Sequence[str]) -> None:
        pairs, names = multi_word_pairs(Corpus(str(self.work / "wnc"))), ["exact_match", "bleu"]
        table(
            f"{len(pairs):,} multi-word validation pairs, after training on {BIASED_FULL}",
            ["system", *names],
            (
                [system, *self.cells(self.model(system, BIASED_FULL), pairs, names)]
                for system in systems
            ),
        )

    def figures_of_default(self) -> None:
        for part in (caution, beyond):
            part(self.model("default", BIASED_WORD).folder, self.work / "wnc")

    def detox(self, systems: Sequence[str]) -> None:
        pairs, names = self.pairs(DETOX, "test"), ["bleu", "non_toxic", "similarity", "perplexity"]
        judges = Judges(**{role: self.network(name) for role, name in JUDGES.items()})
        table(
            f"{len(pairs):,} detox test pairs, judged by {', '.join(JUDGES.values())}",
            ["system", *names],
            (
                [system, *self.cells(self.model(system, DETOX), pairs, names, judges=judges)]
                for system in systems
            ),
        )

    def run(self, only: Sequence[str]) -> None:
        parts: list[tuple[Callable[[Sequence[str]], None], list[str]]] = [
            (self.single_word, SINGLE_WORD),
            (lambda _: self.weights_of_best(), ["best"]),
            (self.multi_word, ["copy", "seq2seq", "best"]),
            (self.detox, ["copy", "delete-toxic", "seq2seq"]),
            (lambda _: self.figures_of_default(), ["default"]),
        ]
        for part, systems in parts:
            if chosen := [system for system in systems if not only or system in only]:
                part(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    with_corpus = {"caution": caution, "beyond": beyond, "steering": steering}
    parser.add_argument("task", choices=["speed", *with_corpus, "prepare", "all"])
    parser.add_argument("folder", type=Path, help="the model, or the work folder")
    parser.add_argument("corpus", type=Path, nargs="?")
    parser.add_argument("--only", nargs="+", default=[], choices=PRESETS, metavar="SYSTEM")
    parser.add_argument("--set", action="append", default=[], metavar="NAME=VALUE")
    parser.add_argument("--cpu-time", action="store_true", help="for a busy machine and one thread")
    options = parser.parse_args()
    if options.task != "steering":
        require_data()
    if options.task == "speed":
        speed(options.folder, time.process_time if options.cpu_time else time.perf_counter)
    elif options.task in with_corpus:
        corpus = options.corpus or parser.error(f"{options.task} needs the corpus")
        with_corpus[options.task](options.folder, corpus)
    elif options.task == "prepare":
        prepare(options.folder)
    else:
        import_corpora(options.folder)
        Study(options.folder, options.set).run(options.only)


if __name__ == "__main__":
    main()
