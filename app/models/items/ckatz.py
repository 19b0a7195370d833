"""cKatz (Symeonidis & Perentis, 2014): items by the short walks to them through friends, fans and tags.

A shared tag leads from a film to a book that has no fan in common with it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.world import World
from app.models import katz
from app.models.base import RecQuery, Scored, Training
from app.models.items.feedback import strength_matrix
from app.models.items.profile import Profile
from app.models.shortlist import all_but, shortlist

BETA = 1.0
BALANCE = 0.3
"""Without it, nearly all walks pass through the most popular items and the busiest users."""


@dataclass(frozen=True, eq=False)
class ItemWalks:
    graph: katz.Graph

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, len(world.items))
        return shortlist(self._walks(world, query.user, profile, katz.ITEMS), among, profile.seen)

    def similar(self, world: World, number: int) -> Scored:
        item = np.array([number], np.int32)
        return all_but(number, self._walks(world, NOBODY, Profile(item, np.ones(1, np.float32), item), katz.ITEMS))

    def similar_users(self, world: World, user: int) -> Scored:
        return all_but(user, self._walks(world, user, Profile.of(world, RecQuery(user), len(world.items)), katz.USERS))

    def _walks(self, world: World, user: int, profile: Profile, target: int) -> NDArray[np.float64]:
        hop = katz.first_hop(world, user) | {katz.ITEMS: Scored(profile.items, profile.weights)}
        return self.graph.walks(user, hop, target, closed=katz.closed_users(world), beta=BETA)


def fit_ckatz(world: World, training: Training) -> ItemWalks:
    likes = strength_matrix(world).tocoo()
    return ItemWalks(katz.Graph.build(katz.tie_blocks(world) | katz.item_blocks(world, likes.row, likes.col), BALANCE))
