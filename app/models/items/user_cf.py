"""User-based top-N recommendation (Resnick et al., 1994): the users whose feedback is nearest, by cosine, vote.

Neighbours are found when they are needed, through the fans of the user's items.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import RecQuery, Scored, Training
from app.models.items.feedback import strength_matrix
from app.models.items.profile import Profile, add_rows, relative_strengths
from app.models.shortlist import all_but, shortlist

NEIGHBOURS = 100
SHRINKAGE = 5.0


@dataclass(frozen=True, eq=False)
class UserNeighbours:
    likes: csr_array  # (users, items)
    fans: csr_array  # (items, users): the same, with each user's column shrunk to just under length 1

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, self.fans.shape[0])
        nearness = self._nearness(profile)
        nearness[world.flags[: len(nearness)] & CLOSED > 0] = 0
        neighbours = all_but(query.user, nearness).where(slice(NEIGHBOURS))
        return shortlist(add_rows(self.likes, neighbours.ids, neighbours.scores**2), among, profile.seen)

    def similar_users(self, world: World, user: int) -> Scored:
        return all_but(user, self._nearness(Profile.of(world, RecQuery(user), self.fans.shape[0])))

    def _nearness(self, profile: Profile) -> Array:
        return add_rows(self.fans, profile.items, profile.weights / np.linalg.norm(profile.weights))


def fit_user_cf(world: World, training: Training) -> UserNeighbours:
    likes = relative_strengths(strength_matrix(world))
    fans = likes.T @ diags_array((likes.power(2).sum(axis=1) + SHRINKAGE) ** -0.5)
    return UserNeighbours(likes, csr_array(fans, dtype=np.float32))
