"""Imports point one way, and the light entry points stay light."""

import ast
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from wnc.optional_imports import hidden

ROOT = Path(__file__).resolve().parents[2]
MAY_IMPORT = {
    "wnc": (),
    "wnc_pipelines": ("wnc", "wnc_models"),
    "wnc_crowd": ("wnc", "wnc_models"),
    "wnc_models": ("wnc",),
}
MINING_ONLY = ["apache_beam", "spacy", "nltk", "mwxml", "mwparserfromhell", "archi", "isal"]


def imports_of(package):
    for path in (ROOT / package.removeprefix("wnc_")).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield path, node.module or ""
            elif isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_point_one_way(package):
    barred = {*MAY_IMPORT, "benchmarks", "tests"} - {package, *MAY_IMPORT[package]}
    barred |= {"apache_beam"} if package != "wnc_pipelines" else set()
    barred |= {"torch", "transformers"} if package in ("wnc", "wnc_pipelines") else set()
    assert not [
        (path.name, name) for path, name in imports_of(package) if name.partition(".")[0] in barred
    ]


@pytest.mark.parametrize(
    ("code", "absent"),
    [
        ("import wnc.cli; wnc.cli.main(['--help'])", [*MINING_ONLY, "torch", "pyarrow", "pandas"]),
        ("import wnc; wnc.load('tests/release/stored/format-1/corpus')", [*MINING_ONLY, "torch"]),
        pytest.param(
            "import wnc_models.training, wnc_models.evaluation",
            MINING_ONLY,
            marks=pytest.mark.model,
        ),
    ],
)
def test_runs_without_the_libraries_of_other_jobs(code, absent):
    hiding = f"import sys; sys.modules.update(dict.fromkeys({absent})); "
    done = subprocess.run([sys.executable, "-c", hiding + code], cwd=ROOT, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


def test_a_package_is_hidden_only_in_the_block_and_from_its_thread(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in "wnc_one", "wnc_two":
        (tmp_path / f"{name}.py").write_text("found = True")
    with hidden("wnc_one", "wnc_two", "ast"), ThreadPoolExecutor(1) as other:
        with pytest.raises(ModuleNotFoundError):
            import_module("wnc_one")
        assert find_spec("wnc_one") is None
        assert other.submit(import_module, "wnc_two").result().found
        assert import_module("ast") is ast
    assert import_module("wnc_one").found
