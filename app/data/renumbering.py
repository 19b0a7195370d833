"""Between a record's number in Postgres and its number in a world, which is its row there.

The two are equal until deleted records are reclaimed. That leaves gaps in the stored numbers, and a snapshot closes
them, so that arrays and models follow the live records. Users are never reclaimed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from app.data.fields import Kind
from app.data.rows import Array


@dataclass(frozen=True, eq=False)
class Renumbering:
    stored: Array = field(default_factory=lambda: np.empty(0, np.int32))
    """The stored number of each row of the snapshot, ascending. Empty if there are no gaps. Later ones have none."""

    def __bool__(self) -> bool:
        return len(self.stored) > 0

    def to_world(self, numbers: Array) -> Array:
        """NOBODY stays. A number that has been reclaimed gives the next record's."""
        if not self:
            return numbers
        later = np.maximum(numbers - self.stored[-1] - 1, 0)
        return np.where(numbers < 0, numbers, self.stored.searchsorted(numbers) + later).astype(np.int32)

    def to_stored(self, numbers: Array) -> Array:
        if not self:
            return numbers
        later = np.maximum(numbers - len(self.stored) + 1, 0)
        return np.where(numbers < 0, numbers, self.stored.take(numbers, mode="clip") + later).astype(np.int32)


NO_GAPS = Renumbering()


@dataclass(frozen=True, eq=False)
class Reclaimed:
    """What a snapshot knows of the deleted records that it has no rows for."""

    renumberings: dict[str, Renumbering] = field(default_factory=dict)
    """By the name of each kind that has gaps."""
    items: Array = field(default_factory=lambda: np.empty(0, np.uint64))
    """The first 64 bits of each item's tombstone, ascending."""

    def of(self, kind: Kind) -> Renumbering:
        return self.renumberings.get(kind.name, NO_GAPS)

    def has_items(self, tombstones: Sequence[str]) -> Array:
        wanted = np.array([int(tombstone[1:17], 16) for tombstone in tombstones], np.uint64)
        return self.items.searchsorted(wanted) < self.items.searchsorted(wanted, "right")
