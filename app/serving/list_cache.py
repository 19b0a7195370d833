"""The lists of one `auto` model that need no scoring: the generation's ready ones, and those scored lately."""

import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array, Mask, grown
from app.data.sets import absent
from app.data.world import World
from app.generations.ready import ReadyLists
from app.models.base import NOTHING, Scored

REMEMBERED_LISTS = 20_000
REMEMBERED_LENGTH = 256  # No `auto` has more candidates.
SCORED_TOGETHER = 32
Key = tuple[int, int]
"""A user, and the identity of the mask of what is eligible, or of None."""


class _Remembered(NamedTuple):
    scored: Scored
    stamp: tuple[int, int]
    new_items_version: int
    eligible: weakref.ref[Mask] | None
    """Tells whether the key's identity is still that of the same mask."""


class ListCache:
    def __init__(self, ready: ReadyLists | None) -> None:
        self._ready = ready
        self._stamps = np.zeros(0, np.int32)  # for each user; it rises whenever their lists go stale
        self._epoch = 0  # rises whenever all remembered lists do
        self._withheld = NOTHING.ids
        self._remembered: dict[Key, _Remembered] = {}
        self._expected: set[Key] = set()

    def ready(self, world: World, model: Any, user: int) -> Scored | None:
        """The user's ready list, brought up to date and best first, unless it is stale."""
        ready = self._ready.of(user) if self._ready and not self._stamp(user)[0] else None
        if ready is None or (len(self._withheld) and not absent(ready.ids, self._withheld).all()):
            return None
        if _new_items_version(world, model):
            ready = model.with_new_items(world, user, ready).best(REMEMBERED_LENGTH)
        return _with_live_counts(world, model, ready)

    def recall(self, world: World, model: Any, user: int, eligible: Mask | None) -> Scored | None:
        """The same for the list that `score` last gave."""
        kept = self._remembered.get(key := (user, id(eligible)))
        if kept is None or kept.stamp != self._stamp(user) or (kept.eligible and kept.eligible()) is not eligible:
            return None
        if (version := _new_items_version(world, model)) != kept.new_items_version:
            scored = model.with_new_items(world, user, kept.scored).best(REMEMBERED_LENGTH)
            kept = self._remembered[key] = kept._replace(scored=scored, new_items_version=version)
        return _with_live_counts(world, model, kept.scored)

    @contextmanager
    def expecting(self, user: int, eligible: Mask | None) -> Iterator[None]:
        """While a request waits for its turn to call `score`, its user may be scored along with another."""
        self._expected.add(key := (user, id(eligible)))
        try:
            yield
        finally:
            self._expected.discard(key)

    def score(self, world: World, model: Any, user: int, eligible: Mask | None) -> Scored:
        """The user's best among the eligible. In a batch, each list takes a third of the time.

        A change that arrives meanwhile leaves the list stale for later requests, as it should.
        """
        self._expected.discard((user, id(eligible)))
        if (scored := self.recall(world, model, user, eligible)) is not None:
            return scored
        others = [key for key in list(self._expected) if key[1] == id(eligible)][:SCORED_TOGETHER]
        self._expected.difference_update(others)
        users = [user, *(other for other, _ in others)]
        stamps, version = list(map(self._stamp, users)), _new_items_version(world, model)
        narrowing = () if eligible is None else (eligible,)
        batch = zip(*model.recommend_many(world, np.array(users, np.int32), REMEMBERED_LENGTH, *narrowing), strict=True)
        lists = [Scored(ids, scores).where(ids != NOBODY) for ids, scores in batch]
        if len(self._remembered) >= REMEMBERED_LISTS:
            self._remembered = {}
        reference = None if eligible is None else weakref.ref(eligible)
        for one, stamp, scored in zip(users, stamps, lists, strict=True):
            self._remembered[one, id(eligible)] = _Remembered(scored, stamp, version, reference)
        return _with_live_counts(world, model, lists[0])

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


def _new_items_version(world: World, model: Any) -> int:
    return model.new_items_version(world) if hasattr(model, "new_items_version") else 0


def _with_live_counts(world: World, model: Any, scored: Scored) -> Scored:
    return model.with_live_counts(world, scored) if hasattr(model, "with_live_counts") else scored
