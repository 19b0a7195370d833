"""Who trusts whom, and the part of that graph around one user."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from app.data.kinds import FRIEND
from app.data.rows import Array, Groups
from app.data.ties import own_ties, public_ties
from app.data.world import CLOSED, World
from app.models.arrays import pair_keys

MAX_TIES = 300  # of a user who is passed through: the strongest
CIRCLE_USERS = 5_000
CIRCLE_TIES = 100_000


@dataclass(frozen=True, eq=False)
class Circle:
    """The users whom one user reaches, nearest first. Place 0 is that user; ties run between places."""

    users: Array
    levels: Array  # steps from place 0
    sources: Array  # ascending
    targets: Array
    weights: Array

    @cached_property
    def onward(self) -> list[tuple[Array, Array, Array]]:
        """For each level, the sources, targets and weights of its ties to the next."""
        levels = np.where(self.levels[self.targets] > self.levels[self.sources], self.levels[self.sources], -1)
        masks = (levels == level for level in range(self.levels[-1]))
        return [(self.sources[kept], self.targets[kept], self.weights[kept]) for kept in masks]


@dataclass(frozen=True, eq=False)
class TrustGraph:
    """Trust in (0, 1]. A friendship runs both ways; a follow or trust tie runs from its source."""

    ties: csr_array
    full_weight: float  # 1, or the median weight if that is more. A heavier tie counts no more than this.

    @classmethod
    def build(cls, world: World) -> "TrustGraph":
        ties = public_ties(world)
        ties = ties[ties.weight > 0]
        full_weight = max(1.0, float(np.median(ties.weight))) if len(ties) else 1.0
        ties = ties[ties.weight / full_weight > 0]  # A weight far under the usual rounds to no trust at all.
        mutual = ties[ties.kind == FRIEND]
        sources, targets = np.concatenate([ties.source, mutual.target]), np.concatenate([ties.target, mutual.source])
        weights = np.minimum(np.concatenate([ties.weight, mutual.weight]) / full_weight, 1)
        strongest_first = np.argsort(-weights, kind="stable")
        kept = strongest_first[_firsts(pair_keys(sources, targets)[strongest_first])]
        kept = kept[np.argsort(sources[kept], kind="stable")]
        starts = np.searchsorted(sources[kept], np.arange(len(world.users) + 1))
        kept = kept[np.arange(len(kept)) - starts[sources[kept]] < MAX_TIES]
        return cls(csr_array((weights[kept], (sources[kept], targets[kept])), (len(world.users),) * 2), full_weight)

    def circle(self, world: World, user: int, depth: int) -> Circle:
        """Search breadth first from the user's current ties, never entering a CLOSED user.

        Once the circle is full, the users still waiting are left without ties of their own.
        """
        own = trusted(world, np.array([user], np.int32), self.full_weight).rows
        own = own[np.argsort(-own.weight, kind="stable")[:CIRCLE_USERS]]
        places = np.zeros(len(world.users), np.int32)  # One more than each user's place.
        if user >= 0:
            places[user] = 1
        reached, ties = [np.array([user], np.int32)], []
        sources, others, weights = np.zeros(len(own), np.int64), own.other, own.weight
        size, room = 1, CIRCLE_TIES
        while True:
            new = others[_firsts(others)]
            new = new[places[new] == 0]
            places[new] = size + 1 + np.arange(len(new))
            ties.append((sources, places[others] - 1, weights.astype(np.float64)))
            reached.append(new)
            first, size, room = size, size + len(new), room - len(others)
            if len(ties) == depth or not len(new) or size >= CIRCLE_USERS:
                break
            sources, others, weights = self._ties_from(world, new, places, CIRCLE_USERS - size, room)
            sources += first
        levels = np.repeat(np.arange(len(reached)), [len(level) for level in reached])
        return Circle(np.concatenate(reached), levels, *map(np.concatenate, zip(*ties, strict=True)))

    def _ties_from(
        self, world: World, users: Array, places: Array, user_room: int, tie_room: int
    ) -> tuple[Array, Array, Array]:
        """All the ties of as many of the first `users` as there is room for."""
        known = np.flatnonzero(users < self.ties.shape[0])
        starts = self.ties.indptr[users[known]]
        counts = self.ties.indptr[users[known] + 1] - starts
        counts[np.cumsum(counts) > tie_room] = 0
        sources = np.repeat(known, counts)
        positions = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(len(sources))
        others = self.ties.indices[positions]
        kept = world.flags[others] & CLOSED == 0
        arrivals = _firsts(others)
        arrivals = arrivals[kept[arrivals] & (places[others[arrivals]] == 0)]
        if len(arrivals) > user_room:
            kept &= sources <= sources[arrivals[user_room]]
        return sources[kept], others[kept], self.ties.data[positions[kept]]


def trusted(world: World, users: Array, full_weight: float) -> Groups:
    """The `other` users whom each user trusts now, each with a `weight` in (0, 1]."""
    ties = own_ties(world, users)
    rows = ties.rows.replace(weight=np.minimum(ties.rows.weight / full_weight, 1))
    return Groups(ties.starts, rows).where(rows.outgoing & (rows.weight > 0))


def _firsts(keys: Array) -> Array:
    """Where each distinct key first stands, ascending."""
    return np.sort(np.unique(keys, return_index=True)[1])
