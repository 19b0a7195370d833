"""Spectral filters (GF-CF: Shen et al., 2021): profiles projected on the leading singular vectors of the feedback."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.kernels import PREFETCHED
from app.models.blend.prefetch import LINE, prefetch
from app.models.blend.sparse import Sparse
from app.models.items.auto.profiles import Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.auto.svd import right_singular_vectors

BROAD, FINE, COARSE, COSINE = range(4)
"""The filters: mostly the leading components, all, the first few alone, and the cosine of items' embeddings."""
COARSE_RANK = 12  # about as many as there are genres
SEARCH_RANK = 64  # components that a filter's items are searched by
PSEUDO_DEGREE = 2  # so that an item with one user does not get a component of its own
LEAST_REST = 0.05  # of an item that the components leave unexplained
# A weighting and a filter for each feature.
READINGS = np.array(
    [
        (Weighting.PLAIN, BROAD),
        (Weighting.PLAIN, FINE),
        (Weighting.PLAIN, COARSE),
        (Weighting.VALUED, FINE),
        (Weighting.RECENT, FINE),
        (Weighting.SESSION, FINE),
        (Weighting.PLAIN, COSINE),
        (Weighting.SESSION, COSINE),
    ]
)


@dataclass(frozen=True, eq=False)
class LowRank(Signal):
    vectors: Array  # (items, rank): the right singular vectors, times the items' scale
    filters: Array  # (4, rank)
    gains: Array  # (items, 4): undoes that scale, and an item's weight on itself, as EASE does (Steck, 2019)
    isolated: Array  # (items,): those that may be scored, but say nothing of others

    slow: ClassVar = True
    features: ClassVar = (
        Feature("broad", 1.0),
        Feature("fine"),
        Feature("coarse"),
        Feature("fine_valued", 0.5),
        Feature("fine_recent"),
        Feature("fine_session"),
        Feature("cosine"),
        Feature("cosine_session"),
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        plain, rated = data.profiles.plain, data.profiles.column("rating") >= 0
        chosen = plain.with_values(np.maximum(plain.values, rated))
        return cls(
            *decompose(chosen, data.size, data.config.rank, data.training.seed, data.config.shrink), data.isolated
        )

    def search(self, queries: Queries, pool: NDArray[np.int32]) -> list[Sparse]:
        profiles = queries.profiles.plain
        leading = profiles.where(~self.isolated.take(profiles.ids, mode="clip")).embed(self.vectors)[:, :SEARCH_RANK]
        scores = (leading * self.filters[BROAD, :SEARCH_RANK]) @ self.vectors[pool, :SEARCH_RANK].T
        scores *= self.gains[pool, BROAD]
        starts = np.arange(len(queries) + 1) * len(pool)
        return [Sparse(starts, np.tile(pool, len(queries)), scores.ravel(), len(self.vectors))]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        self.project(queries.profiles.plain, queries.profiles.weights, READINGS, ids, out)

    def project(self, items: Sparse, weights: Array, readings: Array, ids: NDArray[np.int32], out: Array) -> None:
        """Fill `out[k]` for `readings[k]`: a row of `weights`, which has a column for each of `items`, and a filter."""
        _project(
            items.starts, items.ids, weights, readings, self.vectors, self.filters, self.gains, self.isolated, ids, out
        )


def decompose(user_items: Sparse, size: int, rank: int, seed: int, shrink: bool = True) -> tuple[Array, Array, Array]:
    """The `vectors`, `filters` and `gains` of a LowRank. Little data gets a lower rank.

    With `shrink`, rare items count less than under a graph's symmetric normalisation, and ridges damp the weaker
    components, as in EASE.
    """
    power = -0.25 if shrink else -0.5
    counts = np.bincount(user_items.ids, minlength=size)
    user_scale, scale = ((PSEUDO_DEGREE + n.astype(np.float32)) ** power for n in (user_items.lengths, counts))
    matrix = user_items.with_values(user_items.values * scale[user_items.ids]).scaled(user_scale)
    users, items = np.flatnonzero(user_items.lengths), np.flatnonzero(counts)
    rank = max(1, min(rank, len(users) // 3, len(items) // 3))
    vectors, energy = np.zeros((size, rank), np.float32), np.zeros(rank, np.float32)
    if user_items.values.any():
        vectors, energy = right_singular_vectors(matrix, size, rank, seed)
    components = np.arange(rank)
    broad, fine = components < rank / 3, components < rank
    if shrink:
        broad, fine = (energy / (energy + ridge + 1e-6) for ridge in (2 * energy[:5][-1], energy[rank // 4]))
    filters = np.array([broad, fine, components < COARSE_RANK, energy], np.float32)
    gains = 1 / np.maximum(LEAST_REST, 1 - vectors**2 @ filters.T) / scale[:, None] ** 2
    gains[:, COSINE] = (vectors**2 @ energy + 1e-12) ** -0.5 / scale
    return vectors * scale[:, None], filters, gains


@numba.njit(
    "void(i8[::1], i4[::1], f4[:, ::1], i8[:, ::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], b1[::1], i4[:, ::1],"
    " f4[:, :, ::1])",
    cache=True,
    nogil=True,
    fastmath=True,
)
def _project(
    starts: Array, items: Array, weights: Array, readings: Array, vectors: Array, filters: Array, gains: Array,
    isolated: Array, ids: Array, out: Array,
) -> None:  # fmt: skip
    rank = vectors.shape[1]
    embedded, gathered = np.empty((len(readings), rank), np.float32), np.zeros((ids.shape[1], rank), np.float32)
    for query in range(len(ids)):
        embedded[:] = 0
        for wanted in (items[starts[query] : starts[query + 1]], ids[query]):
            for item in wanted:
                prefetch(gains, item * gains.shape[1])
                for axis in range(0, min(rank, PREFETCHED), LINE):
                    prefetch(vectors, item * rank + axis)
        for k in range(starts[query], starts[query + 1]):
            if items[k] < len(vectors) and not isolated[items[k]]:
                vector = vectors[items[k]]
                for feature in range(len(readings)):
                    total, weight = embedded[feature], weights[readings[feature, 0], k]
                    for axis in range(rank if weight else 0):
                        total[axis] += weight * vector[axis]
        for feature in range(len(readings)):
            embedded[feature] *= filters[readings[feature, 1]]
        for column, item in enumerate(ids[query]):  # A loop of its own, so that the memory reads overlap.
            if 0 <= item < len(vectors):
                for axis in range(rank):
                    gathered[column, axis] = vectors[item, axis]
        scores = embedded @ gathered.T
        for column, item in enumerate(ids[query]):
            if 0 <= item < len(vectors):
                for feature in range(len(readings)):
                    out[feature, query, column] = scores[feature, column] * gains[item, readings[feature, 1]]
