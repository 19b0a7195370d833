"""Appleseed (Ziegler & Lausen, 2005): energy spreads from the user, and raters weigh as much as settles on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings, by_proximity
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.trust import TrustGraph, TrustNeighbourhood

DEPTH = 6
ENERGY, SPREADING, TOLERANCE = 200.0, 0.85, 0.01  # the paper's


@dataclass(frozen=True, eq=False)
class Appleseed(NeighbourhoodPredictor):
    graph: TrustGraph

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        for user, pairs in each_key(users):
            neighbourhood = self.graph.neighbourhood(world, user, DEPTH)
            near = Scored(neighbourhood.users, spread(neighbourhood))
            yield from ((pair, by_proximity(world, items[pair], near)) for pair in pairs)


def spread(neighbourhood: TrustNeighbourhood, rounds: int = 1_000) -> Array:
    """The trust that settles on each node. Every node but 0 has a tie of weight 1 back to node 0."""
    size, onward = len(neighbourhood.users), neighbourhood.targets > 0
    sources = np.concatenate([neighbourhood.sources[onward], np.arange(1, size)])
    targets = np.concatenate([neighbourhood.targets[onward], np.zeros(size - 1, np.int32)])
    weights = np.concatenate([neighbourhood.weights[onward], np.ones(size - 1)])
    passed = np.where(np.arange(size) > 0, SPREADING, 1.0)
    shares = passed[sources] * weights / np.bincount(sources, weights)[sources]
    flow = csr_array((shares, (targets, sources)), (size, size))
    trust, energy = np.zeros((2, size))
    energy[0] = ENERGY
    for round_ in range(rounds):
        gains = (1 - passed) * energy
        trust += gains
        energy = flow @ energy
        if round_ and gains.max() <= TOLERANCE:
            break
    return trust
