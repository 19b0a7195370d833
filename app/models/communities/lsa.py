"""Latent semantic analysis (Deerwester et al., 1990), with communities as documents and their members as words.

A user's scores are their row of the best low-rank copy of that matrix, which their current memberships give directly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import within
from app.models.base import NOTHING, RecQuery, Scored, Training
from app.models.communities.topics import member_matrix, topic_count
from app.models.imports import importing
from app.models.shortlist import all_but, cosines, lengths, shortlist

RANK_SHARE = 0.25


@dataclass(frozen=True, eq=False)
class Lsa:
    axes: NDArray[np.float32]  # (communities, rank): V
    strengths: NDArray[np.float32]  # (rank,): Σ
    users: NDArray[np.float32]  # (users, rank): UΣ

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        joined = world.memberships.of("user", query.user).community
        return shortlist(self.axes @ self._place(joined), among, joined)

    def similar(self, world: World, number: int) -> Scored:
        if not 0 <= number < len(self.axes):
            return NOTHING
        places = self.axes * self.strengths
        return all_but(number, cosines(places, lengths(places), places[number]))

    def similar_users(self, world: World, user: int) -> Scored:
        place = self._place(world.memberships.of("user", user).community)
        return all_but(user, cosines(self.users, lengths(self.users), place))

    def _place(self, joined: Array) -> Array:
        return self.axes[joined[within(joined, len(self.axes))]].sum(axis=0)


def fit_lsa(world: World, training: Training) -> Lsa:
    rank = max(2, round(RANK_SHARE * topic_count(len(world.communities))))
    return decompose(member_matrix(world).T.tocsr(), rank, training.seed)


def decompose(matrix: csr_array, rank: int, seed: int) -> Lsa:
    """Keep the `rank` largest singular values of a matrix of words by documents."""
    with importing:
        from sklearn.utils.extmath import randomized_svd

    strengths, axes = np.empty(0, np.float32), np.empty((0, matrix.shape[1]), np.float32)
    if matrix.nnz:
        _, strengths, axes = randomized_svd(matrix, min(rank, *matrix.shape), random_state=seed)
    real = strengths > 1e-4 * strengths.max(initial=0)
    axes = np.ascontiguousarray(axes[real].T * (matrix.sum(axis=0) > 0)[:, None])
    return Lsa(axes, strengths[real], matrix @ axes)
