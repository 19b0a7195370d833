"""The ratings of the users within three ties, weighted by truncated Katz (Symeonidis & Perentis, 2014)."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.data.world import World
from app.models.base import Training
from app.models.katz import Graph, closed_users, tie_blocks, tie_hop
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings, by_proximity
from app.models.ratings.predictions import Numbers, each_key
from app.models.shortlist import positive


@dataclass(frozen=True, eq=False)
class Katz(NeighbourhoodPredictor):
    graph: Graph
    beta: float = 0.05
    length: int = 3

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        closed = closed_users(world)
        for user, pairs in each_key(users):
            walks = self.graph.walks(user, tie_hop(world, user), closed=closed, beta=self.beta, length=self.length)
            near = positive(walks)
            yield from ((pair, by_proximity(world, items[pair], near)) for pair in pairs)


def fit_katz(world: World, training: Training) -> Katz:
    return Katz(Graph.build(tie_blocks(world)))
