"""Columns of equal length, and the same in groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Mask = NDArray[np.bool_]


class Rows:
    """Contiguous columns as attributes: `rows.user`. A mask, a slice or positions select rows: `rows[mask]`."""

    def __init__(self, **columns: Array) -> None:
        self.__dict__ = columns

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Array: ...

    def __len__(self) -> int:
        return len(next(iter(self.__dict__.values())))

    def __getitem__(self, which: Array | slice) -> "Rows":
        return Rows(**{name: column[which] for name, column in self.__dict__.items()})

    def __repr__(self) -> str:
        return f"Rows({self.__dict__})"

    def replace(self, **columns: Array) -> "Rows":
        return Rows(**(self.__dict__ | columns))


def concatenate(parts: Sequence[Rows]) -> Rows:
    return Rows(**{name: np.concatenate([vars(part)[name] for part in parts]) for name in vars(parts[0])})


@dataclass(frozen=True, eq=False)
class Groups:
    """Rows for a batch of keys: those of the k-th key are `rows[starts[k] : starts[k + 1]]`."""

    starts: NDArray[np.int64]
    rows: Rows

    @classmethod
    def collect(cls, owners: Array, rows: Rows, count: int) -> "Groups":
        """Group rows that are already sorted by `owners`, their keys' indexes in a batch of `count`."""
        return cls(owners.searchsorted(np.arange(count + 1)), rows)

    @property
    def owners(self) -> NDArray[np.int64]:
        """For each row, its key's index in the batch."""
        return np.arange(len(self.starts) - 1).repeat(self.starts[1:] - self.starts[:-1])

    def where(self, keep: Array) -> "Groups":
        """The same groups, with only the rows in the mask."""
        return self if keep.all() else Groups(np.flatnonzero(keep).searchsorted(self.starts), self.rows[keep])


def last_of_each(*keys: Array) -> NDArray[np.int64]:
    """Positions of the last row with each distinct key, in the order of the keys."""
    order = np.lexsort(keys[::-1])
    last = np.zeros(len(order), bool)
    last[-1:] = True
    for key in keys:
        ordered = key[order]
        last[:-1] |= ordered[1:] != ordered[:-1]
    return order[last]


def grown(array: Array, size: int, fill: float = 0) -> Array:
    """The array itself if it has `size` entries, or else a copy with room to spare."""
    if size <= len(array):
        return array
    larger = np.full(size + size // 2, fill, array.dtype)
    larger[: len(array)] = array
    return larger
