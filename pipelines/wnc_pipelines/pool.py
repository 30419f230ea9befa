"""Decides which of this machine's cores takes which unit: the heaviest, whenever one is free.

Beam's own multi-processing deals all units out beforehand, which leaves cores idle when files
differ in size, and it hangs when a worker is killed.
"""

from __future__ import annotations

import os
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import TYPE_CHECKING

from wnc.output import note

if TYPE_CHECKING:  # `head_start` comes before these are imported.
    from wnc_pipelines.tally import Tally
    from wnc_pipelines.units import Stage, Unit

_POLL_SECONDS = 0.1
_TRIES = 3
# -P keeps the user's folder off the path, where their modules could hide those of a library.
_WORKER = ["-P", "-m", "wnc_pipelines.worker_start"]
_WORKER_DEFAULTS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # Arrow's own allocator gives each row group's memory back, and the kernel must clear the next.
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}
_started_early: dict[Connection, Callable[[], int]] = {}


def start_worker(theirs: Connection) -> Callable[[], int]:
    """Returns a function that ends the worker, and gives its exit code.

    A new interpreter, unlike those of `multiprocessing`, does not run the user's script again.
    """
    with theirs:
        process = subprocess.Popen(
            [sys.executable, *_WORKER, str(theirs.fileno())],
            stdin=subprocess.PIPE,
            pass_fds=[theirs.fileno()],
            process_group=0,
            env={**_WORKER_DEFAULTS, **os.environ},
        )

    def end() -> int:
        with process:
            process.kill()
        return process.returncode

    return end


def _new_worker() -> tuple[Connection, Callable[[], int]]:
    ours, theirs = Pipe()
    return ours, start_worker(theirs)


@contextmanager
def head_start(workers: int) -> Iterator[None]:
    """Start some workers of the block's pool now, so that they load Beam while wnc loads."""
    _started_early.update(_new_worker() for _ in range(workers))
    try:
        yield
    finally:
        while _started_early:
            worker, end = _started_early.popitem()
            worker.close()
            end()


class Pool:
    """Workers start when there is work for them, and stay for the next stage."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._ends: dict[Connection, Callable[[], int]] = {}
        self._stages: dict[Connection, Stage] = {}

    def run(self, stage: Stage, arrivals: Callable[[], Sequence[Unit]], tally: Tally) -> None:
        """Run the units that `arrivals` gives, whenever it is asked, until `tally` is complete."""
        waiting: list[Unit] = []
        busy: dict[Connection, Unit] = {}
        deaths: Counter[str] = Counter()
        while not tally.complete:
            waiting = sorted([*arrivals()[::-1], *waiting], key=lambda unit: unit.weight)
            while waiting and len(busy) < self.size:
                worker = next(iter(self._ends.keys() - busy.keys()), None) or self._start()
                busy[worker] = waiting.pop()
                self._send(worker, stage, busy[worker])
            ready = wait(list(self._ends), _POLL_SECONDS)
            for worker in [each for each in self._ends if each in ready]:
                try:
                    message = worker.recv()
                except (EOFError, OSError):
                    death = f"a worker died (exit code {self._end(worker)})"
                    if unit := busy.pop(worker, None):
                        deaths[unit.key] += 1
                        if deaths[unit.key] < _TRIES:
                            note(f"{unit.name}: {death}; trying again")
                            waiting.append(unit)
                        else:
                            tally.end(unit, f"{unit.name}: {death}, in each of {_TRIES} tries")
                else:
                    if isinstance(message, float):
                        tally.advance(busy[worker], message)
                    else:
                        tally.end(busy.pop(worker), message)

    def close(self) -> None:
        for worker in list(self._ends):
            self._end(worker)

    def _start(self) -> Connection:
        worker, end = _started_early.popitem() if _started_early else _new_worker()
        self._ends[worker] = end
        return worker

    def _send(self, worker: Connection, stage: Stage, unit: Unit) -> None:
        with suppress(OSError):  # If the worker has died, that is heard with its answer.
            if self._stages.get(worker) is not stage:
                if worker in self._stages:
                    worker.send(None)
                worker.send(stage)
                self._stages[worker] = stage
            worker.send(unit)

    def _end(self, worker: Connection) -> int:
        worker.close()
        self._stages.pop(worker, None)
        return self._ends.pop(worker)()
