"""The permanent numbers behind ids. Numbers are dense, and an id keeps its number through a deletion."""

from collections import defaultdict
from collections.abc import Iterable

import orjson
from sqlalchemy import Connection

from app.data.fields import Kind
from app.data.texts import tombstone
from app.store.log import Write


class Numbering:
    """Looks ids up, and remembers them until a record is deleted. Drop it after a transaction that failed."""

    def __init__(self, capacity: int = 2_000_000) -> None:
        self._capacity = capacity
        self._known: dict[str, dict[str, int]] = defaultdict(dict)
        self._stamp: tuple[str, int, int] | None = None
        self._last_write = 0

    def refresh(self, write: Write) -> None:
        clock = write.clock
        stamp, full = (
            (clock.incarnation, clock.deleted, write.burials),
            sum(map(len, self._known.values())) > self._capacity,
        )
        if stamp != self._stamp or clock.n < self._last_write or full:
            self._known.clear()
        self._stamp, self._last_write = stamp, clock.n

    def known(self, kind: Kind) -> dict[str, int]:
        return self._known[kind.name]

    def look_up(self, write: Write, kind: Kind, names: Iterable[str | None]) -> dict[str, int]:
        """Add what is stored of these ids to `known`, and return the numbers of those that were deleted."""
        known = self.known(kind)
        missing = [name for name in dict.fromkeys(names) if name not in known and name is not None]
        known.update(find_numbers(write.db, kind, missing))
        if not write.clock.deleted:
            return {}
        graves = {tombstone(name): name for name in missing if name not in known}
        return {graves[grave]: number for grave, number in find_numbers(write.db, kind, list(graves)).items()}

    def assign(self, write: Write, kind: Kind, names: Iterable[str | None]) -> dict[str, int]:
        """Give the next numbers to those of these ids that `look_up` did not find. The caller stores them."""
        known = self.known(kind)
        new = [name for name in dict.fromkeys(names) if name not in known and name is not None]
        if not new:
            return {}
        first = write.db.exec_driver_sql(f"SELECT coalesce(max(n), -1) + 1 FROM {kind.name}").scalar_one()
        assigned = dict(zip(new, range(first, first + len(new)), strict=True))
        known.update(assigned)
        return assigned


def find_numbers(db: Connection, kind: Kind, names: list[str]) -> dict[str, int]:
    if not names:
        return {}
    found = db.exec_driver_sql(
        f"SELECT json_object_agg(id, n)::text FROM {kind.name} "
        "WHERE id = ANY(ARRAY(SELECT json_array_elements_text(%s::json)))",
        (orjson.dumps(names).decode(),),
    ).scalar()
    return orjson.loads(found) if found else {}
