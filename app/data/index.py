"""Finding the rows that refer to a user or an item: sorted for a snapshot, chained for the changes since."""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, grown


@dataclass(frozen=True, eq=False)
class Index:
    """The rows with key k are at `positions[starts[k] : starts[k + 1]]`, ascending. Negative keys are left out."""

    starts: NDArray[np.int64]
    positions: NDArray[np.int32]

    @classmethod
    def build(cls, keys: Array) -> "Index":
        return cls(*counting_sort(np.ascontiguousarray(keys, np.int32), int(keys.max(initial=-1)) + 1))

    def find(self, key: int) -> NDArray[np.int32]:
        if not 0 <= key < len(self.starts) - 1:
            return self.positions[:0]
        return self.positions[self.starts[key] : self.starts[key + 1]]

    def pick(self, key: int, column: NDArray[np.int32]) -> NDArray[np.int32]:
        """`column[self.find(key)]`, in one call."""
        return _pick(self.starts, self.positions, key, column)

    def find_all(self, keys: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each key's rows start in the result, and the rows' positions."""
        return _gather(self.starts, self.positions, keys)


class Chains:
    """An index that grows: each key points to its newest row, and each row to the one before it with that key."""

    def __init__(self) -> None:
        self.newest = np.empty(0, np.int32)
        self.lengths = np.empty(0, np.int32)
        self._previous = np.empty(0, np.int32)
        self._size = 0

    def __contains__(self, key: int) -> bool:
        return 0 <= key < len(self.newest) and self.newest.item(key) >= 0

    def extend(self, keys: NDArray[np.int32]) -> None:
        key_count = int(keys.max(initial=-1)) + 1
        self.lengths = grown(self.lengths, key_count)
        self.newest = grown(self.newest, key_count, -1)
        self._previous = grown(self._previous, self._size + len(keys))
        _link(self.newest, self.lengths, self._previous, self._size, keys)
        self._size += len(keys)

    def find(self, key: int) -> NDArray[np.int64]:
        """The positions of the key's rows, oldest first."""
        return _follow(self.newest, self.lengths, self._previous, key)

    def find_all(self, keys: NDArray[np.int32]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each key's rows start in the result, and the rows' positions."""
        return _follow_all(self.newest, self.lengths, self._previous, keys)


# With a signature, a kernel is compiled on import, and never during a request.
@numba.njit("Tuple((i8[::1], i4[::1]))(i4[::1], i8)", cache=True, nogil=True)
def counting_sort(keys: Array, key_count: int) -> tuple[Array, Array]:
    """An Index's `starts` and `positions`."""
    starts = np.zeros(key_count + 2, np.int64)
    for key in keys:
        if key >= 0:
            starts[key + 2] += 1
    for key in range(key_count):
        starts[key + 2] += starts[key + 1]
    positions = np.empty(starts[-1], np.int32)
    for position, key in enumerate(keys):
        if key >= 0:
            positions[starts[key + 1]] = position
            starts[key + 1] += 1
    return starts[:-1], positions


@numba.njit("Tuple((i8[::1], i8[::1]))(i8[::1], i4[::1], i4[::1])", cache=True)
def _gather(starts: Array, positions: Array, keys: Array) -> tuple[Array, Array]:
    bounds = np.zeros(len(keys) + 1, np.int64)
    for k, key in enumerate(keys):
        bounds[k + 1] = bounds[k] + (starts[key + 1] - starts[key] if 0 <= key < len(starts) - 1 else 0)
    found = np.empty(bounds[-1], np.int64)  # numpy would convert any other type anew for each column.
    for k, key in enumerate(keys):
        for step in range(bounds[k + 1] - bounds[k]):
            found[bounds[k] + step] = positions[starts[key] + step]
    return bounds, found


@numba.njit("i4[::1](i8[::1], i4[::1], i8, i4[::1])", cache=True)
def _pick(starts: Array, positions: Array, key: int, column: Array) -> Array:
    return column[positions[starts[key] : starts[key + 1]] if 0 <= key < len(starts) - 1 else positions[:0]]


@numba.njit("void(i4[::1], i4[::1], i4[::1], i8, i4[::1])", cache=True)
def _link(newest: Array, lengths: Array, previous: Array, first: int, keys: Array) -> None:
    for step, key in enumerate(keys):
        if key >= 0:
            previous[first + step] = newest[key]
            newest[key] = first + step
            lengths[key] += 1


@numba.njit("i8[::1](i4[::1], i4[::1], i4[::1], i8)", cache=True)
def _follow(newest: Array, lengths: Array, previous: Array, key: int) -> Array:
    if not 0 <= key < len(newest):
        return np.empty(0, np.int64)
    found, position = np.empty(lengths[key], np.int64), newest[key]
    for k in range(len(found) - 1, -1, -1):
        found[k], position = position, previous[position]
    return found


@numba.njit("Tuple((i8[::1], i8[::1]))(i4[::1], i4[::1], i4[::1], i4[::1])", cache=True)
def _follow_all(newest: Array, lengths: Array, previous: Array, keys: Array) -> tuple[Array, Array]:
    starts = np.zeros(len(keys) + 1, np.int64)
    for k, key in enumerate(keys):
        starts[k + 1] = starts[k] + (lengths[key] if 0 <= key < len(newest) else 0)
    found = np.empty(starts[-1], np.int64)
    for k, key in enumerate(keys):
        if starts[k] < starts[k + 1]:
            found[starts[k] : starts[k + 1]] = _follow(newest, lengths, previous, key)
    return starts, found
