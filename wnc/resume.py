"""Resume, retries and cheap re-runs: a unit of work is stored under a key of all that shaped it."""

import fcntl
import hashlib
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wnc import storage
from wnc.errors import WncError

_UNIT_FILE = re.compile(r"\.?(wnc-[0-9a-f]{24})\.")


def work_key(*ingredients: Any) -> str:
    """A file name for the result of these inputs, settings and stage version."""
    recipe = json.dumps(ingredients, sort_keys=True, default=str)
    return "wnc-" + hashlib.sha256(recipe.encode()).hexdigest()[:24]


def once(location: str, write: Callable[[IO[bytes]], object]) -> str:
    """Have `write` make the file, unless an earlier run finished it."""
    if not storage.exists(location):
        with storage.atomic_write(location) as file:
            write(file)
    return location


def sweep(folder: str, keep: Iterable[str]) -> None:
    """Remove the units that are not kept, and what killed writers left. Other files stay."""
    kept = set(keep)
    for name in storage.list_files(folder):
        unit = _UNIT_FILE.match(name)
        if name.endswith(storage.PARTIAL_SUFFIX) or (unit and unit[1] not in kept):
            storage.remove(storage.join(folder, name))


@contextmanager
def exclusive(folder: str) -> Iterator[None]:
    """Refuse a second writer of a local folder, and clear away what a killed one left.

    The lock dies with its process.
    """
    if not storage.is_local(folder):
        yield
        return
    path = Path(storage.absolute(folder), "work", "lock")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        try:
            # Unlike flock, this kind of lock is not inherited by forked workers.
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise WncError(f"another wnc command is writing to {folder}") from None
        leftovers = f".*{storage.PARTIAL_SUFFIX}"
        for partial in [*path.parent.rglob(leftovers), *path.parents[1].glob(leftovers)]:
            partial.unlink(missing_ok=True)
        yield


def remembered[Answer](folder: str, question: Any, ask: Callable[[], Answer]) -> Answer:
    """The stored answer to a question, which is asked only the first time."""
    location = storage.join(folder, f"{work_key(question)}.json")
    once(location, lambda file: file.write(json.dumps(ask()).encode()))
    answer: Answer = storage.read_json(location)
    return answer
