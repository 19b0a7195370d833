"""A user's current feedback as the named models read it: one weight for each item."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import within
from app.models.base import RecQuery
from app.models.blend.sparse import Sparse
from app.models.items.feedback import history

DISLIKE_WEIGHT = -0.5  # As in Rocchio's formula, negative feedback counts less than positive.
MAX_ITEMS = 2_000
"""Of a longer history, the latest count."""


class Profile(NamedTuple):
    items: NDArray[np.int32]
    weights: NDArray[np.float32]
    """1 on average for what the user showed interest in, and negative for what they disliked."""
    barred: NDArray[np.int32]
    """What may not be a candidate."""

    @classmethod
    def of(cls, world: World, query: RecQuery, size: int, public: bool = False) -> "Profile":
        """Only the items numbered under `size` have weights. With `public`, only public acts count."""
        rows = history(world, query, public=public)
        weighted = rows[((rows.strength > 0) | rows.disliked) & within(rows.item, size)]
        if len(weighted) > MAX_ITEMS:
            weighted = weighted[np.sort(np.argsort(weighted.at, kind="stable")[-MAX_ITEMS:])]
        mean_strength = weighted.strength.sum() / max(np.count_nonzero(weighted.strength), 1)
        weights = np.where(weighted.disliked, DISLIKE_WEIGHT, weighted.strength / (mean_strength or 1))
        return cls(weighted.item, weights.astype(np.float32), query.barred(rows.item[rows.consumed]))

    @classmethod
    def of_item(cls, number: int) -> "Profile":
        item = np.array([number], np.int32)
        return cls(item, np.ones(1, np.float32), item)

    @property
    def row(self) -> Sparse:
        """The weights as a (1, items) matrix."""
        return Sparse.row(self.items, self.weights)


def relative_strengths(strengths: csr_array) -> csr_array:
    """Each user's strengths scaled to a mean of 1, as in a profile."""
    counts = np.diff(strengths.indptr)
    means = np.repeat(strengths.sum(axis=1) / np.maximum(counts, 1), counts)
    relative = (strengths.data / means).astype(np.float32)
    return csr_array((relative, strengths.indices, strengths.indptr), strengths.shape)


def add_rows(matrix: csr_array, rows: Array, weights: Array) -> Array:
    """The weighted sum of some rows, as a dense vector."""
    return matrix[rows].T @ weights
