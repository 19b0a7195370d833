"""The lists of one `auto` model that need no scoring: the generation's ready ones, and those scored lately."""

import weakref
from typing import Any, NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Mask, grown
from app.data.sets import absent
from app.data.world import World
from app.generations.ready import ReadyLists
from app.models.base import NOTHING, LiveRecommender, Scored

REMEMBERED_LISTS = 20_000
REMEMBERED_LENGTH = 256  # No `auto` has more candidates.


class _Remembered(NamedTuple):
    scored: Scored
    stamp: tuple[int, int]
    new_items_version: int
    eligible: weakref.ref[Mask] | None
    """Tells whether the identity in its key is still that of the same mask."""


class ListCache:
    """Every list that it gives is best first, and holds the newest items and counts if the model can add those."""

    def __init__(self, world: World, model: Any, ready: ReadyLists | None) -> None:
        self._world, self._model, self._ready = world, model, ready
        self._live = isinstance(model, LiveRecommender)
        self._stamps = np.zeros(0, np.int32)  # for each user; it rises whenever their lists go stale
        self._epoch = 0  # rises whenever all remembered lists do
        self._withheld = NOTHING.ids
        self._remembered: dict[tuple[int, int], _Remembered] = {}  # by user, and the identity of the mask or of None

    def ready(self, user: int) -> Scored | None:
        """The user's ready list, unless it is stale."""
        ready = self._ready.of(user) if self._ready and not self._stamp(user)[0] else None
        if ready is None or (len(self._withheld) and not absent(ready.ids, self._withheld).all()):
            return None
        ready = self._with_new_items(user, ready) if self._new_items_version() else ready
        return self._with_live_counts([user], [ready])[0]

    def recall(self, user: int, eligible: Mask | None) -> Scored | None:
        """The list that `score` last gave, unless it is stale."""
        kept = self._remembered.get(key := (user, id(eligible)))
        if kept is None or kept.stamp != self._stamp(user) or (kept.eligible and kept.eligible()) is not eligible:
            return None
        if (version := self._new_items_version()) != kept.new_items_version:
            scored = self._with_new_items(user, kept.scored)
            kept = self._remembered[key] = kept._replace(scored=scored, new_items_version=version)
        return self._with_live_counts([user], [kept.scored])[0]

    def score(self, users: list[int], eligible: Mask | None) -> list[Scored]:
        """Each user's best among the eligible. A change that arrives meanwhile leaves it stale for later requests."""
        stamps, version = list(map(self._stamp, users)), self._new_items_version()
        ids, scores = self._model.recommend_many(self._world, np.array(users, np.int32), REMEMBERED_LENGTH, eligible)
        lengths = np.count_nonzero(ids != NOBODY, axis=1).tolist()
        ids, scores = ids[:, : max(lengths)].copy(), scores[:, : max(lengths)].copy()  # The padding need not be kept.
        lists = [Scored(ids[row, :length], scores[row, :length]) for row, length in enumerate(lengths)]
        if len(self._remembered) >= REMEMBERED_LISTS:
            self._remembered = {}
        reference = None if eligible is None else weakref.ref(eligible)
        for user, stamp, scored in zip(users, stamps, lists, strict=True):
            self._remembered[user, id(eligible)] = _Remembered(scored, stamp, version, reference)
        return self._with_live_counts(users, lists)

    def expire(self, users: Array) -> None:
        """Drop the lists of these users."""
        self._stamps = grown(self._stamps, int(users.max(initial=-1)) + 1)
        self._stamps[users] += 1

    def withhold(self, results: Array) -> None:
        """Drop every list that holds one of these results."""
        self._withheld = np.union1d(self._withheld, results)
        self._epoch += 1

    def clear(self) -> None:
        self._ready = None
        self._epoch += 1

    def _stamp(self, user: int) -> tuple[int, int]:
        stamps = self._stamps
        return stamps.item(user) if 0 <= user < len(stamps) else 0, self._epoch

    def _new_items_version(self) -> int:
        return self._model.new_items_version(self._world) if self._live else 0

    def _with_new_items(self, user: int, scored: Scored) -> Scored:
        return self._model.with_new_items(self._world, user, scored).best(REMEMBERED_LENGTH)

    def _with_live_counts(self, users: list[int], lists: list[Scored]) -> list[Scored]:
        return self._model.with_live_counts(self._world, users, lists) if self._live else lists
