"""Puts together the stretches of one page's history that different files hold."""

from collections.abc import Iterable, Iterator

from wnc.history.elements import Outline
from wnc.history.ends import Stretch
from wnc.history.lineage import NEARBY, Lineage, place_in_time, trace
from wnc.languages.cues import Cues


class PageHistory:
    """The revisions of a page that are known in outline. Stretches may overlap."""

    def __init__(self, stretches: Iterable[Stretch]) -> None:
        self._places: dict[int, list[tuple[list[Outline], int]]] = {}
        for chain in _chains(stretches):
            for index, revision in enumerate(chain):
                self._places.setdefault(revision.id, []).append((chain, index))

    def lineages(self, rev_id: int, cues: Cues) -> Iterator[Lineage]:
        """What each unbroken part of the history that holds this revision tells of it."""
        for chain, index in self._places.get(rev_id, ()):
            yield trace(chain[index], chain[max(0, index - NEARBY) : index + NEARBY + 1], cues)


def _chains(stretches: Iterable[Stretch]) -> Iterator[list[Outline]]:
    """The revisions in order, cut wherever some are known to have been left out."""
    chain: dict[int, Outline] = {}
    open_gaps = 0
    stretches = [stretch for stretch in stretches if stretch.revisions]
    known = [revision for stretch in stretches for revision in stretch.revisions]
    for stretch in sorted(stretches, key=lambda stretch: _middle(stretch, known)):
        # Nothing is lost by the cut: the file that has the gap has seen across it.
        if open_gaps > 0 and not any(revision.id in chain for revision in stretch.revisions):
            yield list(chain.values())
            chain = {}
        open_gaps += stretch.gap_after - stretch.gap_before
        for revision in stretch.revisions:
            if revision.id not in chain or chain[revision.id].fingerprint() is None:
                chain[revision.id] = revision
    yield list(chain.values())


def _middle(stretch: Stretch, known: list[Outline]) -> tuple[bytes, int]:
    """A time to order stretches by. A first revision may be an import, dated far off."""
    times = sorted(place_in_time(revision, known) for revision in stretch.revisions)
    return times[len(times) // 2]
