"""The ties as a graph that kernels can walk: as they were at the fit, and as they are now around one user."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import DAY
from app.data.rows import Array, Groups
from app.data.ties import own_ties, public_ties, tie_graph
from app.data.world import CLOSED, SPAMMER, World
from app.models.arrays import Mask, fitted
from app.models.base import Scored
from app.models.shortlist import shortlist

OUTGOING, INCOMING = 1, 2
"""The bits of `TieLists.directions`. A friendship has both."""
OLDEST = 255
"""A tie's age is its rank in time, from 0 to this, so that neither the unit of time nor a stray date matters."""
MIN_HISTORY_SECONDS = DAY
MAX_NEIGHBOURS = 300
"""How many of anybody's ties, the newest, a bounded walk reads."""
MAX_REREAD_FRIENDS, MAX_REREAD_TIES = 30, 1_000
"""A request reads afresh the ties of so many friends whose ties have changed, if they have no more than so many."""


class TieLists(NamedTuple):
    """Adjacency lists: row k, newest first, is `starts[k] : starts[k + 1]` of the other columns."""

    starts: NDArray[np.int64]
    others: NDArray[np.int32]
    directions: NDArray[np.uint8]
    ages: NDArray[np.uint8]


class Neighbourhood(NamedTuple):
    """What a walk from a batch of users reads."""

    users: NDArray[np.int32]
    own: TieLists  # a row for each of `users`, as of now
    fitted: TieLists  # a row for each user whom the fit knew
    reread: TieLists  # a row for each friend whose ties have changed since
    reread_rows: NDArray[np.int64]  # for each own tie, that friend's row in `reread`, or -1
    flags: NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class TieGraph:
    """The ties between users who were not CLOSED at the fit."""

    columns: tuple[Array, ...]
    age_bounds: NDArray[np.float64]
    """The times at which a tie's age steps down. Empty if the ties' times tell nothing."""

    spammers: NDArray[np.int32]
    """Those left out as such. If one is cleared, their friends' ties are read afresh."""

    @classmethod
    def build(cls, world: World) -> "TieGraph":
        age_bounds = age_bounds_of(public_ties(world).at)
        ties = _newest_first(tie_graph(world), world.users.rows.n, age_bounds)
        return cls(tuple(ties), age_bounds, np.flatnonzero(world.flags & SPAMMER).astype(np.int32))

    @cached_property
    def directed(self) -> bool:
        return bool((self.ties.directions != OUTGOING | INCOMING).any())

    @property
    def timed(self) -> bool:
        return len(self.age_bounds) > 0

    @cached_property
    def ties(self) -> TieLists:
        return TieLists(*map(np.asarray, self.columns))

    @cached_property
    def degrees(self) -> NDArray[np.int32]:
        return np.diff(self.ties.starts).astype(np.int32)

    def around(self, world: World, users: NDArray[np.int32]) -> Neighbourhood:
        own = _newest_first(own_ties(world, users), users, self.age_bounds)
        stale = self._stale(world, own)
        reread_rows, reread = np.full(len(own.others), -1), NO_TIES
        if len(stale):
            friends, reread_rows[stale] = np.unique(own.others[stale], return_inverse=True)
            reread = _newest_first(own_ties(world, friends), friends, self.age_bounds)
        # The flags are read last, so that they cover every user in the ties.
        return Neighbourhood(users, own, self.ties, reread, reread_rows, world.flags)

    def _stale(self, world: World, own: TieLists) -> NDArray[np.int64]:
        """The ties to friends whose own ties have changed or are unknown to the fit, as far as that is cheap."""
        unknown = fitted(self.degrees, own.others) == 0
        cleared = self.spammers[world.flags[self.spammers] & CLOSED == 0]
        if len(cleared):
            unknown |= np.isin(own.others, own_ties(world, cleared).rows.other)
        if not world.edges.version and not unknown.any():
            return NO_TIES.starts[:0]
        cheap = np.flatnonzero(fitted(self.degrees, own.others) <= MAX_REREAD_TIES)
        cheap, changed = _first_of_each_row(own, cheap, MAX_NEIGHBOURS), world.edges.changed
        touched = [changed("source", friend) or changed("target", friend) for friend in own.others[cheap].tolist()]
        return _first_of_each_row(own, cheap[np.array(touched, bool) | unknown[cheap]], MAX_REREAD_FRIENDS)


NO_TIES = TieLists(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.uint8), np.empty(0, np.uint8))


def non_friends(near: Neighbourhood, scores: Array, among: Array | None, eligible: Mask | None) -> Scored:
    """A shortlist from every user's score, without the one user of `near` and those to whom they have a tie."""
    own = np.append(near.own.others[near.own.directions & OUTGOING > 0], near.users)
    return shortlist(scores, among, own, eligible)


@numba.njit(cache=True, nogil=True)
def row(ties: TieLists, k: int) -> tuple[int, int]:
    """The bounds of row k. A user who is new since the fit has an empty one."""
    return (ties.starts[k], ties.starts[k + 1]) if k < len(ties.starts) - 1 else (0, 0)


@numba.njit(cache=True, nogil=True)
def friends_row(near: Neighbourhood, tie: int) -> tuple[TieLists, int, int]:
    """Where to read the ties of the friend at the other end of an own tie. Some may lead to CLOSED users."""
    reread_row = near.reread_rows[tie]
    ties = near.fitted if reread_row < 0 else near.reread
    first, end = row(ties, near.own.others[tie] if reread_row < 0 else reread_row)
    return ties, first, end


def _first_of_each_row(ties: TieLists, positions: Array, count: int) -> Array:
    row_starts = ties.starts[ties.starts.searchsorted(positions, side="right") - 1]
    return positions[np.arange(len(positions)) - positions.searchsorted(row_starts) < count]


def _newest_first(found: Groups, users: Array, age_bounds: Array) -> TieLists:
    ties, owners = found.rows, found.owners
    ages = len(age_bounds) - np.searchsorted(age_bounds, ties.at, side="right")
    # Ties of one age are shuffled, or a walk that reads the head of a long row would favour low numbers.
    shuffled = (users[owners] + ties.other) * np.int64(2_654_435_761) & 0xFFFFFF  # Knuth's multiplicative hash
    order = np.argsort(owners << 32 | ages << 24 | shuffled)
    directions = ties.outgoing.view(np.uint8) * OUTGOING + ties.incoming.view(np.uint8) * INCOMING
    return TieLists(found.starts, ties.other[order], directions[order], ages[order].astype(np.uint8))


def age_bounds_of(times: Array) -> NDArray[np.float64]:
    """Empty for records that were loaded at one go, undated or all dated today: they have no history to learn from."""
    if not len(times):
        return np.empty(0)
    age_bounds = np.quantile(times, np.arange(1, OLDEST + 1) / (OLDEST + 1), method="lower")
    middle, late = age_bounds[OLDEST // 2], age_bounds[OLDEST * 9 // 10]
    if not np.isfinite(middle) or late - middle < MIN_HISTORY_SECONDS:
        return np.empty(0)
    return np.maximum(age_bounds, age_bounds[np.isfinite(age_bounds)][0])
