"""Runs each page's examples in order, on made-up files of the names that they use."""

import gzip
import json
import shutil
import subprocess
import zipfile
from compression import zstd

import pytest

from tests.histories import neutralized_page, write_dump
from tests.manual import PAGES, blocks_in, commands_in
from tests.models.toys import toy_pairs, write_networks
from tests.servers import json_reply, serve_host

pytestmark = [pytest.mark.slow, pytest.mark.model, pytest.mark.server]
# These need a service or real data, and have tests of their own.
ELSEWHERE = (
    "wiki ",
    "wiki@",
    "wnc update",
    "wnc browse",
    "--page",
    "enrich",
    "://",
    "crowd serve",
    "../shared",
)
PAIRS = [(source, target) for source, target in toy_pairs(90) if " is a " in source]
ORIGINAL = "".join(f"{n}\t{s}\t{t}\t{s}\t{t}\n" for n, (s, t) in enumerate(PAIRS, 1))
COMMENTS = "comment_text,toxic\n" + "".join(f"{s},1\n{t},0\n" for s, t in PAIRS)
FILES = {
    "article.txt": "Ann is a famous poet.\n",
    "sentences.txt": "Ann is a famous poet.\nBob died.\n",
    "rules.toml": "window = 3\n",
    "answers.csv": "item,worker,label\n1,a,yes\n1,b,yes\n",
    "paradetox.tsv": "toxic\tneutral1\n" + "".join(f"{s}\t{t}\n" for s, t in PAIRS),
    "pairs.csv.gz": "before,after\nA fine day.,A day.\n",
    "bias_data/WNC/biased.word.train": ORIGINAL,
    "bias_data/WNC/neutral": "1\the died.\the died.\the died.\the died.\n",
    "bias_data/WNC/revision_topics.csv": "id,arts\n1,0.9\n",
    "RC_2019-01.zst": json.dumps({"body": "what a stupid thing to say about it"}),
    "comments.csv": COMMENTS,
    **{f"jigsaw-{year}/train.csv": COMMENTS for year in (2018, 2019, 2020)},
    "test_suite_cases.csv": "functionality,test_case,target_ident\nident_pos_nh,we like them,a\n",
}


def every_revision_is_visible(request):
    revisions = [{"revid": int(rev_id)} for rev_id in request.query["revids"].split("|")]
    return json_reply({"query": {"pages": [{"revisions": revisions}]}})


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory):
    """Options that keep a command off the network, by the words that it contains."""
    tiny = write_networks(tmp_path_factory.mktemp("networks"))
    vocab = tmp_path_factory.mktemp("vocab") / "vocab.txt"
    vocab.write_text("[UNK]\nthe\n")
    with serve_host() as host:
        host.routes["/api.php"] = every_revision_is_visible
        yield {
            "wnc train": ["--set", f"encoder={tiny['encoder']}"],
            "evaluate": ["--tokenizer", tiny["encoder"]],
            "--kind compare": ["--tokenizer", tiny["encoder"]],
            "wnc-tsv": ["--vocab", vocab],
            "train-classifier": ["--model", tiny["encoder"]],
            "select jigsaw": ["--classifier", tiny["toxicity"]],
            "crowd select": ["--threshold", 0],
            "simulate": ["--workers", 10],
            "--recheck": ["--api", f"{host.url}/api.php", "--contact", "me@example.org"],
        }


@pytest.fixture
def run(stand_ins, wnc_cli, build):
    def run_line(line):
        if any(words in f"{line} " for words in ELSEWHERE):
            return
        expanded = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {line}"], text=True)
        extra = [option for words, more in stand_ins.items() if words in line for option in more]
        outcome = wnc_cli(*expanded.splitlines()[1:], *extra)
        assert outcome.code == 0, f"{line}\n{outcome.err}"

    return run_line


@pytest.fixture
def workspace(run, tmp_path, tmp_path_factory, monkeypatch):
    """What the README's commands leave, with the user's files and a detox corpus."""
    prepared = tmp_path_factory.getbasetemp() / "manual"
    if not (prepared / "toxic.parquet").exists():
        for name, text in FILES.items():
            (prepared / name).parent.mkdir(parents=True, exist_ok=True)
            pack = {"gz": gzip.compress, "zst": zstd.compress}.get(name.split(".")[-1], bytes)
            (prepared / name).write_bytes(pack(text.encode()))
        with zipfile.ZipFile(prepared / "train.csv.zip", "w") as archive:
            archive.writestr("train.csv", COMMENTS)
        write_dump(prepared / "dumps/a.xml.7z", [neutralized_page(1)])
        monkeypatch.chdir(prepared)
        for line in commands_in("README.md"):
            run(line)
        run("wnc import paradetox.tsv --out detox")
        run(commands_in("docs/selection.md")[0])
    monkeypatch.chdir(shutil.copytree(prepared, tmp_path / "workspace"))


@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, run, workspace):
    if page == "README.md":
        shutil.rmtree("releases")
    if page == "docs/campaigns.md":
        shutil.rmtree("detox")
    for line in commands_in(page):
        run(line)
    for code in blocks_in(page, "python"):
        exec(code.replace("unitary/toxic-bert", "toxicity"), {})
