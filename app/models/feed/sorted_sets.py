"""Small sets of numbers as ascending arrays, with less overhead for each call than numpy's set routines have."""

import numba
import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array


@numba.njit("UniTuple(i4[::1], 2)(i4[::1])", cache=True)
def tally(numbers: Array) -> tuple[Array, Array]:
    """The distinct numbers but NOBODY, ascending, and how often each occurs."""
    distinct, counts, size = np.sort(numbers), np.zeros_like(numbers), 0
    for number in distinct:
        if number != NOBODY:
            if not size or distinct[size - 1] != number:
                distinct[size] = number
                size += 1
            counts[size - 1] += 1
    return distinct[:size], counts[:size]


@numba.njit("i8(i4, i4[::1])", cache=True)
def position_in(number: int, ascending: Array) -> int:
    """-1 if it is not there."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        if ascending[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low if low < len(ascending) and ascending[low] == number else -1


@numba.njit("b1[::1](i4[::1], i4[::1])", cache=True)
def are_in(numbers: Array, ascending: Array) -> Array:
    return np.array([position_in(number, ascending) >= 0 for number in numbers])


@numba.njit("f4[::1](i4[::1], i4[::1], i4[::1])", cache=True)
def counts_of(numbers: Array, ascending: Array, counts: Array) -> Array:
    """Each number's count in a `tally`."""
    found = np.zeros(len(numbers), np.float32)
    for k, number in enumerate(numbers):
        position = position_in(number, ascending)
        if position >= 0:
            found[k] = counts[position]
    return found


@numba.njit("b1(i4, b1[::1], i4[::1])", cache=True)
def is_wanted(number: int, wanted: Array, skipped: Array) -> bool:
    """Whether it is in the mask `wanted`, unless that is empty, and not in `skipped` (ascending)."""
    return (not len(wanted) or (number < len(wanted) and wanted[number])) and position_in(number, skipped) < 0
