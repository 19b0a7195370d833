"""The stored numbers behind ids. They are given out in order, and none is ever given to another id."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import filterfalse, repeat

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection

from app.data.fields import NOBODY, Kind
from app.data.world import World
from app.store.log import Clock, Write
from app.store.reclaiming import find_reclaimed

Recall = Callable[[Clock], World | None]
"""Gives a world in memory, provided that it has seen every deletion up to this clock."""
RECALLED_IDS = 500
"""Postgres finds more than these sooner, and does not hold the interpreter meanwhile."""


class Numbering:
    """Looks ids up, and remembers them until a record is deleted. Drop it after a transaction that failed."""

    def __init__(self, capacity: int = 2_000_000, recall: Recall = lambda _: None) -> None:
        self._capacity, self._recall = capacity, recall
        self._known: dict[str, dict[str, int]] = defaultdict(dict)
        self._stamp: tuple[str, int, int] | None = None
        self._last_write = 0

    def refresh(self, write: Write) -> None:
        clock = write.clock
        stamp = clock.incarnation, clock.deleted, write.tombstonings
        full = sum(map(len, self._known.values())) > self._capacity
        if stamp != self._stamp or clock.n < self._last_write or full:
            self._known.clear()
        self._stamp, self._last_write = stamp, clock.n

    def known(self, kind: Kind) -> dict[str, int]:
        return self._known[kind.name]

    def of(self, kind: Kind, names: Sequence[str | None]) -> NDArray[np.int32]:
        """NOBODY for an id that is not `known`."""
        return np.fromiter(map(self.known(kind).get, names, repeat(NOBODY)), np.int32, len(names))  # type: ignore[arg-type]

    def look_up(self, write: Write, kind: Kind, names: Iterable[str | None]) -> dict[str, int]:
        """Add what is stored of these ids to `known`, and return the numbers of those that were deleted.

        One that has been reclaimed has NOBODY.
        """
        known = self.known(kind)
        missing = _missing(names, known)
        if 0 < len(missing) <= RECALLED_IDS and (world := self._recall(write.clock)):
            numbers = world.snapshot.reclaimed.of(kind).to_stored(getattr(world, kind.name).numbers(missing)).tolist()
            known.update(pair for pair in zip(missing, numbers, strict=True) if pair[1] != NOBODY)
            missing = _missing(missing, known)
        known.update(find_numbers(write.db, kind, missing))
        if not write.clock.deleted:
            return {}
        tombstone = write.tombstones.of
        tombstones = {tombstone(name): name for name in missing if name not in known}
        deleted = dict.fromkeys(find_reclaimed(write.db, kind.name, list(tombstones)), NOBODY)
        deleted |= find_numbers(write.db, kind, list(tombstones))
        return {tombstones[digest]: number for digest, number in deleted.items()}

    def assign(self, write: Write, kind: Kind, names: Iterable[str | None]) -> dict[str, int]:
        """Give the next numbers to those of these ids that `look_up` did not find. The caller stores them."""
        known = self.known(kind)
        new = _missing(names, known)
        if not new:
            return {}
        first = write.db.exec_driver_sql(f"SELECT coalesce(max(n), -1) + 1 FROM {kind.name}").scalar_one()
        assigned = dict(zip(new, range(first, first + len(new)), strict=True))
        known.update(assigned)
        return assigned


def _missing(names: Iterable[str | None], known: dict[str, int]) -> list[str]:
    return [name for name in filterfalse(known.__contains__, dict.fromkeys(names)) if name is not None]


def find_numbers(db: Connection, kind: Kind, names: list[str]) -> dict[str, int]:
    if not names:
        return {}
    found = db.exec_driver_sql(
        f"SELECT json_object_agg(id, n)::text FROM {kind.name} "
        "WHERE id = ANY(ARRAY(SELECT json_array_elements_text(%s::json)))",
        (orjson.dumps(names).decode(),),
    ).scalar()
    return orjson.loads(found) if found else {}
