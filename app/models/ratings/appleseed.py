"""Appleseed (Ziegler & Lausen, 2005): energy spreads from the user, and raters weigh as much as settles on them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.trust import Circle, TrustGraph
from app.models.ratings.votes import Vote, Voting, by_proximity

DEPTH = 6
ENERGY, SPREADING, TOLERANCE = 200.0, 0.85, 0.01


@dataclass(frozen=True, eq=False)
class Appleseed(Voting):
    graph: TrustGraph

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for user, places in each_key(users):
            circle = self.graph.circle(world, user, DEPTH)
            near = Scored(circle.users, spread(circle))
            yield from ((place, by_proximity(world, items[place], near)) for place in places)


def spread(circle: Circle, rounds: int = 1_000) -> Array:
    """The trust that settles on each place. Every place but 0 has a tie of weight 1 back to place 0."""
    size, onward = len(circle.users), circle.targets > 0
    sources = np.concatenate([circle.sources[onward], np.arange(1, size)])
    targets = np.concatenate([circle.targets[onward], np.zeros(size - 1, np.int32)])
    weights = np.concatenate([circle.weights[onward], np.ones(size - 1)])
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
