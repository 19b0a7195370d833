"""What is in demand: at the present for answers, and at each user's last known moment for the hold-out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.rows import Array
from app.models.arrays import pair_keys
from app.models.blend.sparse import Sparse
from app.models.items.auto.facts import BALLOT
from app.models.items.auto.taste import Taste, look_up

WINDOW = 1500  # the latest records, or up to ten times as many in a large store
SHARES = {"lately": 0.01, "this_season": 0.08}  # of all records
STATISTICS = (*SHARES, "age")
FEWEST_MOMENTS = 50


@dataclass(frozen=True, eq=False)
class Timeline:
    """Dated feedback, oldest first. Time is counted in records, so that a store's pace does not matter."""

    at: Array
    items: Array

    @classmethod
    def build(cls, taste: Taste, seed: int) -> "Timeline":
        places = np.random.default_rng(seed).permutation(np.flatnonzero(taste.dated & ~taste.rows.disliked))
        places = places[np.argsort(taste.rows.at[places])]
        return cls(taste.rows.at[places], taste.rows.item[places])

    @cached_property
    def flows(self) -> bool:
        """Whether these are real times, and not the stamps of a few imports, which would tell users' batches apart."""
        return bool(np.count_nonzero(np.diff(self.at)) >= FEWEST_MOMENTS)

    @cached_property
    def _keys(self) -> Array:
        return np.append(np.sort(pair_keys(self.items, np.arange(len(self.items)))), 2**62)

    def hot(self, ends: Array) -> Sparse:
        """The items in the window before each place, the later the heavier."""
        window = int(min(np.clip(len(self.at) // 500, WINDOW, 10 * WINDOW), np.ceil(len(self.at) / 5)))
        places = ends[:, None] - np.arange(window, 0, -1)
        return Sparse.from_padded(np.where(places >= 0, self.items[places], -1), np.arange(1, window + 1)).summed()

    def describe(self, ends: Array, ids: Array) -> Array:
        """(queries, places, STATISTICS)."""
        size, own, ends = len(self.at), ids.astype(np.int64) << 32, ends[:, None]
        last, first = self._keys.searchsorted(own | ends), self._keys.searchsorted(own)
        firsts = [self._keys.searchsorted(own | np.maximum(ends - int(share * size), 0)) for share in SHARES.values()]
        age = np.where(last > first, ends - (self._keys[first] & 0xFFFFFFFF), 0) / max(size, 1)
        return np.stack([*(np.log1p(last - start) for start in firsts), np.log(age + 0.01)], -1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Present:
    ballot: Sparse
    table: Array  # (items + 1, 1 + STATISTICS)

    @classmethod
    def build(cls, timeline: Timeline, size: int) -> "Present":
        end, everything = np.array([len(timeline.at)]), np.arange(size + 1, dtype=np.int32)[None]
        hot = timeline.hot(end)
        return cls(hot.top(BALLOT), np.column_stack([hot.at(everything)[0], timeline.describe(end, everything)[0]]))

    def describe(self, ids: Array) -> tuple[Array, dict[str, Array]]:
        """The trending signal, and statistics."""
        signal, *statistics = look_up(self.table, ids).transpose(2, 0, 1)
        return signal, dict(zip(STATISTICS, statistics, strict=True))


class Past:
    """What `Present` would have been for each of a batch of users, at the time of their latest feedback."""

    def __init__(self, timeline: Timeline, taste: Taste) -> None:
        latest = taste.rows.at[taste.latest.starts[:-1]]
        self._timeline, self._ends = (
            timeline,
            timeline.at.searchsorted(np.where(latest > -np.inf, latest, np.inf), "right"),
        )
        self._hot = timeline.hot(self._ends)
        self.ballot = self._hot.top(BALLOT)

    def describe(self, ids: Array) -> tuple[Array, dict[str, Array]]:
        statistics = self._timeline.describe(self._ends, ids).transpose(2, 0, 1)
        return self._hot.at(ids), dict(zip(STATISTICS, statistics, strict=True))
