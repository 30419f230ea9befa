"""Playing a campaign to its end on a copy, by the real rules and a simulated clock."""

import heapq
import random
import shutil
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from wnc.progress import progress
from wnc_crowd.campaign.creation import new_folder
from wnc_crowd.campaign.export import results_of
from wnc_crowd.campaign.kinds.parts import Table, percent, ratio
from wnc_crowd.campaign.places import has_place
from wnc_crowd.campaign.simulation.people import CHEATS, Person
from wnc_crowd.campaign.simulation.world import World
from wnc_crowd.campaign.status import status, status_tables
from wnc_crowd.campaign.store import sessions, workers
from wnc_crowd.campaign.store.assignment import end_session, next_page
from wnc_crowd.campaign.store.folder import DATABASE, MATERIALS, SETTINGS, Campaign, connect
from wnc_crowd.campaign.store.known_items import load_known_items
from wnc_crowd.campaign.store.offers import Idle
from wnc_crowd.campaign.store.pages import Page
from wnc_crowd.campaign.store.review import settle
from wnc_crowd.campaign.store.submission import submit

_ARRIVAL_SECONDS = 5
_REVIEW_SECONDS = 60
# A review reads every answer. Waiting for this much growth keeps the cost of all of them linear.
_GROWTH_BETWEEN_REVIEWS = 0.1
_ABANDONED_PAGES = 0.005


def copy_campaign(campaign: Campaign, out: Path) -> None:
    """The copy is marked, so that it pays nobody and its results never pass for people's."""
    with new_folder(out) as folder, closing(connect(folder / DATABASE)) as copy:
        campaign.db.backup(copy)
        copy.execute("INSERT OR REPLACE INTO meta VALUES ('simulated', 'true')")
        shutil.copyfile(campaign.folder / SETTINGS, folder / SETTINGS)
        shutil.copytree(campaign.folder / MATERIALS, folder / MATERIALS)


def simulate(
    campaign: Campaign,
    world: World,
    count: int,
    cheating: float,
    now: float,
    *,
    in_sessions: bool = False,
) -> tuple[dict[str, Any], list[Table]]:
    """Plays on `campaign` itself, which is to be a copy."""
    campaign.db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = -262144")
    campaign.random.seed(world.seed)
    load_known_items(campaign)
    with campaign.one_transaction():
        people = _recruit(campaign, world, count, cheating, now)
        end = _Play(campaign, people, now, in_sessions).run()
    results = results_of(campaign, end)
    report = status(campaign, settle(campaign, end), end)
    banned = {worker.id for worker in workers.everyone(campaign) if worker.ban}
    came = set(campaign.column("SELECT DISTINCT worker FROM pages"))
    cheats = Counter(bool(person.cheat) for worker, person in people.items() if worker in came)
    caught = Counter(bool(person.cheat) for worker, person in people.items() if worker in banned)
    truth: dict[str, Any] = {"cheats": cheats[True], "cheats_banned": caught[True]}
    truth |= {"honest": cheats[False], "honest_banned": caught[False]}
    rows: list[list[Any]] = [
        ["cheats banned", f"{caught[True]} of {cheats[True]}"],
        ["honest workers banned", f"{caught[False]} of {cheats[False]}"],
    ]
    if campaign.kind == "detox":
        good = sum(all(world.quality(row["target"])) for row in results.rows)
        truth |= {"pairs": len(results.rows), "truly_good": ratio(good, len(results.rows))}
        rows.append(["accepted pairs that are truly good", percent(truth["truly_good"])])
    known = Table("Against the simulation's truth", ["Measure", "Result"], rows)
    forecast = report | {"truth": truth, "results": results.figures}
    return forecast, [*status_tables(report), results.tables[0], known]


def _recruit(
    campaign: Campaign, world: World, count: int, cheating: float, now: float
) -> dict[int, Person]:
    dice = random.Random(world.seed)
    cheats = [
        CHEATS[i % len(CHEATS)] if i < round(count * cheating) else None for i in range(count)
    ]
    dice.shuffle(cheats)
    people = {}
    for number, cheat in enumerate(cheats, len(workers.everyone(campaign)) + 1):
        worker = workers.join(campaign, f"simulated-{number}", now)
        assert worker is not None
        people[worker.id] = Person(world, random.Random(dice.random()), cheat)
    return people


class _Play:
    """Each worker is on a page, away, or idle. The idle ask again after every review."""

    def __init__(
        self, campaign: Campaign, people: dict[int, Person], start: float, in_sessions: bool
    ) -> None:
        self.campaign, self.people, self.in_sessions = campaign, people, in_sessions
        self.now = start
        self.returns = [(start + _ARRIVAL_SECONDS * n, worker) for n, worker in enumerate(people)]
        self.working: dict[int, Page] = {}
        self.idle: list[int] = []
        self.full_at: float | None = None

    def run(self) -> float:
        """Play until nobody can get a page, and return the time then."""
        pages, pages_reviewed, reviewed = 0, 0, self.now
        self._review()
        with progress("Simulated pages") as update:
            while self.returns:
                self.now, worker = heapq.heappop(self.returns)
                if page := self.working.pop(worker, None):
                    submit(
                        self.campaign, worker, page.token, self.people[worker].fill(page), self.now
                    )
                    update(pages := pages + 1)
                self._ask(worker, just_reviewed=pages == pages_reviewed)
                grown = pages > pages_reviewed * (1 + _GROWTH_BETWEEN_REVIEWS)
                is_time = self.now > reviewed + _REVIEW_SECONDS
                if (grown and is_time) or (pages > pages_reviewed and not self.working):
                    self._review()
                    pages_reviewed, reviewed = pages, self.now
                if not self.returns:
                    self._wait_for_open_pages()
        return self.now

    def _review(self) -> None:
        settle(self.campaign, self.now)
        self.full_at = None
        waiting, self.idle = self.idle, []
        for worker in waiting:
            self._ask(worker, just_reviewed=True)

    def _wait_for_open_pages(self) -> None:
        """In the copy of a running campaign, real workers hold some."""
        if lapse := self.campaign.value("SELECT max(expires) FROM pages WHERE state = 'open'"):
            self.now = max(self.now, lapse)
            self._review()

    def _ask(self, worker: int, *, just_reviewed: bool) -> None:
        campaign, person = self.campaign, self.people[worker]
        if self.in_sessions and not self._has_session(worker):
            self.idle.append(worker)
        elif isinstance(found := next_page(campaign, worker, self.now), Page):
            if person.dice.random() < _ABANDONED_PAGES:
                seconds = campaign.settings.page_minutes * 60 + _REVIEW_SECONDS
            else:
                self.working[worker] = found
                seconds = person.seconds(found, campaign.settings.tasks[found.task.name])
            heapq.heappush(self.returns, (self.now + seconds, worker))
        elif found in (Idle.BANNED, Idle.SESSION_OVER) or (self.in_sessions and just_reviewed):
            end_session(campaign, worker, found, self.now)
        else:
            self.idle.append(worker)

    def _has_session(self, worker: int) -> bool:
        """A participant comes once, as soon as there is a place."""
        campaign = self.campaign
        if sessions.latest(campaign, worker) is None:
            if self.full_at == self.now or not has_place(campaign, workers.NEWCOMER, self.now):
                self.full_at = self.now
                return False
            sessions.begin(campaign, worker, "simulated", str(worker), self.now)
        return True
