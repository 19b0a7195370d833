"""Spectral clustering (Ng, Jordan & Weiss, 2002): k-means on the leading eigenvectors of the normalised adjacency.

Degrees are regularised by their mean (Qin & Rohe, 2013). Without that, as in scikit-learn's `spectral_clustering`,
each stray pair of users takes an eigenvector, and the real groups end in one cluster.
"""

import numpy as np
from scipy.sparse import csr_array, diags_array

from app.data.rows import Array
from app.errors import TooLarge
from app.models.imports import importing
from app.models.kmeans import kmeans

MAX_CLUSTERS = 100
MAX_EMBEDDING_SIZE = 20_000_000  # users × clusters. The solver holds about three times as many numbers.
TOLERANCE = 1e-2  # k-means does not tell eigenvectors apart more finely.


def spectral_clusters(weights: csr_array, count: int) -> Array:
    """(nodes,) labels of at most `count` clusters in an undirected graph."""
    with importing:
        from scipy.sparse.linalg import eigsh

    size = weights.shape[0]
    if count >= size:
        return np.arange(size)
    if size * count > MAX_EMBEDDING_SIZE:
        raise TooLarge(
            f"`spectral` takes up to {MAX_EMBEDDING_SIZE:,} users × clusters, and this graph has {size:,} users. "
            "Lower `count`, or use `model=auto`."
        )
    degrees = weights.sum(axis=1)
    scaling = diags_array((degrees + degrees.mean()) ** -0.5)
    start = np.random.default_rng(0).random(size)
    _, eigenvectors = eigsh(scaling @ weights @ scaling, count, which="LA", v0=start, tol=TOLERANCE)
    return kmeans(eigenvectors, count)
