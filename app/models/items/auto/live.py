"""Live counts: how others' feedback since the fit moves a scored list, with no need to score it again.

Each item has an exponentially decayed count of users, as in the signal `Trends`, which the live counts carry on. An
item's odds are multiplied by a power of that count's growth. An item that is taking off also gains its new share of all
feedback, times the lift of the user's taste, as a chance of its own. So even one that is newer than the fit enters
lists.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numba
import numpy as np

from app.data.live_counts import LiveCounts
from app.data.pacing import Paced
from app.data.rows import Array
from app.data.world import World
from app.models.arrays import fitted
from app.models.base import Scored
from app.models.blend.kernels import FREE
from app.models.blend.sparse import slots
from app.models.items.auto.signal import TrainingData
from app.models.items.auto.signals.trends import Trends
from app.models.items.auto.tastes import RelativeContent, Tastes

GROWTH_POWER = 0.5  # Under 1, since part of any growth is chance. 1 scored worse on Ciao.
PSEUDO_COUNT = 3  # users, so that one or two prove little
LEAST_RECALL = 0.1  # A lower one would let a few users outweigh a whole profile.
RISING, FEWEST_GAINED = 50, 3  # items that may enter a list, and the users that each must have gained


class Movement(NamedTuple):
    shifts: Array  # (items,): added to the log odds
    rising: Scored  # with the log of their own chance
    content: RelativeContent  # of the rising items


@dataclass(frozen=True, eq=False)
class Momentum:
    totals: Array  # (items,): their users at the fit
    decayed: Array  # (items,): the decayed counts at the fit
    mean_life: float  # in records
    recall: float
    """The chance that a user's next item is among their candidates, which their odds are measured against."""
    tastes: Tastes

    @classmethod
    def fit(cls, data: TrainingData, counts: LiveCounts, recall: float) -> "Momentum":
        """Without times, the totals stand in for the decayed counts."""
        totals, trends = counts.total(np.arange(data.size)), data.signal(Trends)
        decayed = totals if trends is None else trends.lately
        tastes = Tastes.fit(data.content, data.profiles.plain)
        return cls(totals, decayed, float(decayed.sum()) + 1, max(recall, LEAST_RECALL), tastes)

    def apply(
        self, world: World, counts: LiveCounts, users: list[int], lists: list[Scored], add: bool = True
    ) -> list[Scored]:
        """The users' lists moved, or themselves if no count has risen. With `add`, they gain what is taking off.

        A list that was best first is so again.
        """
        followed, paced = _MOVEMENTS.get(self, (None, None))
        if paced is None or followed is not counts:
            _, paced = _MOVEMENTS[self] = counts, Paced()
        if (movement := paced.get(counts.version, lambda: self._measure(world, counts))) is None:
            return lists
        shifts, (rising, chances), content = movement
        entries, own_chances = slots(len(shifts)), chances + self.tastes.log_lifts(np.array(users), content)
        return [
            Scored(*_move(ids, scores.astype(np.float32, copy=False), shifts, rising, own, add, entries))
            for (ids, scores), own in zip(lists, own_chances, strict=True)
        ]

    def _measure(self, world: World, counts: LiveCounts) -> Movement | None:
        items = np.arange(max(len(self.totals), counts.top_gained().max(initial=-1) + 1), dtype=np.int32)
        gained = np.maximum(counts.total(items) - fitted(self.totals, items), 0)
        if not (lives := float(gained.sum()) / self.mean_life):
            return None
        before = fitted(self.decayed, items)
        now = before * math.exp(-lives) - gained * (math.expm1(-lives) / lives)  # as if the gains were spread evenly
        shifts = GROWTH_POWER * np.log((now + PSEUDO_COUNT) / (before + PSEUDO_COUNT))
        rising = Scored(items, now - before).where((now > before) & (gained >= FEWEST_GAINED)).best(RISING)
        chances = np.log(rising.scores / self.mean_life / self.recall)
        return Movement(shifts, Scored(rising.ids, chances), self.tastes.relative(world, rising.ids))


_MOVEMENTS: WeakKeyDictionary[Momentum, tuple[LiveCounts, Paced[Movement | None]]] = WeakKeyDictionary()
"""Kept apart from the model, which must stay plain data."""


@numba.njit("Tuple((i4[::1], f4[::1]))(i4[:], f4[:], f4[::1], i4[::1], f4[::1], b1, i4[::1])", cache=True)
def _move(
    ids: Array, scores: Array, shifts: Array, rising: Array, chances: Array, add: bool, entries: Array
) -> tuple[Array, Array]:
    size, moved_ids, moved = len(ids), np.concatenate((ids, rising)), np.concatenate((scores, chances))
    for k, item in enumerate(ids):
        if 0 <= item < len(shifts):
            moved[k], entries[item] = scores[k] + shifts[item], k
    lowest = moved[:size].min() if size else -np.inf  # What belongs past the list's end is left to a longer one.
    for k, item in enumerate(rising):
        if entries[item] != FREE:
            moved[entries[item]] = np.logaddexp(moved[entries[item]], chances[k])
        elif add and chances[k] >= lowest:
            moved_ids[size], moved[size] = item, chances[k]
            size += 1
    for item in ids:
        if 0 <= item < len(shifts):
            entries[item] = FREE
    if (scores[1:] <= scores[:-1]).all():  # Few have changed places, so insertion is the quickest sort.
        for k in range(1, size):
            item, score, rank = moved_ids[k], moved[k], k
            while rank and moved[rank - 1] < score:
                moved_ids[rank], moved[rank], rank = moved_ids[rank - 1], moved[rank - 1], rank - 1
            moved_ids[rank], moved[rank] = item, score
    return moved_ids[:size], moved[:size]
