"""From a score for everything to the candidates that a named model hands on."""

import numpy as np

from app.data.rows import Array
from app.models.arrays import Mask, within
from app.models.base import NOTHING, Scored

CANDIDATES = 2_000


def shortlist(
    scores: Array, among: Array | None = None, own: Array = NOTHING.ids, eligible: Mask | None = None
) -> Scored:
    """The scores of `among`, or else the best positive ones that are `eligible` and not `own`. 0 means no basis."""
    if among is not None:
        among = among[within(among, len(scores))]
        return Scored(among, scores[among]).where(scores[among] != 0)
    wanted = scores > 0
    if eligible is not None:
        wanted[: len(eligible)] &= eligible[: len(wanted)]
        wanted[len(eligible) :] = False
    return best_of(scores, wanted, own)


def best_of(scores: Array, eligible: Array, own: Array) -> Scored:
    """The best scores in the mask `eligible`, from which `own` is struck out in place."""
    eligible[own[within(own, len(scores))]] = False
    return _marked(scores, eligible).best(CANDIDATES)


def positive(scores: Array) -> Scored:
    """All the scores above 0."""
    return _marked(scores, scores > 0)


def all_but(number: int, scores: Array, eligible: Mask | None = None) -> Scored:
    """What resembles `number`, given its likeness to everything."""
    return shortlist(scores, own=np.array([number]), eligible=eligible)


def lengths(vectors: Array) -> Array:
    """Each row's length, never 0."""
    return np.sqrt(np.einsum("ij,ij->i", vectors, vectors)) + np.float32(1e-12)


def cosines(vectors: Array, row_lengths: Array, vector: Array) -> Array:
    return vectors @ (vector / (np.linalg.norm(vector) + 1e-12)).astype(vectors.dtype) / row_lengths


def _marked(scores: Array, mask: Array) -> Scored:
    ids = np.flatnonzero(mask).astype(np.int32)
    return Scored(ids, scores[ids])
