"""k-means (Lloyd, 1982) on the directions of vectors, by scikit-learn."""

import numpy as np

from app.data.rows import Array
from app.models.imports import importing

RESTARTS = 10
MAX_FITTED_POINTS = 20_000
"""Past this many, the centres are fitted on a sample."""


def kmeans(vectors: Array, count: int) -> Array:
    """(points,) labels for (points, dimensions) vectors. Fewer than `count` distinct directions give fewer clusters."""
    with importing:
        from sklearn.cluster import KMeans
        from sklearn.preprocessing import normalize

    points = normalize(vectors).round(4)  # Copies that differ by rounding would count as distinct.
    sample = np.random.default_rng(0).permutation(points)[:MAX_FITTED_POINTS]
    count = min(count, len(np.unique(sample, axis=0)))
    return KMeans(count, n_init=RESTARTS, random_state=0).fit(sample).predict(points)
