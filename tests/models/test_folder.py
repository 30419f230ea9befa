import errno
import json
import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub
import pytest
import safetensors.torch
import transformers
import yaml

from tests.models.toys import write_corpus
from wnc import storage
from wnc.errors import WncError
from wnc_models import Neutralizer
from wnc_models.training import train

pytestmark = pytest.mark.model
FORMAT_1 = Path(__file__).parent / "stored" / "format-1"
BIASED, NEUTRAL = "Ann is a great poet in Rome.", "Ann is a poet in Rome."


@pytest.mark.parametrize("system", ["default", "modular", "seq2seq"])
def test_a_model_of_format_1_gives_the_output_that_it_gave(system):
    recorded = json.loads((FORMAT_1 / "outputs.json").read_text())
    result = (
        Neutralizer(FORMAT_1 / system)
        .neutralize(recorded["text"], force=True, lines=True)
        .to_json()
    )
    assert result["text"] == recorded[system]["text"]
    needs = [sentence["probability"] for sentence in result["sentences"]]
    assert needs == pytest.approx(recorded[system]["needs"], abs=0.03)


def files_of(folder):
    return {name: (folder / name).read_bytes() for name in storage.list_files(str(folder))}


@pytest.mark.parametrize("fails_at", ["weights", "learned.json", "model.json", "checkpoint"])
def test_replacing_on_a_full_disk_leaves_the_old_model(
    tmp_path, corpus, wnc_cli, monkeypatch, fails_at
):
    model = shutil.copytree(FORMAT_1 / "default", tmp_path / "model")
    before, rename = files_of(model), storage._rename

    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    def rename_unless_full(filesystem, old, new):
        (full if new.endswith(fails_at) else rename)(filesystem, old, new)

    command = ["train", "logistic-words", "--corpus", corpus, "--out", model, "--replace"]
    with monkeypatch.context() as patch:
        patch.setattr(storage, "_rename", rename_unless_full)
        if fails_at == "weights":
            patch.setattr(safetensors.torch, "save_model", full)
        outcome = wnc_cli(*command)
    assert outcome.code == 1 and "No space left" in outcome.err
    assert {n: c for n, c in files_of(model).items() if not n.startswith("work/")} == before
    assert Neutralizer(model).neutralize(BIASED).text == NEUTRAL
    card = json.loads(wnc_cli(*command, "--json").out)
    assert card["system"] == "logistic-words"
    assert set(files_of(model)) == {"model.json", *card["files"]}


def test_a_users_readme_is_not_replaced_by_a_card(tmp_path, corpus):
    model = shutil.copytree(FORMAT_1 / "default", tmp_path / "model")
    (model / "README.md").write_text("mine")
    with pytest.raises(WncError, match="in the way"):
        train("copy", corpus, model, replace_model=True)
    assert (model / "README.md").read_text() == "mine"


def test_the_card_has_data_figures_and_limits(trained, networks):
    model = trained("modular")
    _, head, page = (model.folder / "README.md").read_text().split("---\n", 2)
    assert yaml.safe_load(head)["language"] == ["en"]
    assert "96 training pairs of the subset `biased-word`" in page
    assert f"| exact match | {model.card['validation']['exact_match']['value']:.1f} |" in page
    assert "The corpus has no topics" in page.partition("## Limits")[2]
    assert networks["encoder"] not in page


def test_a_seq2seq_model_is_a_transformers_folder(trained, splits):
    folder, (source, target) = trained("seq2seq").folder, splits["train"][1]
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    network = transformers.AutoModelForSeq2SeqLM.from_pretrained(folder)
    written = network.generate(tokenizer(source, return_tensors="pt").input_ids)
    assert tokenizer.decode(written[0], skip_special_tokens=True).replace(" .", ".") == target


def test_a_model_is_loaded_by_its_name_on_the_hub(trained, monkeypatch):
    folder = trained("default").folder

    def download(name, **_):
        return {"ann/neutral": str(folder)}[name]

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert Neutralizer("ann/neutral").neutralize(BIASED).text == NEUTRAL
    with pytest.raises(WncError, match="no folder ann/other, and the Hugging Face Hub"):
        Neutralizer("ann/other")


def test_the_default_runs_without_transformers(trained):
    script = f"""
import sys
sys.modules.update(transformers=None)
from wnc_models import Neutralizer
print(Neutralizer({str(trained("default").folder)!r}).neutralize({BIASED!r}).text)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.stdout.strip() == NEUTRAL, run.stderr


def test_a_portuguese_model_mends_no_english_article(tmp_path):
    rows = [
        (f"Ele viu a famosa {noun}.", f"Ele viu a {noun}.", {"language": "pt"})
        for noun in ("ilha", "escola", "obra", "igreja")
    ]
    corpus = write_corpus(tmp_path / "corpus", {"biased-word": {"train": rows}})
    assert train("logistic-words", corpus, tmp_path / "model")["languages"] == ["pt"]
    model = Neutralizer(tmp_path / "model")
    assert (
        model.neutralize("Ela viu a famosa árvore e a ilha.").text == "Ela viu a árvore e a ilha."
    )
    assert model.neutralize(rows[0][0]).text == rows[0][1]


def test_a_readme_written_during_a_first_run_is_kept(tmp_path, corpus):
    storage.write_json(str(tmp_path / "work" / "training.json"), {"system": "copy"})
    (tmp_path / "README.md").write_text("my notes")
    with pytest.raises(WncError, match="is in the way"):
        train("copy", corpus, tmp_path)
    assert (tmp_path / "README.md").read_text() == "my notes"
