"""What the benchmarks share: the real data, whole-process timing, and Markdown tables."""

import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).resolve().parents[1]
DATA = ROOT.parent / "shared" / "data"
CACHE = ROOT / ".bench"


class Cost(NamedTuple):
    seconds: float
    # Of the largest process, the command or one of its workers.
    peak_mb: float


def require_data() -> None:
    if not DATA.is_dir():
        sys.exit("this benchmark needs the real data in ../shared/data")


def wnc(*arguments: object) -> list[str]:
    return [sys.executable, "-m", "wnc", *map(str, arguments)]


def python(script: str, *arguments: str) -> list[str]:
    return [sys.executable, "-c", script, *arguments]


def measure(command: Sequence[str], cwd: Path | None = None) -> Cost:
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=cwd, text=True, **quiet) as child:
        while True:
            with suppress(psutil.Error):
                family = [top := psutil.Process(child.pid), *top.children(recursive=True)]
                peak = max(peak, *(process.memory_info().rss for process in family))
            with suppress(subprocess.TimeoutExpired):
                _, errors = child.communicate(timeout=0.2)
                break
    if child.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{errors}")
    return Cost(time.perf_counter() - start, peak / 1e6)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Rows are printed as they come, so that a run that is cut short still tells something."""
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
