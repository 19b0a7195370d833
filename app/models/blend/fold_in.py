"""The fold-in of implicit ALS (Hu, Koren and Volinsky, 2008): users' factors from their current feedback."""

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse


def fold_in(profiles: Sparse, items: Array, gram: Array, confidence: float) -> NDArray[np.float32]:
    """(users, factors): x = (YᵀCY + λI)⁻¹ YᵀCp, for the item factors Y and `gram` = YᵀY + λI.

    An entry's c is 1 + `confidence` × |weight|. Its p is 1, or 0 for a negative weight. Unknown items are passed over.
    """
    return _solve(profiles.starts, profiles.ids, profiles.values, items, gram.astype(np.float32), confidence)


@numba.njit("f4[:, ::1](i8[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1], f4)", cache=True, nogil=True, fastmath=True)
def _solve(starts: Array, ids: Array, weights: Array, items: Array, gram: Array, confidence: float) -> Array:
    """By Gauss-Jordan elimination, which needs no pivoting on a positive definite matrix."""
    size = len(gram)
    users, pivot = np.zeros((len(starts) - 1, size), np.float32), np.empty(size, np.float32)
    for user in range(len(users)):
        normal, solution = gram.copy(), users[user]
        for k in range(starts[user], starts[user + 1]):
            if ids[k] < len(items) and weights[k] != 0:
                vector = items[ids[k]]
                for row in range(size):
                    extra = confidence * abs(weights[k]) * vector[row]
                    solution[row] += (vector[row] + extra) * (weights[k] > 0)
                    for column in range(size):
                        normal[row, column] += extra * vector[column]
        for step in range(size):
            for column in range(size):
                pivot[column] = normal[step, column]
            for row in range(size):
                ratio = normal[row, step] / pivot[step] * (row != step)
                solution[row] -= ratio * solution[step]
                for column in range(size):
                    normal[row, column] -= ratio * pivot[column]
        for row in range(size):
            solution[row] /= normal[row, row]
    return users
