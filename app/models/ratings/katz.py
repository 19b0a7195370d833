"""The ratings of the users within three ties, weighted by truncated Katz (Symeonidis & Perentis, 2014)."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.data.world import World
from app.models.base import Training
from app.models.katz import Graph, closed_users, first_hop, tie_blocks
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.votes import Vote, Voting, by_proximity
from app.models.shortlist import positive


@dataclass(frozen=True, eq=False)
class Katz(Voting):
    graph: Graph
    beta: float = 0.05
    length: int = 3

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        closed = closed_users(world)
        for user, places in each_key(users):
            walks = self.graph.walks(user, first_hop(world, user), closed=closed, beta=self.beta, length=self.length)
            near = positive(walks)
            yield from ((place, by_proximity(world, items[place], near)) for place in places)


def fit_katz(world: World, training: Training) -> Katz:
    return Katz(Graph.build(tie_blocks(world)))
