"""Spherical k-means (Dhillon & Modha, 2001): groups of texts whose vectors point the same way."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array

STARTS = 10
MOST_ROUNDS = 100
SAME_TEXT = 1e-5


class Clustering(NamedTuple):
    labels: Array
    centres: Array
    cost: float


def kmeans(vectors: csr_array, count: int) -> Clustering:
    """The best of several starts, for one or more unit vectors. With too few distinct ones, there are fewer groups."""
    rng = np.random.default_rng(0)
    return min((settle(vectors, _spread(vectors, count, rng)) for _ in range(STARTS)), key=lambda found: found.cost)


def settle(vectors: csr_array, centres: Array) -> Clustering:
    """Give each vector to its nearest centre and move the centres, until nothing changes."""
    size, count = vectors.shape[0], len(centres)
    labels = np.full(size, -1)
    for _ in range(MOST_ROUNDS):
        cosines = vectors @ centres.T
        previous, labels, misfit = labels, cosines.argmax(axis=1), 1 - cosines.max(axis=1)
        empty = np.flatnonzero(np.bincount(labels, minlength=count) == 0)
        if len(empty):
            labels[np.argsort(-misfit, kind="stable")[: len(empty)]] = empty
        if np.array_equal(labels, previous):
            break
        sums = (csr_array((np.ones(size), (labels, np.arange(size))), (count, size)) @ vectors).toarray()
        centres = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), SAME_TEXT)
    return Clustering(labels, centres, float(misfit.sum()))


def _spread(vectors: csr_array, count: int, rng: np.random.Generator) -> Array:
    """Starting centres by k-means++ (Arthur & Vassilvitskii, 2007)."""
    distances = np.ones(vectors.shape[0])
    centres: list[Array] = []
    while len(centres) < count and distances.any():
        centres.append(vectors[[rng.choice(len(distances), p=distances / distances.sum())]].toarray()[0])
        distances = np.minimum(distances, 1 - vectors @ centres[-1])
        distances[distances < SAME_TEXT] = 0
    return np.array(centres)
