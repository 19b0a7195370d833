"""Item-based top-N recommendation (Deshpande & Karypis, 2004): each of the user's items votes for its nearest items.

Similarity is the cosine of two items' users. That of rare items is shrunk, and a fan of everything counts less.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, csr_matrix, diags_array

from app.data.world import World
from app.models.arrays import Mask
from app.models.base import NOTHING, RecQuery, Scored, Training
from app.models.imports import importing
from app.models.items.feedback import strength_matrix
from app.models.items.profile import MAX_ITEMS, Profile, add_rows, relative_strengths
from app.models.shortlist import shortlist

NEIGHBOURS = 100
SHRINKAGE = 2.0  # added to an item's squared length, so that one shared user makes no close neighbour


@dataclass(frozen=True, eq=False)
class ItemNeighbours:
    similarities: csr_array  # (items, items), NEIGHBOURS a row at most

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        profile = Profile.of(world, query, self.similarities.shape[0])
        votes = add_rows(self.similarities, profile.items, profile.weights)
        return shortlist(votes, among, profile.barred, query.eligible)

    def similar(self, world: World, number: int, eligible: Mask | None = None) -> Scored:
        if not 0 <= number < self.similarities.shape[0]:
            return NOTHING
        return shortlist(self.similarities[[number]].toarray()[0], eligible=eligible)


def fit_item_cf(world: World, training: Training) -> ItemNeighbours:
    with importing:
        from implicit.nearest_neighbours import all_pairs_knn

    likes = _thinned(relative_strengths(strength_matrix(world)), np.random.default_rng(training.seed))
    if not likes.nnz:
        return ItemNeighbours(csr_array((likes.shape[1], likes.shape[1]), dtype=np.float32))
    likes = diags_array(np.diff(likes.indptr).clip(1) ** -0.25) @ likes
    likes = likes @ diags_array((likes.power(2).sum(axis=0) + SHRINKAGE) ** -0.5)
    pairs = all_pairs_knn(csr_matrix(likes), NEIGHBOURS + 1, show_progress=False)
    pairs.data[pairs.row == pairs.col] = 0
    pairs.eliminate_zeros()
    return ItemNeighbours(csr_array(pairs, dtype=np.float32))


def _thinned(likes: csr_array, rng: np.random.Generator) -> csr_array:
    """A user costs the square of their items, so a very long history is sampled down to about MAX_ITEMS."""
    counts = np.diff(likes.indptr)
    likes.data[rng.random(likes.nnz) * np.repeat(counts, counts) > MAX_ITEMS] = 0
    likes.eliminate_zeros()
    return likes
