"""The app's own item vectors: reduced by PCA, and searched through an inverted file (Sivic & Zisserman, 2003)."""

import warnings
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse, diagonal
from app.models.imports import importing

DIMENSIONS = 64  # bounds the memory for an item and the time for a comparison, whatever the embedding model
SAMPLED_VECTORS = 20_000  # that the projection and the clusters are fitted on
MIN_VECTORS = 20  # With fewer, the mean reflects their subject rather than the embedding model's bias.
ONE_CLUSTER_UNDER = 1_000  # vectors, which are as quick to scan as to search


@dataclass(frozen=True, eq=False)
class Projection:
    """Centring removes the direction that all of a model's embeddings share (Mu & Viswanath, 2018)."""

    mean: NDArray[np.float32]  # (length,)
    basis: NDArray[np.float32]  # (length, at most DIMENSIONS), orthonormal

    @classmethod
    def fit(cls, sample: Array, seed: int = 0) -> "Projection":
        """From (count, length) vectors. Where they are too few to span DIMENSIONS, random directions fill up."""
        length = sample.shape[1]
        mean = np.zeros(length, np.float32)
        directions = np.random.default_rng(seed).standard_normal((length, min(length, DIMENSIONS)))
        if len(sample) >= MIN_VECTORS:
            with importing:
                from sklearn.utils.extmath import randomized_svd

            sample = unit_rows(sample)
            mean = sample.mean(axis=0)
            components = randomized_svd(sample - mean, min(DIMENSIONS, *sample.shape), random_state=seed)[2]
            directions[:, : len(components)] = components.T
        return cls(mean, np.linalg.qr(directions)[0].astype(np.float32))

    def transform(self, vectors: Array) -> NDArray[np.float32]:
        """(count, dimensions) unit rows. A row of zeros stays one, as do all after a change of the vectors' length."""
        if vectors.shape[1] == len(self.mean):
            return unit_rows((unit_rows(vectors) - self.mean) @ self.basis) * vectors.any(axis=1, keepdims=True)
        if len(self.mean):
            return np.zeros((len(vectors), 0), np.float32)
        return _random_projection(vectors.shape[1]).transform(vectors)  # The first vectors came after the fit.


@dataclass(frozen=True, eq=False)
class InvertedFile:
    centroids: NDArray[np.float32]  # (clusters, dimensions), unit rows
    members: Sparse  # (clusters, items)

    @classmethod
    def fit(cls, embeddings: Array, seed: int) -> "InvertedFile":
        """From (items, dimensions) unit rows, with zeros for an item that has none."""
        items = np.flatnonzero(embeddings.any(axis=1))
        centroids, clusters = np.ones((min(len(items), 1), embeddings.shape[1])), np.zeros(len(items), np.int32)
        if len(items) >= ONE_CLUSTER_UNDER:
            with importing:
                from sklearn.cluster import KMeans
                from sklearn.exceptions import ConvergenceWarning

            kmeans = KMeans(2 * int(len(items) ** 0.5), init="random", n_init=1, max_iter=10, random_state=seed)
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Copies leave clusters empty.
                kmeans.fit(embeddings[sampled(items)])
            centroids, clusters = kmeans.cluster_centers_, kmeans.predict(embeddings[items])
        by_cluster = diagonal(clusters).transposed(len(centroids))
        return cls(unit_rows(centroids), Sparse.build(by_cluster.starts, items[by_cluster.ids]))

    def search(self, queries: Array, count: int, without: Sparse) -> Sparse:
        """For each of the (queries, dimensions), the members of its nearest clusters: from `count` to twice that."""
        order = np.argsort(-(queries @ self.centroids.T), axis=1)
        sizes = self.members.lengths[order]
        probed = (sizes.cumsum(axis=1) - sizes < count) & queries.any(axis=1, keepdims=True)
        clusters = Sparse.build(np.append(0, probed.sum(axis=1).cumsum()), order[probed])
        return clusters.times(self.members, without=without, reading=count)


def sampled(items: Array) -> Array:
    """At most SAMPLED_VECTORS of them, evenly spaced."""
    return items[:: len(items) // SAMPLED_VECTORS + 1]


def unit_rows(vectors: Array) -> NDArray[np.float32]:
    """Lengths are summed in double precision, since the squares of an app's numbers may overflow single."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))[:, None]
    return np.divide(vectors, lengths, out=np.zeros(vectors.shape, np.float32), where=lengths > 0)


@cache
def _random_projection(length: int) -> Projection:
    return Projection.fit(np.zeros((0, length), np.float32))
