"""Trending items: exponentially decayed counts of users, at the present or at a hold-out query's moment.

Time is counted in records, so that an app's pace does not matter.
"""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.lookups import item_values, top_list
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData

FASTEST = 700  # records: the shortest mean life that still counts a few hundred items
SHARES = (0.001, 0.01, 0.06)  # of all records: the three mean lives, unless the first would be under FASTEST
FEWEST_MOMENTS = 50  # Fewer are the stamps of a few imports, and would tell users' batches apart.
LONG_IDLE = 1e8  # seconds, as which an undated history counts too
WINDOW = 1500  # records before a hold-out query's moment, whose items are candidates


@dataclass(frozen=True, eq=False)
class Timeline:
    """Dated feedback, oldest first."""

    at: Array
    items: Array
    occurrences: Sparse  # (items, positions in the timeline), ascending
    counts: Array  # (occurrences, 3): the item's decayed counts as of each
    mean_lives: Array  # (3,)

    @classmethod
    def of(cls, data: TrainingData) -> "Timeline":
        at, rng = data.profiles.column("at"), np.random.default_rng(data.training.seed)
        order = rng.permutation(np.flatnonzero(np.isfinite(at) & ~data.profiles.column("disliked")))
        order = order[np.argsort(at[order])]
        items = data.profiles.plain.ids[order]
        occurrences, mean_lives = diagonal(items).transposed(data.size), np.array(SHARES) * len(items) + 1
        mean_lives[0] = max(mean_lives[0], min(FASTEST, len(items) / 10))
        return cls(at[order], items, occurrences, _decay(occurrences.starts, occurrences.ids, mean_lives), mean_lives)

    def describe(self, ends: Array, ids: NDArray[np.int32], out: Array) -> None:
        """The features as of the records before each query's position in `ends`."""
        _describe(self.occurrences.starts, self.occurrences.ids, self.counts, self.mean_lives, ends, ids, out)

    def ends(self, moments: Array) -> Array:
        return self.at.searchsorted(np.where(np.isfinite(moments), moments, np.inf))


@dataclass(frozen=True, eq=False)
class Trends(Signal):
    table: Array  # (items + 1, features), at the present
    trending: Sparse
    latest: float
    """The time of the latest record, which stands for the present."""
    timeline: Timeline | None
    """Only in a hold-out."""

    retrieval_weight: ClassVar = 0.5
    features: ClassVar = (
        Feature("trending", 0.3, 2.0),
        Feature("lately", relative=False),
        Feature("this_season", relative=False),
        Feature("age", relative=False),
        Feature("idle", relative=False),  # How long ago the user's latest feedback was: is it the same visit?
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        timeline = Timeline.of(data)
        if not len(timeline.at):
            return None
        present = np.zeros((len(cls.features) - 1, 1, data.size + 1), np.float32)
        timeline.describe(np.array([len(timeline.at)]), np.arange(data.size + 1, dtype=np.int32)[None], present)
        table = np.ascontiguousarray(present[:, 0].T)
        has_past = data.is_hold_out and np.count_nonzero(np.diff(timeline.at)) >= FEWEST_MOMENTS
        return cls(table, top_list(table[:-1, 0] * data.offered), timeline.at[-1], timeline if has_past else None)

    @property
    def lately(self) -> Array:
        """(items,): the counts at the middle speed."""
        return np.expm1(self.table[:-1, 1])

    def candidates(self, queries: Queries) -> list[Sparse]:
        if self.timeline is None or queries.moments is None:
            return [self.trending]
        ages = np.arange(1, WINDOW + 1)
        positions = self.timeline.ends(queries.moments)[:, None] - ages
        items = np.where(positions >= 0, self.timeline.items.take(positions, mode="clip"), -1)
        recent = Sparse.from_padded(items, np.exp(-ages / self.timeline.mean_lives[0]))
        return [recent.summed().top(len(self.trending.ids))]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        now = self.latest if queries.moments is None else np.maximum(queries.moments, 0)
        out[-1] = np.log1p(np.clip(now - queries.profiles.latest, 0, LONG_IDLE) / 3600)[:, None]
        if self.timeline is None or queries.moments is None:
            item_values(self.table, ids, out)
        else:
            self.timeline.describe(self.timeline.ends(queries.moments), ids, out)


@numba.njit("f4[:, ::1](i8[::1], i4[::1], f8[::1])", cache=True, nogil=True)
def _decay(starts: Array, positions: Array, mean_lives: Array) -> Array:
    counts = np.ones((len(positions), len(mean_lives)), np.float32)
    for item in range(len(starts) - 1):
        for k in range(starts[item] + 1, starts[item + 1]):
            for speed, life in enumerate(mean_lives):
                counts[k, speed] += counts[k - 1, speed] * math.exp((positions[k - 1] - positions[k]) / life)
    return counts


@numba.njit("void(i8[::1], i4[::1], f4[:, ::1], f8[::1], i8[::1], i4[:, ::1], f4[:, :, ::1])", cache=True, nogil=True)
def _describe(
    starts: Array, positions: Array, counts: Array, lives: Array, ends: Array, ids: Array, out: Array
) -> None:
    for query, end in enumerate(ends):
        for column, item in enumerate(ids[query]):
            if not 0 <= item < len(starts) - 1:
                continue
            first = starts[item]
            last = first + np.searchsorted(positions[first : starts[item + 1]], end) - 1
            if last >= first:
                for speed, life in enumerate(lives):
                    count = counts[last, speed] * math.exp(max((positions[last] - end) / life, -20))
                    out[speed, query, column] = math.log1p(count) if speed else count
                out[len(lives), query, column] = math.log1p(100 * (end - positions[first]) / len(positions))
