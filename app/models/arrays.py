"""Arrays that go by the numbers of users, items and communities."""

import numpy as np
from scipy.sparse import csr_array

from app.data.positives import pair_keys as pair_keys
from app.data.positives import split_keys as split_keys
from app.data.rows import Array
from app.data.rows import Mask as Mask


def within(numbers: Array, size: int) -> Mask:
    """Which numbers have a row in a fitted array of this size: neither NOBODY nor newer than the fit."""
    return numbers.astype(np.uint64) < size  # NOBODY wraps around.


def fitted(array: Array, numbers: Array, default: float = 0.0) -> Array:
    """`array[numbers]`, for numbers of any shape, with `default` for NOBODY and for those newer than the fit."""
    if not len(array):
        return np.full((*numbers.shape, *array.shape[1:]), default, array.dtype)
    found = array.take(numbers, axis=0, mode="clip")
    found[~within(numbers, len(array))] = default
    return found


def link_matrix(sources: Array, targets: Array, shape: tuple[int, int]) -> csr_array:
    """1 where a pair occurs, however often."""
    pairs = sources.astype(np.int32, copy=False), targets.astype(np.int32, copy=False)
    return csr_array((np.ones(len(sources), bool), pairs), shape).astype(np.float32)


def entry_rows(matrix: csr_array) -> Array:
    """The row of each stored entry."""
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))


def unit_length(owners: Array, values: Array) -> Array:
    """The values, scaled so that those of each owner make a vector of length 1, unless they are all 0."""
    lengths = np.sqrt(np.bincount(owners, values * values))
    return values / np.where(lengths > 0, lengths, 1)[owners]
