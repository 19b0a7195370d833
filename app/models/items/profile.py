"""A user's current feedback as the named models read it: one weight for each item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import within
from app.models.base import RecQuery
from app.models.items.feedback import history

DISLIKE_WEIGHT = -0.5
MAX_ITEMS = 2_000
"""Of a longer history, the latest count."""


class Profile(NamedTuple):
    items: NDArray[np.int32]
    weights: NDArray[np.float32]
    """1 on average for what the user took to, and negative for what they disliked."""
    seen: NDArray[np.int32]

    @classmethod
    def of(cls, world: World, query: RecQuery, size: int) -> "Profile":
        """Only the items numbered under `size` have weights."""
        rows = history(world, query)
        telling = rows[((rows.strength > 0) | rows.disliked) & within(rows.item, size)]
        if len(telling) > MAX_ITEMS:
            telling = telling[np.sort(np.argsort(telling.at, kind="stable")[-MAX_ITEMS:])]
        usual = telling.strength.sum() / max(np.count_nonzero(telling.strength), 1)
        weights = np.where(telling.disliked, DISLIKE_WEIGHT, telling.strength / (usual or 1))
        return cls(telling.item, weights.astype(np.float32), rows.item[rows.seen])


def relative_strengths(strengths: csr_array) -> csr_array:
    """Each user's strengths scaled to a mean of 1, as in a profile."""
    counts = np.diff(strengths.indptr)
    usual = np.repeat(strengths.sum(axis=1) / np.maximum(counts, 1), counts)
    return csr_array(
        ((strengths.data / usual).astype(np.float32), strengths.indices, strengths.indptr), strengths.shape
    )


def add_rows(matrix: csr_array, rows: Array, weights: Array) -> Array:
    """The weighted sum of some rows, as a dense vector."""
    return matrix[rows].T @ weights
