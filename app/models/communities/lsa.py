"""Latent semantic analysis (Deerwester et al., 1990), with communities as documents and their members as words.

A user's scores are their row of the best low-rank copy of that matrix, which their current memberships give directly.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.rules import offered_communities
from app.data.sets import distinct
from app.data.world import World
from app.models.arrays import Mask, within
from app.models.base import NOTHING, RecQuery, Scored, Training
from app.models.communities.topics import membership_rows, topic_count
from app.models.imports import importing
from app.models.public import member_matrix
from app.models.shortlist import all_but, cosines, lengths, shortlist

RANK_SHARE = 0.25  # of a topic model's count: with as many axes, each small community would get its own


@dataclass(frozen=True, eq=False)
class Lsa:
    axes: NDArray[np.float32]  # (communities, rank): V
    singular_values: NDArray[np.float32]  # (rank,): Σ
    users: NDArray[np.float32]  # (users, rank): UΣ

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        joined = world.memberships.of("user", query.user).community
        return shortlist(self.axes @ self._fold_in(world, np.array([query.user]))[0], among, joined, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        if not 0 <= number < len(self.axes) or not offered_communities(world)[number]:
            return NOTHING
        vectors = self.axes * self.singular_values
        return all_but(number, cosines(vectors, lengths(vectors), vectors[number]), eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        """The members of a community that was hidden after the fit are folded in afresh, without it."""
        vector = self._fold_in(world, np.array([user]))[0]
        scores = cosines(self.users, lengths(self.users), vector)
        hidden = np.flatnonzero(self.axes.any(axis=1) & ~offered_communities(world)[: len(self.axes)])
        members = distinct(world.memberships.by("community", hidden).rows.user)
        members = members[within(members, len(scores))]
        refolded = self._fold_in(world, members)
        scores[members] = cosines(refolded, lengths(refolded), vector)
        return all_but(user, scores, eligible)

    def _fold_in(self, world: World, users: Array) -> Array:
        """(users, rank), from their current public memberships."""
        return membership_rows(world, users, len(self.axes)) @ self.axes


def fit_lsa(world: World, training: Training) -> Lsa:
    rank = max(2, round(RANK_SHARE * topic_count(len(world.communities))))
    return decompose(member_matrix(world).T.tocsr(), rank, training.seed)


def decompose(matrix: csr_array, rank: int, seed: int) -> Lsa:
    """Keep the `rank` largest singular values of a matrix of words by documents."""
    with importing:
        from sklearn.utils.extmath import randomized_svd

    singular_values, axes = np.empty(0, np.float32), np.empty((0, matrix.shape[1]), np.float32)
    if matrix.nnz:
        _, singular_values, axes = randomized_svd(matrix, min(rank, *matrix.shape), random_state=seed)
    real = singular_values > 1e-4 * singular_values.max(initial=0)
    axes = np.ascontiguousarray(axes[real].T * (matrix.sum(axis=0) > 0)[:, None])
    return Lsa(axes, singular_values[real], matrix @ axes)
