"""Statistics of the user, by which the ranker tells which other signals to trust."""

import math
from dataclasses import dataclass
from typing import ClassVar, Self

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.arrays import Mask
from app.models.blend.sparse import Sparse
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData


@dataclass(frozen=True, eq=False)
class UserStats(Signal):
    log_users: Array  # (items + 1,)
    in_fit: Mask  # (users + 1,)

    features: ClassVar = (
        Feature("history", relative=False),
        Feature("generosity", relative=False),  # their mean rating
        Feature("in_fit", relative=False),  # If so, their own history is part of the other signals' counts.
        Feature("last_users", relative=False),  # the popularity of their latest item
        Feature("mainstream", relative=False),  # the mean popularity of their items
        Feature("unusual", relative=False),  # how far the candidate's popularity is from that
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        users = np.bincount(data.profiles.plain.ids, minlength=data.size + 1)
        return cls(np.log1p(users, dtype=np.float32), np.append(data.profiles.has_history, False))

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        plain, mean_levels = queries.profiles.plain, queries.profiles.totals[1]
        _describe(queries.users, plain.starts, plain.ids, mean_levels, self.log_users, self.in_fit, ids, out)


@numba.njit(
    "void(i4[::1], i8[::1], i4[::1], f4[::1], f4[::1], b1[::1], i4[:, ::1], f4[:, :, ::1])", cache=True, nogil=True
)
def _describe(
    users: Array, starts: Array, items: Array, mean_levels: Array, log_users: Array, in_fit: Array, ids: Array,
    out: Array,
) -> None:  # fmt: skip
    unknown = len(log_users) - 1
    for query, user in enumerate(users):
        own, mainstream = items[starts[query] : starts[query + 1]], 0.0
        for item in own:
            mainstream += log_users[min(item, unknown)] / len(own)
        out[0, query], out[1, query] = math.log1p(len(own)), mean_levels[query]
        out[2, query] = in_fit[min(user, len(in_fit) - 1)]
        out[3, query], out[4, query] = log_users[min(own[0], unknown)] if len(own) else 0, mainstream
        for column, item in enumerate(ids[query]):
            out[5, query, column] = abs(log_users[min(item, unknown)] - mainstream)
