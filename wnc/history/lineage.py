"""A revision among its neighbours: its true parent, and its part in reverts."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from wnc.history.elements import Missing, Outline

# The most edits that one revert undoes, as in MediaWiki.
REVERT_DEPTH = 15
# An undo leaves no identical text when other edits came between, but names what it undid.
_UNDO = re.compile(rb"Undid revision (?:\[\[Special:Diff/)?(\d+)")


class Lineage(NamedTuple):
    parent: Outline | Missing
    restores_earlier_text: bool
    reverted: bool


def trace(revision: Outline, neighbours: Sequence[Outline]) -> Lineage:
    """`neighbours` are nearby revisions of the page, this one among them, in any order."""
    history = sorted(neighbours, key=lambda other: (other.timestamp, other.id))
    index = [other.id for other in history].index(revision.id)
    texts = [other.fingerprint for other in history]

    def restores_text_before(later: int, limit: int) -> bool:
        earlier = texts[max(0, later - REVERT_DEPTH - 1) : max(0, limit)]
        return texts[later] is not None and texts[later] in earlier

    following = range(index + 1, min(index + REVERT_DEPTH + 1, len(history)))
    return Lineage(
        parent=_parent(history, index),
        restores_earlier_text=restores_text_before(index, index - 1),
        reverted=any(
            (texts[later] != texts[index] and restores_text_before(later, index))
            or b"%d" % revision.id in _UNDO.findall(history[later].head)
            for later in following
        ),
    )


def _parent(history: Sequence[Outline], index: int) -> Outline | Missing:
    if parent_id := history[index].parent_id:
        return next((o for o in history if o.id == parent_id), Missing.PARENT_UNAVAILABLE)
    # Where the neighbours name their parents, a revision that names none began a page.
    if index == 0 or any(other.parent_id for other in history):
        return Missing.NO_PARENT
    return history[index - 1]
