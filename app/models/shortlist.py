"""From a score for everything to the candidates that a named model hands on."""

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.base import NOTHING, Scored

CANDIDATES = 2_000


def within(numbers: Array, size: int) -> NDArray[np.bool_]:
    """Which numbers have a place in a fitted array of this size: neither NOBODY nor newer than the fit."""
    return (numbers >= 0) & (numbers < size)


def shortlist(scores: Array, among: Array | None = None, own: Array = NOTHING.ids) -> Scored:
    """The scores of `among`, or else the best positive ones that are not the user's `own`. 0 means no basis for one."""
    if among is not None:
        among = among[within(among, len(scores))]
        return Scored(among, scores[among]).where(scores[among] != 0)
    open_ = scores > 0
    open_[own[within(own, len(scores))]] = False
    ids = np.flatnonzero(open_).astype(np.int32)
    return Scored(ids, scores[ids]).best(CANDIDATES)


def all_but(number: int, scores: Array) -> Scored:
    """What resembles `number`, given its likeness to everything."""
    return shortlist(scores, own=np.array([number]))


def lengths(vectors: Array) -> Array:
    """Each row's length, never 0."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(1e-12)


def cosines(vectors: Array, row_lengths: Array, vector: Array) -> Array:
    return vectors @ (vector / (np.linalg.norm(vector) + 1e-12)).astype(vectors.dtype) / row_lengths
