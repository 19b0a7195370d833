"""EASE (Steck, 2019) in the span of the leading singular vectors, so that nothing item-by-item is ever held."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.imports import importing
from app.models.items.auto.taste import look_up

BROAD, FINE, COARSE = range(3)
"""The filters: strongly and lightly regularised, and the first few components alone."""
COARSE_RANK = 12


@dataclass(frozen=True, eq=False)
class LowRank:
    vectors: Array  # (items + 1, rank): the right singular vectors, times the items' scale
    filters: Array  # (3, rank)
    gains: Array  # (items + 1, 3): undoes that scale, and an item's weight on itself

    @classmethod
    def fit(cls, baskets: Sparse, size: int, rank: int, seed: int) -> "LowRank":
        with importing:
            from sklearn.utils.extmath import randomized_svd

        counts = np.bincount(baskets.ids, minlength=size + 1)
        user_scale, scale = ((np.float32(2) + n.astype(np.float32)) ** -0.25 for n in (baskets.lengths, counts))
        matrix = baskets.with_values(baskets.values * scale[baskets.ids]).scaled(user_scale).to_scipy(size + 1)
        users, items = np.flatnonzero(baskets.lengths), np.flatnonzero(counts)
        rank = max(1, min(rank, len(users) // 3, len(items) // 3))
        vectors, energy = np.zeros((size + 1, rank), np.float32), np.zeros(rank, np.float32)
        if baskets.values.any():
            matrix = matrix[users][:, items]
            _, singular, right = randomized_svd(matrix, rank, n_iter=3, random_state=seed)
            vectors[items], energy = right.T, singular**2
        broad, fine = (energy / (energy + ridge + 1e-6) for ridge in (2 * energy[:5][-1], energy[rank // 4]))
        filters = np.array([broad, fine, np.arange(rank) < COARSE_RANK], np.float32)
        gains = 1 / np.maximum(0.05, 1 - vectors**2 @ filters.T) / scale[:, None] ** 2
        return cls(vectors * scale[:, None], filters, gains)

    def score(self, queries: dict[str, tuple[Sparse, int]], ids: Array) -> dict[str, Array]:
        """For each named pair of a profile and a filter, the candidates' scores."""
        filters = [which for _, which in queries.values()]
        tastes = np.stack([profile.embed(self.vectors) for profile, _ in queries.values()], 1) * self.filters[filters]
        scores = look_up(self.vectors, ids) @ tastes.transpose(0, 2, 1) * look_up(self.gains, ids)[..., filters]
        return dict(zip(queries, scores.transpose(2, 0, 1), strict=True))

    def cosines(self, item: int, ids: Array) -> Array:
        vectors = look_up(self.vectors, np.append(item, ids)) * np.sqrt(self.filters[BROAD])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-12
        return vectors[1:] @ vectors[0]
