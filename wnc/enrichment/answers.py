"""Answers about pages or editors, stored in small files so that none is asked for twice."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from wnc import resume, storage
from wnc.history.api import in_batches
from wnc.progress import progress

Ask = Callable[[Sequence[int]], Iterator[tuple[int, Any]]]


def answers(folder: str, label: str, wanted: Iterable[int], ask: Ask) -> dict[int, Any]:
    """`ask` is called only for the ids that the folder has no answer to."""
    known: dict[int, Any] = {}
    for name in storage.list_files(folder):
        if name.endswith(".json"):
            known.update(storage.read_json(storage.join(folder, name)))
    lacking = sorted(set(wanted) - known.keys())
    before = len(known)
    with progress(label, len(lacking)) as report:
        for batch in in_batches(lacking):
            fresh = []
            try:
                for answer in ask(batch):
                    fresh.append(answer)  # One by one, so that an error loses none.
            finally:
                if fresh:
                    storage.write_json(
                        storage.join(folder, f"{resume.work_key(fresh)}.json"), fresh
                    )
            known.update(fresh)
            report(len(known) - before)
    return known
