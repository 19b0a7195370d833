"""Repeat consumption (Anderson et al., 2014): how lately and often a user had an item, and how many return to it."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import UNKNOWN_TIME
from app.data.rows import Array
from app.models.blend.kernels import FREE
from app.models.blend.sparse import Sparse, slots
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData

PSEUDO_COUNT = 10  # users with the overall return rate, who are added to each item's
OWN = 10  # features


@dataclass(frozen=True, eq=False)
class Repeats(Signal):
    return_rates: Array  # (items + 1,): the log of the share of an item's users who came back, over the overall share

    essential: ClassVar = True
    features: ClassVar = (  # The first OWN are 0 for an item that the user has not had.
        Feature("had", relative=False),
        Feature("times_had", 2.0, relative=False),
        Feature("had_lately", 0.5, relative=False),
        Feature("items_since", relative=False),
        Feature("time_since", relative=False),
        Feature("own_surprise", 0.3, relative=False),
        Feature("item_return_rate", relative=False),
        Feature("second_last", relative=False),
        Feature("came_back", relative=False),  # had both before and after the next older item
        Feature("had_first", relative=False),
        Feature("user_return_rate", relative=False),
        Feature("last_times_had", relative=False),
        Feature("last_came_back", relative=False),
        Feature("second_last_times_had", relative=False),
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        items, returned = data.profiles.plain.ids, data.profiles.column("count") > 1
        overall = (returned.sum() + 1) / (len(returned) + 1)
        users, returns = (np.bincount(items, values, data.size + 1) for values in (None, returned))
        return cls(np.log((returns / overall + PSEUDO_COUNT) / (users + PSEUDO_COUNT), dtype=np.float32))

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        profiles, rows = queries.profiles, queries.profiles.histories.rows
        entries = profiles.plain.ids, profiles.positions, profiles.ranks, profiles.surprises
        _describe(
            profiles.plain.starts,
            entries,
            (rows.count, rows.first_at, rows.at),
            self.return_rates,
            ids,
            slots(profiles.plain.width),
            out,
        )


@numba.njit(
    "void(i8[::1], Tuple((i4[::1], i8[::1], f4[::1], f4[::1])), Tuple((f4[::1], f8[::1], f8[::1])), f4[::1],"
    " i4[:, ::1], i4[::1], f4[:, :, ::1])",
    cache=True,
    nogil=True,
)
def _describe(
    starts: Array, entries: tuple[Array, ...], history: tuple[Array, ...], return_rates: Array, ids: Array,
    entry_of: Array, out: Array,
) -> None:  # fmt: skip
    (items, positions, ranks, surprises), (counts, first_at, at) = entries, history
    for query in range(len(ids)):
        first, end, repeats, began = starts[query], starts[query + 1], 0.0, math.inf
        times_had, came_back = np.zeros((2, end - first + 2), np.float32)
        for k in range(first, end):
            row, entry_of[items[k]] = positions[k], k
            repeats, began = repeats + max(counts[row] - 1, 0), min(began, first_at[row])
            times_had[k - first] = math.log(max(counts[row], 1))
            came_back[k - first] = k + 1 < end and first_at[row] < at[positions[k + 1]]
        out[OWN, query] = repeats / (repeats + end - first + 1)
        if end > first and at[positions[first]] != UNKNOWN_TIME:
            out[OWN + 1, query], out[OWN + 2, query], out[OWN + 3, query] = times_had[0], came_back[0], times_had[1]
        for column, item in enumerate(ids[query]):
            k = entry_of[item] if 0 <= item < len(entry_of) else FREE
            if k != FREE:
                row, values = positions[k], out[:, query, column]
                values[0], values[1] = 1, times_had[k - first]
                values[5], values[6] = surprises[k], return_rates[min(item, len(return_rates) - 1)]
                if at[row] != UNKNOWN_TIME:
                    values[2], values[3] = 1 / (1 + ranks[k]), math.log1p(ranks[k])
                    values[4] = math.log1p((at[positions[first]] - at[row]) / 3600)
                    values[7], values[8], values[9] = ranks[k] == 1, came_back[k - first], first_at[row] == began
        for k in range(first, end):
            entry_of[items[k]] = FREE
