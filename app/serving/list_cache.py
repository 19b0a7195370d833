"""The lists of one `auto` model that need no scoring: the generation's ready ones, and those scored lately."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, grown
from app.data.tables import Change
from app.data.world import World, people_in
from app.generations.ready import ReadyLists
from app.models.base import NOTHING, BatchRecommender, Scored
from app.models.items.auto.arrivals import PER_LIST
from app.models.items.auto.crowd import CANDIDATES
from app.serving.sets import absent

REMEMBERED_USERS = 20_000
REMEMBERED_LENGTH = CANDIDATES + PER_LIST  # the longest list of any `auto`
SCORED_TOGETHER = 32


class ListCache:
    def __init__(self, ready: ReadyLists | None, reads: Collection[str]) -> None:
        self._ready, self._reads = ready, reads
        self._stamps = np.zeros(0, np.int32)  # for each user; it rises whenever their list goes stale
        self._withheld = NOTHING.ids
        self._remembered: dict[int, tuple[int, Scored]] = {}
        self._expected: set[int] = set()

    def of(self, user: int) -> Scored | None:
        """The user's list, best first, if it is still true."""
        if (remembered := self._recall(user)) is not None:
            return remembered
        ready = self._ready.of(user) if self._ready and not self._stamp(user) else None
        if ready is None or (len(self._withheld) and not absent(ready.ids, self._withheld).all()):
            return None
        return ready

    @contextmanager
    def expecting(self, user: int) -> Iterator[None]:
        """While a request waits for its turn to call `score`, its user may be scored along with another."""
        self._expected.add(user)
        try:
            yield
        finally:
            self._expected.discard(user)

    def score(self, world: World, model: BatchRecommender, user: int) -> Scored:
        """The user's list, scored since they were expected. In a batch, each list takes a third of the time.

        A change that arrives meanwhile leaves it stale for later requests, as it should.
        """
        if user not in self._expected and (scored := self._recall(user)) is not None:
            return scored
        self._expected.discard(user)
        users = [user, *list(self._expected)[:SCORED_TOGETHER]]
        self._expected.difference_update(users)
        stamps, remembered = list(map(self._stamp, users)), self._remembered
        batch = zip(*model.recommend_many(world, np.array(users, np.int32), REMEMBERED_LENGTH), strict=True)
        lists = [Scored(ids, scores).where(ids != NOBODY) for ids, scores in batch]
        if len(remembered) >= REMEMBERED_USERS:
            remembered.clear()
        remembered.update(zip(users, zip(stamps, lists, strict=True), strict=True))
        return lists[0]

    def note(self, change: Change) -> None:
        if change.kind.name in self._reads:
            for people in people_in(change.kind, change.rows):
                self._expire(people[people >= 0])

    def retract(self, users: Array, results: Array = NOTHING.ids) -> None:
        """Drop the lists of these users, and all that hold these results."""
        self._expire(users)
        self._withheld = np.union1d(self._withheld, results)
        self._remembered = {}

    def _recall(self, user: int) -> Scored | None:
        stamp, scored = self._remembered.get(user, (-1, None))
        return scored if stamp == self._stamp(user) else None

    def _stamp(self, user: int) -> int:
        stamps = self._stamps
        return stamps.item(user) if 0 <= user < len(stamps) else 0

    def _expire(self, users: Array) -> None:
        self._stamps = grown(self._stamps, int(users.max(initial=-1)) + 1)
        self._stamps[users] += 1
