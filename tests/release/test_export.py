import csv
import gzip
import json

import pytest

import wnc


@pytest.fixture
def vocab(tmp_path):
    pieces = ["[UNK]", "[SEP]", "the", "cafe", "is", "super", "##b", "n", "##t", "'", ".", "[", "]"]
    (tmp_path / "vocab.txt").write_text("\n".join(pieces))
    return ["--format", "wnc-tsv", "--vocab", tmp_path / "vocab.txt"]


def test_the_seven_columns_have_a_tag_for_each_piece(
    write_corpus, pair_row, wnc_cli, vocab, tmp_path
):
    row = pair_row("0" * 20, "The Café\tis superb.", "The café\nis [SEP].")
    corpus = write_corpus([("detox", "test", row)], kind="campaign")
    wnc_cli("export", corpus, *vocab, "--out", tmp_path / "a.tsv")
    assert (tmp_path / "a.tsv").read_text().split("\t") == [
        "0" * 20,
        "the cafe is super ##b .",
        "the cafe is [ [UNK] ] .",
        "the café is superb.",
        "the café is [sep].",
        "DET PROPN VERB ADJ ADJ PUNCT",
        "det nsubj ROOT acomp acomp punct\n",
    ]
    wnc_cli("import", tmp_path / "a.tsv", "--out", tmp_path / "back")
    assert wnc.load(tmp_path / "back")["source"].to_pylist() == ["the café is superb."]


def test_the_original_names_choose_their_rows(corpus, wnc_cli, vocab, tmp_path):
    wnc_cli("export", corpus, *vocab, "--out", f"{tmp_path}/all/")
    wnc_cli("export", corpus, *vocab, "--out", tmp_path / "biased.word.dev")
    assert len(list((tmp_path / "all").iterdir())) == 9
    dev = (tmp_path / "biased.word.dev").read_text()
    assert dev == (tmp_path / "all/biased.word.dev").read_text()
    assert dev.startswith("1006\t") and dev.count("\n") == 1


@pytest.mark.parametrize("kind", ["jsonl", "csv"])
def test_an_export_can_be_imported(corpus, wnc_cli, tmp_path, kind):
    wnc_cli("export", corpus, "--format", kind, "--out", tmp_path / f"a.{kind}")
    wnc_cli("import", tmp_path / f"a.{kind}", "--out", tmp_path / "back")
    columns = ["source", "target", "edits", "rev_id", "page_id", "url"]
    for split in ("train", "validation", "test"):
        old, new = (wnc.load(f, split=split).select(columns) for f in (corpus, tmp_path / "back"))
        assert old == new


def test_csv_cells_cannot_be_formulas(write_corpus, pair_row, wnc_cli, tmp_path):
    corpus = write_corpus([("mine", "train", pair_row("a", "=1+1", "@x"))], kind="import")
    for kind in ("csv", "jsonl"):
        wnc_cli("export", corpus, "--format", kind, "--out", tmp_path / kind)
    (row,) = csv.DictReader((tmp_path / "csv").read_text().splitlines())
    assert (row["source"], row["target"]) == ("'=1+1", "'@x")
    assert json.loads((tmp_path / "jsonl").read_text())["source"] == "=1+1"


def test_an_existing_file_stays(corpus, wnc_cli, tmp_path):
    (tmp_path / "a.csv").write_text("Mine.")
    export = ["export", corpus, "--format=csv", "--out", tmp_path / "a.csv"]
    assert "exists" in wnc_cli(*export).err and (tmp_path / "a.csv").read_text() == "Mine."
    assert "it has: biased-full" in wnc_cli(*export, "--subset=other").err
    assert "8 rows of biased-full" in wnc_cli(*export, "--replace").out


@pytest.mark.slow
@pytest.mark.model
def test_the_papers_test_set_comes_back_unchanged(shared_data, wnc_cli, tmp_path):
    file = shared_data / "wnc/biased.word.test.gz"
    wnc_cli("import", file, "--out", tmp_path / "corpus")
    wnc_cli("export", tmp_path / "corpus", "--format=wnc-tsv", "--out", tmp_path / "out.tsv")
    old = [line.split("\t") for line in gzip.decompress(file.read_bytes()).decode().splitlines()]
    new = [line.split("\t") for line in (tmp_path / "out.tsv").read_text().splitlines()]
    stored = wnc.load(tmp_path / "corpus", "biased-word", "test").to_pylist()
    assert [[row["source"], row["target"]] for row in stored] == [cells[3:5] for cells in old]
    assert len(new) == 1000 and [cells[:5] for cells in new] == [cells[:5] for cells in old]
    assert all(len({len(cells[i].split()) for i in (1, 5, 6)}) == 1 for cells in new)
