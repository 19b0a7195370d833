"""Who trusts whom, and the part of that graph around one user."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array, Groups
from app.data.ties import own_ties, public_ties, tie_graph
from app.data.world import CLOSED, World
from app.models.blend.sparse import Sparse

MAX_TIES = 300  # of a user who is passed through: the strongest
MAX_REACHED_USERS = 5_000
MAX_REACHED_TIES = 100_000


@dataclass(frozen=True, eq=False)
class TrustNeighbourhood:
    """The users whom one user reaches, nearest first. Node 0 is that user; ties run between nodes."""

    users: Array
    levels: Array  # steps from node 0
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
        weights = public_ties(world).weight
        full_weight = max(1.0, float(np.median(weights[weights > 0]))) if weights.any() else 1.0
        ties = _as_trust(tie_graph(world), full_weight)
        strongest = Sparse.build(ties.starts, ties.rows.other, ties.rows.weight).top(MAX_TIES)
        return cls(strongest.to_scipy(len(world.users)).sorted_indices(), full_weight)

    def neighbourhood(self, world: World, user: int, depth: int) -> TrustNeighbourhood:
        """Search breadth first from the user's current ties, never entering a CLOSED user.

        Once the neighbourhood is full, the users still waiting are left without ties of their own.
        """
        own = trusted(world, np.array([user], np.int32), self.full_weight).rows
        own = own[np.argsort(-own.weight, kind="stable")[:MAX_REACHED_USERS]]
        nodes = np.zeros(len(world.users), np.int32)  # One more than each user's node.
        if user >= 0:
            nodes[user] = 1
        reached, ties = [np.array([user], np.int32)], []
        sources, others, weights = np.zeros(len(own), np.int64), own.other, own.weight
        size, room = 1, MAX_REACHED_TIES
        while True:
            new = others[_firsts(others)]
            new = new[nodes[new] == 0]
            nodes[new] = size + 1 + np.arange(len(new))
            ties.append((sources, nodes[others] - 1, weights.astype(np.float64)))
            reached.append(new)
            first, size, room = size, size + len(new), room - len(others)
            if len(ties) == depth or not len(new) or size >= MAX_REACHED_USERS:
                break
            sources, others, weights = self._ties_from(world, new, nodes, MAX_REACHED_USERS - size, room)
            sources += first
        levels = np.repeat(np.arange(len(reached)), [len(level) for level in reached])
        return TrustNeighbourhood(np.concatenate(reached), levels, *map(np.concatenate, zip(*ties, strict=True)))

    def _ties_from(
        self, world: World, users: Array, nodes: Array, users_left: int, ties_left: int
    ) -> tuple[Array, Array, Array]:
        """All the ties of as many of the first `users` as the limits allow."""
        known = np.flatnonzero(users < self.ties.shape[0])
        starts = self.ties.indptr[users[known]]
        counts = self.ties.indptr[users[known] + 1] - starts
        counts[np.cumsum(counts) > ties_left] = 0
        sources = np.repeat(known, counts)
        positions = np.repeat(starts - np.cumsum(counts) + counts, counts) + np.arange(len(sources))
        others = self.ties.indices[positions]
        kept = world.flags[others] & CLOSED == 0
        arrivals = _firsts(others)
        arrivals = arrivals[kept[arrivals] & (nodes[others[arrivals]] == 0)]
        if len(arrivals) > users_left:
            kept &= sources <= sources[arrivals[users_left]]
        return sources[kept], others[kept], self.ties.data[positions[kept]]


def trusted(world: World, users: Array, full_weight: float) -> Groups:
    """The `other` users whom each user trusts now, each with a `weight` in (0, 1]."""
    return _as_trust(own_ties(world, users), full_weight)


def _as_trust(ties: Groups, full_weight: float) -> Groups:
    rows = ties.rows.replace(weight=np.minimum(ties.rows.weight / full_weight, 1))
    return Groups(ties.starts, rows).where(rows.outgoing & (rows.weight > 0))


def _firsts(keys: Array) -> Array:
    """Where each distinct key first stands, ascending."""
    return np.sort(np.unique(keys, return_index=True)[1])
