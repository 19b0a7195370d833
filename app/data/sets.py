"""Operations on sets of numbers that are quick for ten numbers and for a million."""

import numba
import numpy as np

from app.data.rows import Array, Mask

COMPARED_PAIRWISE = 8192


@numba.njit("b1[::1](i4[:], i4[:])", cache=True)
def absent(numbers: Array, among: Array) -> Mask:
    """For each number, whether `among` lacks it."""
    result = np.ones(len(numbers), np.bool_)
    if len(numbers) * len(among) <= COMPARED_PAIRWISE:
        for other in among:
            for k in range(len(numbers)):
                result[k] &= numbers[k] != other
        return result
    highest = 0
    for number in numbers:
        highest = max(highest, number)
    lacking = np.ones(highest + 2, np.bool_)  # The last entry is padding, indexed by NOBODY.
    for other in among:
        if -1 <= other <= highest:
            lacking[other] = False
    for k in range(len(numbers)):
        result[k] = lacking[numbers[k]]
    return result


@numba.njit("i4[::1](i4[:], i4[:])", cache=True)
def occurrences(numbers: Array, ascending: Array) -> Array:
    """For each number, how often `ascending` holds it."""
    return (np.searchsorted(ascending, numbers, "right") - np.searchsorted(ascending, numbers)).astype(np.int32)


def marked(numbers: Array, size: int) -> Mask:
    """A mask by number that holds these."""
    mask = np.zeros(size, bool)
    mask[numbers[numbers >= 0]] = True
    return mask


def distinct(*parts: Array) -> Array:
    """The integers in any of these arrays, ascending. `np.unique` hashes them, which takes 10 to 100 times as long."""
    numbers = np.concatenate(parts, axis=None)
    numbers.sort()
    is_first = np.ones(len(numbers), bool)
    np.not_equal(numbers[1:], numbers[:-1], out=is_first[1:])
    return numbers[is_first]


def difference(numbers: Array, others: Array) -> Array:
    """The `distinct` numbers that `others` lacks."""
    return np.setdiff1d(distinct(numbers), distinct(others), assume_unique=True)
