"""From answers with names to one label an item, whatever the order of the answers."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from wnc_crowd.campaign.aggregation.answers import Answers
from wnc_crowd.campaign.aggregation.dawid_skene import dawid_skene
from wnc_crowd.campaign.aggregation.weighing import weighed_vote


class Labelled[Name: (str, int)](NamedTuple):
    item: Name
    label: str
    confidence: float
    tied: bool


def label_items[Name: (str, int)](
    answers: Sequence[tuple[Name, Name, str]],
    labels: Iterable[str],
    controls: Sequence[tuple[Name, str, str]] = (),
    *,
    smooth: bool = True,
) -> list[Labelled[Name]]:
    """Each answered item's label.

    Args:
        answers: Rows of item, worker and label; at least one.
        labels: Every label that could be given.
        controls: Rows of worker, label and true label, for items whose answer is known.
        smooth: False gives plain Dawid-Skene.
    """
    items = _codes(item for item, _, _ in answers)
    workers = _codes([*(worker for _, worker, _ in answers), *(row[0] for row in controls)])
    code = _codes(labels)
    item, worker, label = np.array([(items[i], workers[w], code[a]) for i, w, a in answers]).T
    order = np.lexsort((worker, item))
    known = np.array([(workers[w], code[a], code[true]) for w, a, true in controls], np.intp)
    coded = Answers(item[order], worker[order], label[order], len(code), known)
    best, confidence, tied = (weighed_vote if smooth else dawid_skene)(coded)
    names = list(code)
    chosen = [names[index] for index in best.tolist()]
    return list(map(Labelled, items, chosen, confidence.tolist(), tied.tolist()))


def _codes(names: Iterable[Any]) -> dict[Any, int]:
    return {name: code for code, name in enumerate(sorted(set(names)))}
