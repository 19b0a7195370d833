"""The lists of one `auto` model that need no scoring: the generation's ready ones, and those scored lately."""

from collections.abc import Callable, Collection

import numpy as np

from app.data.rows import Array, grown
from app.data.tables import Change
from app.data.world import people_in
from app.generations.ready import ReadyLists
from app.models.base import NOTHING, Scored
from app.serving.sets import absent

REMEMBERED_USERS = 20_000
REMEMBERED_LENGTH = 200


class KnownLists:
    def __init__(self, ready: ReadyLists | None, reads: Collection[str]) -> None:
        self._ready, self._reads = ready, reads
        self._stamps = np.zeros(0, np.int32)  # for each user; it rises whenever their list goes stale
        self._withheld = NOTHING.ids
        self._remembered: dict[int, tuple[int, Scored]] = {}

    def of(self, user: int) -> Scored | None:
        """The user's list, best first, if it is still true."""
        stamp = self._stamp(user)
        remembered = self._remembered.get(user)
        if remembered and remembered[0] == stamp:
            return remembered[1]
        ready = self._ready.of(user) if self._ready and not stamp else None
        if ready is None or (len(self._withheld) and not absent(ready.ids, self._withheld).all()):
            return None
        return ready

    def remember(self, user: int, score: Callable[[], Scored]) -> Scored:
        """Score a list and keep it. A change that arrives meanwhile leaves it stale, as it should."""
        stamp, remembered = self._stamp(user), self._remembered
        scored = score()
        if len(remembered) >= REMEMBERED_USERS:
            remembered.clear()
        remembered[user] = stamp, scored.best(REMEMBERED_LENGTH)
        return scored

    def note(self, change: Change) -> None:
        if change.kind.name in self._reads:
            for people in people_in(change.kind, change.rows):
                self._expire(people[people >= 0])

    def retract(self, users: Array, results: Array = NOTHING.ids) -> None:
        """Drop the lists of these users, and all that hold these results."""
        self._expire(users)
        self._withheld = np.union1d(self._withheld, results)
        self._remembered = {}

    def _stamp(self, user: int) -> int:
        stamps = self._stamps
        return stamps.item(user) if 0 <= user < len(stamps) else 0

    def _expire(self, users: Array) -> None:
        self._stamps = grown(self._stamps, int(users.max(initial=-1)) + 1)
        self._stamps[users] += 1
