"""The lists of one `auto` model that need no scoring: the generation's ready ones, and those scored lately."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Mask, grown
from app.data.sets import absent, distinct
from app.data.world import World
from app.generations.ready import ReadyLists
from app.models.base import NOTHING, LiveRecommender, Scored

REMEMBERED_LISTS = 20_000
REMEMBERED_LENGTH = 256  # No `auto` has more candidates.


class _Remembered(NamedTuple):
    scored: Scored
    stamp: tuple[int, ...]
    eligible: weakref.ref[Mask] | None
    """Tells whether the identity in its key is still that of the same mask."""


class ListCache:
    """Every list that it gives is best first."""

    def __init__(self, world: World, model: Any, ready: ReadyLists | None) -> None:
        self._world, self._model, self._ready = world, model, ready
        self._live = isinstance(model, LiveRecommender)
        self._stamps = np.zeros(0, np.int32)  # for each user; it rises whenever their lists go stale
        self._epoch = 0  # rises whenever all remembered lists do
        self._cleared = False  # `_ready` stays, for the users who already wait for an `update`.
        self._withheld = NOTHING.ids
        self._remembered: dict[tuple[int, int], _Remembered] = {}  # by user, and the identity of the mask or of None

    @property
    def new_items_version(self) -> int:
        """0 while the ready lists lack no new item."""
        return self._model.new_items_version(self._world) if self._live else 0

    def ready(self, user: int) -> Scored | None:
        """The user's ready list as the refresh left it, unless it is stale."""
        ready = self._ready.of(user) if self._ready and not (self._cleared or self._own_stamp(user)) else None
        return None if ready is None or (len(self._withheld) and not absent(ready.ids, self._withheld).all()) else ready

    def with_live_counts(self, users: list[int], lists: list[Scored]) -> list[Scored]:
        return self._model.with_live_counts(self._world, users, lists) if self._live else lists

    def update(self, users: list[int], eligible: Mask | None) -> list[Scored]:
        """The lists of users who have a `ready` one, with the newest items and counts, whatever is eligible."""
        assert self._ready is not None
        numbers = np.array(users, np.int32)
        rows = self._ready.row_of[numbers]
        ids, scores = self._model.with_new_items(self._world, numbers, self._ready.ids[rows], self._ready.scores[rows])
        return self.with_live_counts(users, _unpadded(ids, scores))

    def recall(self, user: int, eligible: Mask | None) -> Scored | None:
        """The list that `score` last gave, with the newest counts, unless it is stale."""
        kept = self._remembered.get((user, id(eligible)))
        if kept is None or (kept.eligible and kept.eligible()) is not eligible:
            return None
        is_current = kept.stamp == (self._own_stamp(user), self._epoch, self.new_items_version)
        return self.with_live_counts([user], [kept.scored])[0] if is_current else None

    def score(self, users: list[int], eligible: Mask | None) -> list[Scored]:
        """Each user's best among the eligible. A change that arrives meanwhile leaves it stale for later requests."""
        stamps, shared = list(map(self._own_stamp, users)), (self._epoch, self.new_items_version)
        numbers = np.array(users, np.int32)
        lists = _unpadded(*self._model.recommend_many(self._world, numbers, REMEMBERED_LENGTH, eligible))
        if len(self._remembered) >= REMEMBERED_LISTS:
            self._remembered = {}
        reference = None if eligible is None else weakref.ref(eligible)
        for user, stamp, scored in zip(users, stamps, lists, strict=True):
            self._remembered[user, id(eligible)] = _Remembered(scored, (stamp, *shared), reference)
        return self.with_live_counts(users, lists)

    def expire(self, users: Array) -> None:
        """Drop the lists of these users."""
        self._stamps = grown(self._stamps, int(users.max(initial=-1)) + 1)
        self._stamps[users] += 1

    def withhold(self, results: Array) -> None:
        """Drop every list that holds one of these results."""
        self._withheld = distinct(self._withheld, results)
        self._epoch += 1

    def clear(self) -> None:
        self._cleared = True
        self._epoch += 1

    def _own_stamp(self, user: int) -> int:
        stamps = self._stamps
        return stamps.item(user) if 0 <= user < len(stamps) else 0


def _unpadded(ids: Array, scores: Array) -> list[Scored]:
    lengths = np.count_nonzero(ids != NOBODY, axis=1).tolist()
    ids, scores = ids[:, : max(lengths)].copy(), scores[:, : max(lengths)].copy()  # A view would keep the padding.
    return [Scored(ids[row, :length], scores[row, :length]) for row, length in enumerate(lengths)]
