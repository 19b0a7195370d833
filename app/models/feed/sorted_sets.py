"""Small sets of numbers as ascending arrays, with less overhead for each call than numpy's set routines have."""

import numba
import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array


def tally(numbers: Array) -> tuple[Array, Array]:
    """The distinct numbers but NOBODY, ascending, and how often each occurs."""
    if not len(numbers):
        return numbers, numbers
    ascending = numbers.copy()
    ascending.sort()  # numpy's sort is several times as fast as numba's.
    return tally_sorted(ascending)


@numba.njit("UniTuple(i4[::1], 2)(i4[::1])", cache=True)
def tally_sorted(ascending: Array) -> tuple[Array, Array]:
    distinct, counts, size = np.empty_like(ascending), np.zeros_like(ascending), 0
    for number in ascending:
        if number != NOBODY:
            if not size or distinct[size - 1] != number:
                distinct[size] = number
                size += 1
            counts[size - 1] += 1
    return distinct[:size], counts[:size]


@numba.njit("i8(i4, i4[::1])", cache=True)
def position_in(number: int, ascending: Array) -> int:
    """-1 if it is not there."""
    low, size = 0, len(ascending)
    while size > 1:  # A binary search with no branch to mispredict.
        half = size >> 1
        low += half * (ascending[low + half] <= number)
        size -= half
    return low if size and ascending[low] == number else -1


@numba.njit("b1[::1](i4[::1], i4[::1])", cache=True)
def are_in(numbers: Array, ascending: Array) -> Array:
    found = np.zeros(len(numbers), np.bool_)
    for k in range(len(numbers) if len(ascending) else 0):
        found[k] = position_in(numbers[k], ascending) >= 0
    return found


@numba.njit("i4[::1](i4[::1], i4[::1], i4[::1])", cache=True)
def counts_of(numbers: Array, ascending: Array, counts: Array) -> Array:
    """Each number's count in a `tally`."""
    found = np.zeros(len(numbers), np.int32)
    for k in range(len(numbers) if len(ascending) else 0):
        position = position_in(numbers[k], ascending)
        found[k] = counts[position] * (position >= 0)
    return found


@numba.njit("b1(i4, b1[::1], i4[::1])", cache=True)
def is_wanted(number: int, wanted: Array, skipped: Array) -> bool:
    """Whether it is in the mask `wanted`, unless that is empty, and not in `skipped` (ascending)."""
    return (not len(wanted) or (number < len(wanted) and wanted[number])) and position_in(number, skipped) < 0
