"""cKatz (Symeonidis & Perentis, 2014): items by the short walks to them through friends, fans and tags.

A shared tag leads from a film to a book that has no fan in common with it. Only public acts link a user to an item.
A user with private acts also has an anonymous node, without ties, through which walks lead from item to item.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.world import World
from app.models import katz
from app.models.arrays import Mask
from app.models.base import RecQuery, Scored, Training
from app.models.items.feedback import strength_matrix
from app.models.items.profile import Profile
from app.models.shortlist import all_but, shortlist

ANONYMOUS = -1
"""The mode of those nodes."""
BETA = 1.0  # Balanced links are weak enough for long walks to need no further decay.
BALANCE = 0.3
"""Without it, nearly all walks pass through the most popular items and the busiest users."""


@dataclass(frozen=True, eq=False)
class ItemWalks:
    graph: katz.Graph

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, len(world.items))
        return shortlist(self._walks(world, query.user, profile, katz.ITEMS), among, profile.barred, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        return all_but(number, self._walks(world, NOBODY, Profile.of_item(number), katz.ITEMS), eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        profile = Profile.of(world, RecQuery(user), len(world.items), public=True)
        return all_but(user, self._walks(world, user, profile, katz.USERS), eligible)

    def _walks(self, world: World, user: int, profile: Profile, target: int) -> NDArray[np.float64]:
        hop = katz.first_hop(world, user) | {katz.ITEMS: Scored(profile.items, profile.weights)}
        return self.graph.walks(user, hop, target, closed=katz.closed_users(world), beta=BETA)


def fit_ckatz(world: World, training: Training) -> ItemWalks:
    everything, public = strength_matrix(world), strength_matrix(world, public=True)
    blocks = katz.tie_blocks(world) | katz.item_blocks(world, *public.nonzero())
    with_private_acts = everything[np.diff(everything.indptr) > np.diff(public.indptr)]
    if with_private_acts.nnz:
        blocks[ANONYMOUS, katz.ITEMS] = with_private_acts.sign()
    return ItemWalks(katz.Graph.build(blocks, BALANCE))
