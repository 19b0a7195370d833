"""User-based top-N recommendation (Resnick et al., 1994): the users whose feedback is nearest, by cosine, vote.

Neighbours are found when they are needed, through the fans of the user's items.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.arrays import Mask
from app.models.base import RecQuery, Scored, Training
from app.models.items.feedback import strength_matrix
from app.models.items.profile import Profile, add_rows, relative_strengths
from app.models.shortlist import all_but, shortlist

NEIGHBOURS = 100
SHRINKAGE = 5.0  # added to a user's squared length, so that one shared item makes no close neighbour


@dataclass(frozen=True, eq=False)
class UserNeighbours:
    likes: csr_array  # (users, items)
    fans: csr_array  # (items, users): the same, with each user's column shrunk to just under length 1
    public_fans: csr_array  # likewise, from public acts alone

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, self.fans.shape[0])
        similarities = _similarities(self.fans, profile)
        similarities[world.flags[: len(similarities)] & CLOSED > 0] = 0
        neighbours = all_but(query.user, similarities).where(slice(NEIGHBOURS))
        votes = add_rows(self.likes, neighbours.ids, neighbours.scores**2)
        return shortlist(votes, among, profile.barred, query.eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        profile = Profile.of(world, RecQuery(user), self.fans.shape[0], public=True)
        return all_but(user, _similarities(self.public_fans, profile), eligible)


def fit_user_cf(world: World, training: Training) -> UserNeighbours:
    likes, public = (relative_strengths(strength_matrix(world, public=only)) for only in (False, True))
    return UserNeighbours(likes, _fans(likes), _fans(public))


def _fans(likes: csr_array) -> csr_array:
    return csr_array(likes.T @ diags_array((likes.power(2).sum(axis=1) + SHRINKAGE) ** -0.5), dtype=np.float32)


def _similarities(fans: csr_array, profile: Profile) -> Array:
    """(users,): each user's cosine to the profile."""
    return add_rows(fans, profile.items, profile.weights / np.linalg.norm(profile.weights))
