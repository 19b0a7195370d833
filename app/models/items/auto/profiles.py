"""User profiles: the latest items of each history, newest first, weighted in several ways."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numba
import numpy as np

from app.data.fields import UNKNOWN_TIME
from app.data.rows import Array, Groups
from app.models.blend.sparse import Sparse
from app.models.items.feedback import UNRATED, EventWeights

LATEST = 500  # items of a history that are read
RECENT_DECAY, SESSION_DECAY = 0.9, 0.6  # for each newer item: about the last ten, and the last two or three
FADED = 0.01  # A smaller weight is dropped, which saves reading the item's neighbours.
DISLIKED_SHARE = 0.4  # the most that poor ratings weigh together, beside the rest
POOR_RATINGS = 3  # Fewer, with nothing liked beside them, are verdicts on items and not on their kind.


class Weighting(IntEnum):
    PLAIN = 0
    """What the user chose. Even a poor rating tells what they go for, but it never outweighs what they liked."""
    VALUED = 1
    """By how far a rating, or the strength of other feedback, is above the user's usual one."""
    RECENT = 2
    SESSION = 3
    LAST = 4
    """PLAIN, fading slowly, quickly or at once with each newer item. These three are 0 for what is undated."""
    POORLY_RATED = 5
    REFUSED = 6
    """Given a dislike."""


_WEIGHTINGS = len(Weighting)


@dataclass(frozen=True, eq=False)
class Profiles:
    """For a batch of queries, or for all users."""

    histories: Groups
    plain: Sparse
    """(queries, items), weighted as PLAIN. The arrays below have one value for each of its entries."""
    positions: Array
    """In the histories' rows."""
    weights: Array  # (weightings, entries)
    ranks: Array
    """How many of the user's items are newer."""
    surprises: Array
    """The level less the user's mean level, within ±2. A level is a standardised rating, or the log of a strength."""
    totals: Array
    """(2, queries): the sum of the PLAIN weights, and the mean level."""

    @classmethod
    def of(cls, histories: Groups, weights: EventWeights) -> "Profiles":
        rows, count = histories.rows, len(histories.starts) - 1
        starts, positions = _latest(histories.starts, rows.at, rows.seen)
        table, totals = np.zeros((_WEIGHTINGS + 2, len(positions)), np.float32), np.zeros((2, count), np.float32)
        columns = rows.at, rows.strength, rows.intent, rows.rating, rows.disliked
        _weigh(starts, positions, columns, weights.usual_rating, weights.rating_spread, table, totals)
        ids = rows.item[positions]
        plain = Sparse(starts, ids, table[Weighting.PLAIN], int(ids.max(initial=-1)) + 1)
        return cls(histories, plain, positions, table[:-2], table[-2], table[-1], totals)

    @property
    def has_history(self) -> Array:
        """Which queries have chosen anything."""
        return self.totals[0] > 0

    @property
    def offsets(self) -> Array:
        """Each entry's position in its own profile."""
        return np.arange(len(self.positions)) - self.plain.starts[:-1].repeat(self.plain.lengths)

    @property
    def latest(self) -> Array:
        """(queries,): the time of each one's latest feedback."""
        times = np.append(self.column("at"), UNKNOWN_TIME)
        return times[np.where(self.plain.lengths, self.plain.starts[:-1], -1)]

    def weighted(self, weighting: Weighting) -> Sparse:
        return self.plain.with_values(self.weights[weighting])

    def column(self, name: str) -> Array:
        """A column of the histories, for each entry."""
        return vars(self.histories.rows)[name][self.positions]


@numba.njit("UniTuple(i8[::1], 2)(i8[::1], f8[::1], b1[::1])", cache=True, nogil=True)
def _latest(starts: Array, at: Array, seen: Array) -> tuple[Array, Array]:
    """Where each history's LATEST seen items start in the result, and their positions, newest first."""
    bounds, positions, size = np.zeros(len(starts), np.int64), np.empty(len(at), np.int64), 0
    for owner in range(len(starts) - 1):
        for offset in np.argsort(-at[starts[owner] : starts[owner + 1]], kind="mergesort"):
            if seen[starts[owner] + offset] and size - bounds[owner] < LATEST:
                positions[size] = starts[owner] + offset
                size += 1
        bounds[owner + 1] = size
    return bounds, positions[:size]


@numba.njit(
    "void(i8[::1], i8[::1], Tuple((f8[::1], f4[::1], f4[::1], f4[::1], b1[::1])), f8, f8, f4[:, ::1], f4[:, ::1])",
    cache=True,
    nogil=True,
)
def _weigh(
    starts: Array,
    positions: Array,
    columns: tuple[Array, ...],
    usual: float,
    spread: float,
    table: Array,
    totals: Array,
) -> None:
    """Fill `table`, whose rows are the weightings, the ranks and the surprises, and `totals`."""
    at, strength, intent, rating, disliked = columns
    ranks, surprises = table[-2], table[-1]
    for owner in range(len(starts) - 1):
        first, end = starts[owner], starts[owner + 1]
        chosen = levels = 0.0
        poor = rank = 0
        for k in range(first, end):
            row = positions[k]
            rated = rating[row] != UNRATED
            surprises[k] = (rating[row] - usual) / spread if rated and spread else math.log(strength[row] + 0.02)
            chosen, levels, poor = chosen + intent[row], levels + surprises[k], poor + (rated and disliked[row])
        mean_level = levels / (end - first + 0.5)  # drawn a little towards 0
        poor_weight = min(DISLIKED_SHARE * chosen / max(poor, 1), 1.0)
        totals[0, owner], totals[1, owner] = chosen + poor * poor_weight, mean_level
        for k in range(first, end):
            row = positions[k]
            is_poor = disliked[row] and rating[row] != UNRATED
            plain = poor_weight if is_poor else intent[row]
            if k > first and at[row] != at[positions[k - 1]]:
                rank = k - first
            ranks[k] = rank
            surprises[k] = min(max(surprises[k] - mean_level, -2), 2)
            table[Weighting.PLAIN.value, k] = plain
            table[Weighting.VALUED.value, k] = math.exp(surprises[k]) if strength[row] > 0 else 0
            table[Weighting.POORLY_RATED.value, k] = is_poor and (chosen > 0 or poor >= POOR_RATINGS)
            table[Weighting.REFUSED.value, k] = disliked[row] and not is_poor
            recent, session = RECENT_DECAY**rank, SESSION_DECAY**rank
            if at[row] != UNKNOWN_TIME and recent > FADED:
                table[Weighting.RECENT.value, k] = plain * recent
                table[Weighting.SESSION.value, k] = plain * session if session > FADED else 0
                table[Weighting.LAST.value, k] = plain if rank == 0 else 0
