"""Sparse rows, for a graph or for a batch of queries, with the few operations that finding candidates needs.

Unlike scipy's, these cost nothing for the columns that they do not touch, release the GIL, and pass over numbers that a
matrix has no row for. One query takes microseconds in a catalogue of any size.
"""

import threading
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.fields import NOBODY
from app.data.rows import Array
from app.models.blend import kernels

UNLIMITED = 2**31
SORTED_TOGETHER = 4096  # rows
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
    def row(cls, ids: Array, values: Array | float = 1.0) -> "Sparse":
        """A single row."""
        return cls.build(np.array([0, len(ids)]), ids, values)

    @classmethod
    def from_scipy(cls, matrix: Any) -> "Sparse":
        rows = matrix.tocsr()
        return cls.build(rows.indptr, rows.indices, rows.data)

    @classmethod
    def from_padded(cls, ids: Array, values: Array | float = 1.0) -> "Sparse":
        """From a (rows, columns) array of ids that NOBODY pads, and values that broadcast to it."""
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
        found = kernels.multiply(*self._arrays, *matrix._arrays, *barred, reading, slots(matrix.width))
        return Sparse(found[0], found[1], found[2], matrix.width)

    def summed(self, *, without: "Sparse | None" = None) -> "Sparse":
        """With the values of an id that recurs in a row added up."""
        return diagonal(np.arange(len(self))).times(self, without=without)

    def top(self, count: int) -> "Sparse":
        """The `count` highest entries of each row, best first. Ties go to the lower id."""
        if len(self) > SORTED_TOGETHER:
            return Sparse.stack([block.top(count) for block in self.blocks(SORTED_TOGETHER)])
        starts, ids, values = kernels.top(*self._arrays, count)
        return Sparse(starts, ids, values, self.width)

    def top_ids(self, count: int) -> NDArray[np.int32]:
        """The ids of `top` as a (rows, at most count) array, padded with NOBODY."""
        top = self.top(count)
        longest = int(top.lengths.max(initial=0))
        return top.ids.reshape(len(self), longest) if len(top.ids) == len(self) * longest else top.padded(longest)[0]

    def padded(self, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
        """The ids and values of rows of at most `count` entries as (rows, count) arrays, padded with NOBODY and 0."""
        real = np.arange(count) < self.lengths[:, None]
        ids, values = np.full(real.shape, NOBODY, np.int32), np.zeros(real.shape, np.float32)
        ids[real], values[real] = self.ids, self.values
        return ids, values

    def at(self, ids: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each row's values for its row of a (rows, columns) array of ids; 0 where it has none."""
        return kernels.look_up(*self._arrays, np.ascontiguousarray(ids), slots(self.width))

    def dots(self, matrix: "Sparse", ids: NDArray[np.int32]) -> NDArray[np.float32]:
        """Each row's dot products with the rows of `matrix` that its row of a (rows, columns) array names."""
        return kernels.dots(
            *self._arrays, *matrix._arrays, np.ascontiguousarray(ids), slots(max(self.width, matrix.width))
        )

    def embed(self, vectors: NDArray[np.float32]) -> NDArray[np.float32]:
        """The product with a dense matrix."""
        return kernels.embed(*self._arrays, vectors)


def diagonal(ids: Array) -> Sparse:
    """One row for each id, so that `diagonal(ids).times(matrix)` picks rows. NOBODY picks an empty one."""
    return Sparse.build(np.arange(len(ids) + 1), ids)


def slots(width: int) -> NDArray[np.int32]:
    """This thread's map from ids to entries, all FREE. A kernel that uses it leaves it so."""
    if len(getattr(_scratch, "slots", ())) <= width:
        _scratch.slots = np.full(width + width // 4 + 1, kernels.FREE, np.int32)
    return _scratch.slots[:width]
