"""The ties as a graph that kernels can walk: as they were at the fit, and as they are now around one user."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.ties import own_ties, public_ties
from app.data.world import CLOSED, World
from app.models.base import Scored
from app.models.shortlist import shortlist

OUTGOING, INCOMING = 1, 2
"""The bits of `Ties.ways`. A friendship has both."""
OLDEST = 255
"""A tie's age is its rank in time, from 0 to this, so that neither the unit of time nor a stray date matters."""
LEAST_HISTORY_SECONDS = 86_400
USERS_AT_ONCE = 50_000
READING = 300
"""How many of anybody's ties, the newest, a bounded walk reads."""
MOST_REREAD_FRIENDS = 30
MOST_REREAD_TIES = 1_000


class Ties(NamedTuple):
    """Row k, newest first, is `starts[k] : starts[k + 1]` of the other columns. A tie is in both its ends' rows."""

    starts: NDArray[np.int64]
    others: NDArray[np.int32]
    ways: NDArray[np.uint8]
    ages: NDArray[np.uint8]


class Surroundings(NamedTuple):
    """What a walk from a batch of users reads."""

    users: NDArray[np.int32]
    own: Ties  # a row for each of `users`, as of now
    fitted: Ties  # a row for each user whom the fit knew
    reread: Ties  # a row for each friend whose ties have changed since
    places: NDArray[np.int64]  # for each own tie, that friend's row in `reread`, or -1
    flags: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TieGraph:
    """The ties between users who were not CLOSED at the fit."""

    columns: tuple[Array, ...]
    calendar: NDArray[np.float64]
    """The times at which a tie's age steps down. Empty if the ties' times tell nothing."""

    @classmethod
    def build(cls, world: World) -> "TieGraph":
        calendar = calendar_of(public_ties(world).at)
        users = np.where(world.flags[: len(world.users)] & CLOSED, NOBODY, world.users.rows.n).astype(np.int32)
        parts = [_read(world, part, calendar) for part in np.array_split(users, len(users) // USERS_AT_ONCE + 1)]
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        _, *columns = zip(*parts, strict=True)
        return cls((starts, *map(np.concatenate, columns)), calendar)

    @property
    def timed(self) -> bool:
        return len(self.calendar) > 0

    @cached_property
    def ties(self) -> Ties:
        return Ties(*map(np.asarray, self.columns))

    @cached_property
    def degrees(self) -> NDArray[np.int32]:
        """With a last place of 0, so that `take(users, mode="clip")` serves users who are new since the fit."""
        return np.append(np.diff(self.ties.starts), 0).astype(np.int32)

    def around(self, world: World, users: NDArray[np.int32]) -> Surroundings:
        own = _read(world, users, self.calendar)
        stale = self._stale(world, own)
        places, reread = np.full(len(own.others), -1), NO_TIES
        if len(stale):
            friends, places[stale] = np.unique(own.others[stale], return_inverse=True)
            reread = _read(world, friends, self.calendar)
        return Surroundings(users, own, self.ties, reread, places, world.flags)  # Flags last: they cover all read.

    def _stale(self, world: World, own: Ties) -> NDArray[np.int64]:
        """The ties to friends whose own ties have changed or are unknown to the fit, as far as that is cheap."""
        degrees = self.degrees.take(own.others, mode="clip")
        if not world.edges.version and degrees.all():
            return NO_TIES.starts[:0]
        cheap = _first_of_each_row(own, np.flatnonzero(degrees <= MOST_REREAD_TIES), READING)
        changed = world.edges.changed
        touched = [changed("source", friend) or changed("target", friend) for friend in own.others[cheap].tolist()]
        return _first_of_each_row(own, cheap[np.array(touched, bool) | (degrees[cheap] == 0)], MOST_REREAD_FRIENDS)


NO_TIES = Ties(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint8), np.empty(0, np.uint8))


def strangers(near: Surroundings, scores: Array, among: Array | None) -> Scored:
    """A shortlist from every user's score, without the one user of `near` and those to whom they have a tie."""
    return shortlist(scores, among, np.append(near.own.others[near.own.ways & OUTGOING > 0], near.users))


@numba.njit(cache=True, nogil=True)
def row(ties: Ties, k: int) -> tuple[int, int]:
    """The bounds of row k. A user who is new since the fit has an empty one."""
    return (ties.starts[k], ties.starts[k + 1]) if k < len(ties.starts) - 1 else (0, 0)


@numba.njit(cache=True, nogil=True)
def friends_row(near: Surroundings, tie: int) -> tuple[Ties, int, int]:
    """Where to read the ties of the friend at the other end of an own tie. Some may lead to CLOSED users."""
    place = near.places[tie]
    ties = near.fitted if place < 0 else near.reread
    first, end = row(ties, near.own.others[tie] if place < 0 else place)
    return ties, first, end


def _first_of_each_row(ties: Ties, positions: Array, count: int) -> Array:
    row_starts = ties.starts[ties.starts.searchsorted(positions, side="right") - 1]
    return positions[np.arange(len(positions)) - positions.searchsorted(row_starts) < count]


def _read(world: World, users: NDArray[np.int32], calendar: Array) -> Ties:
    found = own_ties(world, users)
    ties, owners = found.rows, found.owners
    ages = age(ties.at, calendar)
    # Ties of one age are shuffled, or a walk that reads the head of a long row would favour low numbers.
    shuffled = (users[owners] + ties.other) * np.int64(2_654_435_761) & 0xFFFFFF
    order = np.argsort(owners << 32 | ages << 24 | shuffled)
    ways = ties.outgoing.view(np.uint8) * OUTGOING + ties.incoming.view(np.uint8) * INCOMING
    return Ties(found.starts, ties.other[order], ways[order], ages[order].astype(np.uint8))


def calendar_of(times: Array) -> NDArray[np.float64]:
    """Empty for records that were loaded at one go, undated or all dated today: they have no history to learn from."""
    if not len(times):
        return np.empty(0)
    calendar = np.quantile(times, np.arange(1, OLDEST + 1) / (OLDEST + 1), method="lower")
    middle, late = calendar[OLDEST // 2], calendar[OLDEST * 9 // 10]
    if not np.isfinite(middle) or late - middle < LEAST_HISTORY_SECONDS:
        return np.empty(0)
    return np.maximum(calendar, calendar[np.isfinite(calendar)][0])


def age(times: Array, calendar: Array) -> NDArray[np.int64]:
    return len(calendar) - np.searchsorted(calendar, times, side="right")
