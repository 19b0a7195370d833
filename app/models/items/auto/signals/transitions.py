"""Sequential rules (Ludewig and Jannach, 2018): what users had right after each item, soon after and soon before."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.event_kinds import INTEREST
from app.data.fields import UNKNOWN_TIME
from app.data.rows import Array
from app.models.arrays import split_keys
from app.models.blend.kernels import FREE
from app.models.blend.sparse import Sparse, diagonal, slots
from app.models.items.auto.lookups import neighbour_scores
from app.models.items.auto.profiles import Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.auto.signals.walks import BLOCK, READ
from app.models.items.feedback import MEANING

STEPS, STEP_DECAY = 15, 0.85  # The last step weighs a tenth of the first.
PATH_LENGTH = 2000  # of a user's latest records
OCCURRENCES = 2000  # the latest of an item, which its rules are found from
PSEUDO_COUNT = 3  # One occurrence makes no rule.
SOURCE_DISCOUNT, TARGET_DISCOUNT = 0.6, 0.2  # exponents of the two items' popularity
WEIGHTINGS = np.array([Weighting.LAST, Weighting.SESSION, Weighting.RECENT])


@dataclass(frozen=True, eq=False)
class Transitions(Signal):
    next: Sparse  # (items, items), best first
    after: Sparse
    before: Sparse

    slow: ClassVar = True
    features: ClassVar = (
        Feature("next_last", 0.3),
        Feature("next_session"),
        Feature("after_last"),
        Feature("after_session", 0.3),
        Feature("after_recent"),
        Feature("before_last"),
        Feature("before_session"),
        Feature("before_recent"),
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        paths, times = _paths(data)
        if not len(paths.ids):
            return None
        occurrences = diagonal(paths.ids).with_values(times).transposed(data.size)  # (items, positions in the paths)
        counts = occurrences.lengths.astype(np.float32)
        blocks = occurrences.where(~data.isolated.repeat(occurrences.lengths)).blocks(BLOCK)
        shared = paths, paths.owners, counts, data.config.neighbours
        parts = data.training.workers.map(_rules, shared, enumerate(blocks))
        return cls(*(Sparse.stack(list(tables)) for tables in zip(*parts, strict=True)))

    def candidates(self, queries: Queries) -> list[Sparse]:
        weights = queries.profiles.weights
        latest = queries.profiles.plain.with_values(weights[Weighting.SESSION] + 0.2 * weights[Weighting.RECENT])
        return [latest.times(self.after, without=queries.seen, reading=READ)]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        neighbour_scores(queries.profiles, WEIGHTINGS[:2], self.next, ids, out[:2])
        neighbour_scores(queries.profiles, WEIGHTINGS, self.after, ids, out[2:5])
        neighbour_scores(queries.profiles, WEIGHTINGS, self.before, ids, out[5:])


def _paths(data: TrainingData) -> tuple[Sparse, Array]:
    """(users, items): each user's dated records of interest, newest first, with repeats; and the records' times."""
    records = data.records
    kept = np.flatnonzero((records.traits & MEANING == INTEREST) & (records.at != UNKNOWN_TIME) & (records.pair >= 0))
    users, items = split_keys(records.pair[kept])
    if not len(kept):
        return diagonal(kept), kept
    at, latest = records.at[kept], np.full(users.max() + 1, UNKNOWN_TIME)
    np.maximum.at(latest, users, at)
    by_user = diagonal(users).with_values(at - latest[users]).transposed(len(latest))  # Ages keep float32's digits.
    positions = by_user.top(PATH_LENGTH)
    return Sparse.build(positions.starts, items[positions.ids]), at[positions.ids] - at.max()


def _rules(shared: tuple[Sparse, Array, Array, int], part: tuple[int, Sparse]) -> list[Sparse]:
    """The three tables' rows for one block of items."""
    (paths, owners, counts, neighbours), (block, occurrences) = shared, part
    sample, own_counts = occurrences.top(OCCURRENCES), counts[block * BLOCK :][:BLOCK]
    tables = []
    for direction, steps in ((-1, 1), (-1, STEPS), (1, STEPS)):  # A path runs backwards in time.
        given = sample.starts, sample.ids, paths.starts, paths.ids, owners, direction, steps
        starts, ids, sums = _follow(*given, slots(paths.width))
        found = Sparse(starts, ids, sums, paths.width).scaled(np.maximum(own_counts / OCCURRENCES, 1))
        found = found.with_values(found.values * counts[found.ids] ** -TARGET_DISCOUNT).top(neighbours)
        tables.append(found.scaled((own_counts + PSEUDO_COUNT) ** -SOURCE_DISCOUNT))
    return tables


@numba.njit(
    "Tuple((i8[::1], i4[::1], f4[::1]))(i8[::1], i4[::1], i8[::1], i4[::1], i4[::1], i8, i8, i4[::1])",
    cache=True,
    nogil=True,
)
def _follow(
    starts: Array, positions: Array, path_starts: Array, path_items: Array, owners: Array, direction: int, steps: int,
    entries: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """For each row of positions in the paths, the other items within `steps` of them, fading with each step."""
    bounds, size = np.zeros(len(starts), np.int64), 0
    found, sums = np.empty(len(positions) * steps, np.int32), np.empty(len(positions) * steps, np.float32)
    for row in range(len(starts) - 1):
        for position in positions[starts[row] : starts[row + 1]]:
            user, weight = owners[position], 1.0
            for step in range(1, steps + 1):
                near = position + direction * step
                if not path_starts[user] <= near < path_starts[user + 1]:
                    break
                item = path_items[near]
                if item == path_items[position]:
                    break  # The nearer occurrence counts the rest.
                if entries[item] == FREE:
                    entries[item], found[size], sums[size] = size, item, 0
                    size += 1
                sums[entries[item]] += weight
                weight *= STEP_DECAY
        for item in found[bounds[row] : size]:
            entries[item] = FREE
        bounds[row + 1] = size
    return bounds, found[:size], sums[:size]
