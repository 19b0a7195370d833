"""Sparse rows, for a graph or for a batch of queries, with the few operations that finding candidates needs.

Unlike scipy's, these cost nothing for the columns that they do not touch, release the GIL, and pass over numbers that a
matrix has no row for. One query takes microseconds in a catalogue of any size.
"""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.fields import NOBODY
from app.data.rows import Array

UNLIMITED = 2**31
SORTED_TOGETHER = 4096  # rows
_SPARSE = "i8[::1], i4[::1], f4[::1]"
_FREE, _BARRED = -1, -2
_scratch = threading.local()


@dataclass(frozen=True, eq=False)
class Sparse:
    """Row k gives `values[starts[k] : starts[k + 1]]` to the same slice of `ids`, which need not be in order."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]
    values: NDArray[np.float32]
    width: int
    """Above every id."""

    @classmethod
    def build(cls, starts: Array, ids: Array, values: Array | float = 1.0) -> "Sparse":
        """From arrays of any type. No id may be negative."""
        starts, ids = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(ids, np.int32)
        return cls(starts, ids, np.full(len(ids), values, np.float32), int(ids.max(initial=-1)) + 1)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Sparse":
        rows = matrix.tocsr()
        return cls.build(rows.indptr, rows.indices, rows.data)

    @classmethod
    def from_padded(cls, ids: Array, values: Array | float = 1.0) -> "Sparse":
        """From a (rows, places) array of ids that NOBODY pads, and values that broadcast to it."""
        real = ids >= 0
        return cls.build(np.append(0, real.sum(1).cumsum()), ids[real], np.broadcast_to(values, ids.shape)[real])

    @classmethod
    def stack(cls, parts: "list[Sparse]") -> "Sparse":
        """The rows of each part in turn."""
        starts = np.concatenate([[0], *(part.lengths for part in parts)]).cumsum()
        ids, values = np.concatenate([part.ids for part in parts]), np.concatenate([part.values for part in parts])
        return cls(starts, ids, values, max(part.width for part in parts))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def owners(self) -> NDArray[np.int32]:
        """The row of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(self.lengths)

    @property
    def sums(self) -> Array:
        return np.bincount(self.owners, self.values, len(self))

    @property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return self.starts, self.ids, self.values

    def to_scipy(self, width: int) -> csr_array:
        return csr_array((self.values, self.ids, self.starts.astype(np.int32)), (len(self), width))

    def with_values(self, values: Array) -> "Sparse":
        return Sparse(self.starts, self.ids, np.ascontiguousarray(values, np.float32), self.width)

    def scaled(self, factors: Array) -> "Sparse":
        """With each row multiplied by its factor."""
        return self.with_values(self.values * factors.astype(np.float32).repeat(self.lengths))

    def transposed(self, rows: int) -> "Sparse":
        return Sparse.from_scipy(self.to_scipy(rows).T)

    def where(self, keep: Array) -> "Sparse":
        """The same rows, with only the entries in the mask."""
        kept = keep.nonzero()[0]
        return Sparse(kept.searchsorted(self.starts), self.ids[kept], self.values[kept], self.width)

    def blocks(self, rows: int) -> "list[Sparse]":
        """At least one part, each of at most `rows` rows, for work whose memory grows with their number."""
        return [self.between(first, first + rows) for first in range(0, max(len(self), 1), rows)]

    def between(self, first: int, last: int) -> "Sparse":
        """The rows from `first` up to `last`."""
        starts = self.starts[first : last + 1]
        entries = slice(starts[0], starts[-1])
        return Sparse(starts - starts[0], self.ids[entries], self.values[entries], self.width)

    def times(self, matrix: "Sparse", *, without: "Sparse | None" = None, reading: int = UNLIMITED) -> "Sparse":
        """The matrix product, which reads the first `reading` entries of each row of `matrix`.

        The ids in a row of `without` are left out of that row of the result.
        """
        barred = (np.zeros_like(self.starts), self.ids) if without is None else (without.starts, without.ids)
        found = _multiply(*self._arrays, *matrix._arrays, *barred, reading, _slots(matrix.width))
        return Sparse(found[0], found[1], found[2], matrix.width)

    def summed(self, *, without: "Sparse | None" = None) -> "Sparse":
        """With the values of an id that recurs in a row added up."""
        return diagonal(np.arange(len(self))).times(self, without=without)

    def top(self, count: int) -> "Sparse":
        """The `count` highest entries of each row, best first. Ties go to the lower id."""
        if len(self) > SORTED_TOGETHER:
            return Sparse.stack([block.top(count) for block in self.blocks(SORTED_TOGETHER)])
        starts, ids, values = _top(*self._arrays, count)
        return Sparse(starts, ids, values, self.width)

    def padded(self, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The ids and values of rows of at most `count` entries as (rows, count) arrays, padded with NOBODY and 0."""
        real = np.arange(count) < self.lengths[:, None]
        ids, values = np.full(real.shape, NOBODY, np.int32), np.zeros(real.shape, np.float32)
        ids[real], values[real] = self.ids, self.values
        return ids, values

    def at(self, ids: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each row's values for its row of a (rows, places) array of ids; 0 where it has none."""
        return _look_up(*self._arrays, np.ascontiguousarray(ids), _slots(self.width))

    def dots(self, matrix: "Sparse", ids: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each row's dot products with the rows of `matrix` that its row of a (rows, places) array names."""
        return _dots(*self._arrays, *matrix._arrays, np.ascontiguousarray(ids), _slots(max(self.width, matrix.width)))

    def embed(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The product with a dense matrix."""
        return _embed(*self._arrays, vectors)


def diagonal(ids: Array) -> Sparse:
    """One row for each id, so that `diagonal(ids).times(matrix)` picks rows. NOBODY picks an empty one."""
    return Sparse.build(np.arange(len(ids) + 1), ids)


def _slots(width: int) -> NDArray[np.int32]:
    """This thread's map from ids to entries. Every kernel leaves it all _FREE."""
    if len(getattr(_scratch, "slots", ())) <= width:
        _scratch.slots = np.full(width + width // 4 + 1, _FREE, np.int32)
    return _scratch.slots[:width]


@numba.njit(f"Tuple(({_SPARSE}))({_SPARSE}, {_SPARSE}, i8[::1], i4[::1], i8, i4[::1])", cache=True, nogil=True)
def _multiply(
    starts: Array, ids: Array, values: Array, rows: Array, columns: Array, cells: Array,
    barred_starts: Array, barred: Array, reading: int, slots: Array,
) -> tuple[Array, Array, Array]:  # fmt: skip
    room = 0
    for query in range(len(starts) - 1):
        work = 0
        for k in range(starts[query], starts[query + 1]):
            if 0 <= ids[k] < len(rows) - 1 and values[k] != 0:
                work += min(rows[ids[k] + 1] - rows[ids[k]], reading)
        room += min(work, len(slots))
    bounds, found, sums, size = np.empty(len(starts), np.int64), np.empty(room, np.int32), np.empty(room, np.float32), 0
    bounds[0] = 0
    for query in range(len(starts) - 1):
        for k in range(barred_starts[query], barred_starts[query + 1]):
            if 0 <= barred[k] < len(slots):
                slots[barred[k]] = _BARRED
        for k in range(starts[query], starts[query + 1]):
            row, value = ids[k], values[k]
            if not 0 <= row < len(rows) - 1 or value == 0:
                continue
            for cell in range(rows[row], min(rows[row + 1], rows[row] + reading)):
                column = columns[cell]
                slot = slots[column]
                if slot == _FREE:
                    slots[column], found[size], sums[size] = size, column, value * cells[cell]
                    size += 1
                elif slot >= 0:
                    sums[slot] += value * cells[cell]
        for k in range(bounds[query], size):
            slots[found[k]] = _FREE
        for k in range(barred_starts[query], barred_starts[query + 1]):
            if 0 <= barred[k] < len(slots):
                slots[barred[k]] = _FREE
        bounds[query + 1] = size
    return bounds, found[:size], sums[:size]


@numba.njit(f"f4[:, ::1]({_SPARSE}, i4[:, ::1], i4[::1])", cache=True, nogil=True)
def _look_up(starts: Array, ids: Array, values: Array, wanted: Array, slots: Array) -> Array:
    found = np.empty(wanted.shape, np.float32)
    for query in range(len(wanted)):
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = k
        for place in range(wanted.shape[1]):
            slot = slots[wanted[query, place]] if 0 <= wanted[query, place] < len(slots) else _FREE
            found[query, place] = values[slot] if slot >= 0 else 0
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = _FREE
    return found


@numba.njit(f"f4[:, ::1]({_SPARSE}, {_SPARSE}, i4[:, ::1], i4[::1])", cache=True, nogil=True)
def _dots(
    starts: Array, ids: Array, values: Array, rows: Array, columns: Array, cells: Array, wanted: Array, slots: Array
) -> Array:
    found = np.empty(wanted.shape, np.float32)
    for query in range(len(wanted)):
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = k
        for place in range(wanted.shape[1]):
            row, total = wanted[query, place], 0.0
            if 0 <= row < len(rows) - 1:
                for cell in range(rows[row], rows[row + 1]):
                    if slots[columns[cell]] >= 0:
                        total += values[slots[columns[cell]]] * cells[cell]
            found[query, place] = total
        for k in range(starts[query], starts[query + 1]):
            slots[ids[k]] = _FREE
    return found


@numba.njit(f"f4[:, ::1]({_SPARSE}, f4[:, ::1])", cache=True, nogil=True)
def _embed(starts: Array, ids: Array, values: Array, vectors: Array) -> Array:
    sums = np.zeros((len(starts) - 1, vectors.shape[1]), np.float32)
    for query in range(len(starts) - 1):
        for k in range(starts[query], starts[query + 1]):
            if 0 <= ids[k] < len(vectors):
                total, vector, value = sums[query], vectors[ids[k]], values[k]
                for axis in range(len(vector)):
                    total[axis] += value * vector[axis]
    return sums


def _top(starts: Array, ids: Array, values: Array, count: int) -> tuple[Array, Array, Array]:
    """An entry becomes one integer that sorts as the entry should, so that numpy's vectorised sort can order them."""
    lengths = np.minimum(starts[1:] - starts[:-1], count)
    keys = np.empty((len(lengths), lengths.max(initial=0)), np.int64)
    _select(starts, ids, values.view(np.int32), keys)
    keys.sort(axis=1)
    bounds, found, bits = _unpack(keys, lengths)
    return bounds, found, bits.view(np.float32)


@numba.njit("void(i8[::1], i4[::1], i4[::1], i8[:, ::1])", cache=True, nogil=True)
def _select(starts: Array, ids: Array, bits: Array, chosen: Array) -> None:
    """Quickselect (Hoare, 1961), partitioning without branches, which scores would make unpredictable."""
    count, longest = chosen.shape[1], 0
    for query in range(len(chosen)):
        longest = max(longest, starts[query + 1] - starts[query])
    keys = np.empty(longest, np.int64)
    for query in range(len(chosen)):
        first, size = starts[query], starts[query + 1] - starts[query]
        for k in range(size):
            rising = bits[first + k] ^ (bits[first + k] >> 31 & 0x7FFFFFFF)  # Orders as the float does.
            keys[k] = ~rising << 32 | ids[first + k]
        low, high, dice = 0, size, 1
        while low < count < high:
            dice = dice * 48271 % 2147483647
            pick, split = low + dice % (high - low), low
            pivot, keys[pick] = keys[pick], keys[high - 1]
            for k in range(low, high - 1):
                key = keys[k]
                keys[k], keys[split] = keys[split], key
                split += key < pivot
            keys[high - 1], keys[split] = keys[split], pivot
            low, high = (split + 1, high) if split < count else (low, split)
        for k in range(count):
            chosen[query, k] = keys[k] if k < size else 2**63 - 1


@numba.njit("Tuple((i8[::1], i4[::1], i4[::1]))(i8[:, ::1], i8[::1])", cache=True, nogil=True)
def _unpack(keys: Array, lengths: Array) -> tuple[Array, Array, Array]:
    starts = np.zeros(len(keys) + 1, np.int64)
    for query in range(len(keys)):
        starts[query + 1] = starts[query] + lengths[query]
    ids, bits = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    for query in range(len(keys)):
        for k in range(lengths[query]):
            rising = ~(keys[query, k] >> 32)
            ids[starts[query] + k] = keys[query, k] & 0xFFFFFFFF
            bits[starts[query] + k] = rising ^ (rising >> 31 & 0x7FFFFFFF)
    return starts, ids, bits
