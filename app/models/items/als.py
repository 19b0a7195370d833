"""Alternating least squares for implicit feedback (Hu, Koren & Volinsky, 2008).

The items' factors are fitted by `implicit`. A user's are solved from their current feedback whenever they are needed.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import Mask
from app.models.base import NOTHING, RecQuery, Scored, Training
from app.models.blend.fold_in import fold_in
from app.models.imports import importing
from app.models.items.feedback import strength_matrix
from app.models.items.profile import Profile, relative_strengths
from app.models.shortlist import all_but, cosines, lengths, shortlist

FACTORS = 32  # A fold-in costs their cube.
CONFIDENCE = 6.0  # α in c = 1 + α × strength; strengths are 1 on average
PENALTY = 40.0  # the most that λ grows to with the data
MIN_ROUNDS, MAX_ROUNDS = 5, 12
VISITS = 10_000_000
"""About how many records the rounds visit in all, within those bounds."""


@dataclass(frozen=True, eq=False)
class Als:
    items: NDArray[np.float32]  # (items, factors)
    gram: NDArray[np.float64]  # YᵀY + λI
    public_users: NDArray[np.float32]  # (users, factors): each user's public acts alone, by `_embed`

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, len(self.items))
        return shortlist(self.items @ self.fold_in(profile), among, profile.barred, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        if not 0 <= number < len(self.items):
            return NOTHING
        return all_but(number, cosines(self.items, self._item_lengths, self.items[number]), eligible)

    def similar_users(self, world: World, user: int, eligible: Mask | None = None) -> Scored:
        profile = Profile.of(world, RecQuery(user), len(self.items), public=True)
        vector = _embed(profile.weights @ self.items[profile.items], self.gram)
        return all_but(user, cosines(self.public_users, self._user_lengths, vector), eligible)

    def fold_in(self, profile: Profile) -> NDArray[np.float32]:
        return fold_in(profile.row, self.items, self.gram, CONFIDENCE)[0]

    @cached_property
    def _item_lengths(self) -> Array:
        """Shrunk cosines, or an item with one fan would be the nearest to all that this fan likes."""
        found = lengths(self.items)
        return np.hypot(found, found.mean())

    @cached_property
    def _user_lengths(self) -> Array:
        return lengths(self.public_users)


def fit_als(world: World, training: Training) -> Als:
    """Little data gets fewer factors, which it cannot learn by heart, and a penalty that does not flatten them."""
    confidence = relative_strengths(strength_matrix(world))
    confidence.data = 1 + CONFIDENCE * confidence.data
    factors = int(np.clip(min(confidence.shape) // 8, 2, FACTORS))
    penalty = float(np.clip(confidence.nnz**0.5 / 5, 0.1, PENALTY))
    items = np.zeros((confidence.shape[1], factors), np.float32)
    if confidence.nnz:
        items = factorise(confidence, factors, penalty, training.seed)[1]
    gram = items.T.astype(np.float64) @ items + penalty * np.eye(factors)
    return Als(items, gram, _embed(relative_strengths(strength_matrix(world, public=True)) @ items, gram))


def _embed(sums: Array, gram: Array) -> NDArray[np.float32]:
    """A fold-in without confidences, (YᵀY + λI)⁻¹ Yᵀp, from rows of Yᵀp. One matrix serves all users."""
    return sums @ np.linalg.inv(gram).astype(np.float32)


def factorise(confidence: csr_array, factors: int, penalty: float, seed: int) -> tuple[Array, Array]:
    """The users' and the items' factors, for confidences that are not all empty."""
    with importing:
        from implicit.cpu.als import AlternatingLeastSquares
        from threadpoolctl import threadpool_limits

    rounds = int(np.clip(VISITS / confidence.nnz, MIN_ROUNDS, MAX_ROUNDS))
    with threadpool_limits(1, "blas"):
        model = AlternatingLeastSquares(factors, penalty, iterations=rounds, random_state=seed)
        model.fit(csr_matrix(confidence), show_progress=False)
    return model.user_factors, model.item_factors
