"""Truncated SVD by subspace iteration with shifts (dashSVD: Feng et al., 2024).

Unlike scikit-learn's `randomized_svd` it holds no (users, rank) matrix, which makes it several times as fast here.
"""

import numba
import numpy as np

from app.data.rows import Array
from app.models.blend.sparse import Sparse

ITERATIONS = 4
OVERSAMPLING = 16


def right_singular_vectors(matrix: Sparse, width: int, rank: int, seed: int) -> tuple[Array, Array]:
    """The (width, rank) leading vectors and their squared singular values, descending. `rank` is at most `width`."""
    basis = np.random.default_rng(seed).standard_normal((width, min(rank + OVERSAMPLING, width)), np.float32)
    shift = 0.0
    for iteration in range(ITERATIONS):
        basis, values = _orthonormalise(_gram_times(matrix, basis, shift))
        squares = values + shift
        if iteration and values[-1] > shift:
            shift = squares[-1] / 2
    return np.ascontiguousarray(basis[:, :rank]), squares[:rank].astype(np.float32)


def _orthonormalise(vectors: Array) -> tuple[Array, Array]:
    """The left singular vectors and the singular values. Those that are lost in rounding become 0."""
    squares, rotation = np.linalg.eigh((vectors.T @ vectors).astype(float))
    values, rotation = np.sqrt(np.maximum(squares[::-1], 0)), rotation[:, ::-1]
    inverses = np.divide(1, values, out=np.zeros_like(values), where=values > 1e-3 * values[0])
    return vectors @ (rotation * inverses).astype(np.float32), values


def _gram_times(matrix: Sparse, basis: Array, shift: float) -> Array:
    product = basis * np.float32(-shift)
    _add_gram_product(matrix.starts, matrix.ids, matrix.values, basis, product)
    return product


@numba.njit("void(i8[::1], i4[::1], f4[::1], f4[:, ::1], f4[:, ::1])", cache=True, nogil=True, fastmath=True)
def _add_gram_product(starts: Array, ids: Array, values: Array, basis: Array, product: Array) -> None:
    """product += AᵀA basis, a row of A at a time."""
    projected = np.empty(basis.shape[1], np.float32)
    for row in range(len(starts) - 1):
        projected[:] = 0
        for k in range(starts[row], starts[row + 1]):
            source, value = basis[ids[k]], values[k]
            for axis in range(len(projected)):
                projected[axis] += value * source[axis]
        for k in range(starts[row], starts[row + 1]):
            target, value = product[ids[k]], values[k]
            for axis in range(len(projected)):
                target[axis] += value * projected[axis]
