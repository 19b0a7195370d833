"""Reclaiming the rows of deleted records. Only their tombstones stay, in a table that no model is sized by."""

import numpy as np
from sqlalchemy import Connection

from app.data.kinds import ANSWERS, COMMENTS, COMMUNITIES, ITEMS
from app.data.renumbering import Reclaimed, Renumbering
from app.store.database import driver
from app.store.log import Write

RECLAIMED_KINDS = (ITEMS, COMMUNITIES, COMMENTS, ANSWERS)
"""A deleted question keeps its id, and the audit and merges hold users' numbers."""
FEWEST_DELETED, DELETED_SHARE = 1_000, 0.2
"""Reclaiming makes the next refresh a full one, so it waits until it gains this much."""


def kinds_to_reclaim(db: Connection) -> list[str]:
    counting = "SELECT count(*) FILTER (WHERE NOT present), count(*) FROM {}"
    counts = {kind.name: db.exec_driver_sql(counting.format(kind.name)).one() for kind in RECLAIMED_KINDS}
    return [name for name, (deleted, rows) in counts.items() if deleted >= max(FEWEST_DELETED, DELETED_SHARE * rows)]


def reclaim(write: Write, kinds: list[str]) -> None:
    """The highest number stays taken, so that none is given out twice. No generation is reused after this."""
    for name in kinds:
        write.db.exec_driver_sql(
            f"WITH gone AS (DELETE FROM {name} WHERE NOT present AND n < (SELECT max(n) FROM {name}) RETURNING id) "
            f"INSERT INTO tombstones SELECT '{name}', id FROM gone ON CONFLICT DO NOTHING"
        )
    write.mark(deleted=write.clock.n, erased=write.clock.n)


def find_reclaimed(db: Connection, kind: str, tombstones: list[str]) -> list[str]:
    query = "SELECT id FROM tombstones WHERE kind = %s AND id = ANY(%s)"
    return list(db.exec_driver_sql(query, (kind, tombstones)).scalars()) if tombstones else []


def read_reclaimed(db: Connection) -> Reclaimed:
    def column(query: str, dtype: str) -> np.ndarray:
        [(packed,)] = driver(db).execute(query, binary=True)
        return np.sort(np.frombuffer(packed or b"", f">{dtype}").astype(dtype))

    renumberings = {}
    for kind in RECLAIMED_KINDS:
        if db.exec_driver_sql(f"SELECT count(*) <= max(n) FROM {kind.name}").scalar():
            renumberings[kind.name] = Renumbering(column(f"SELECT string_agg(int4send(n), '') FROM {kind.name}", "i4"))
    prefixes = "SELECT string_agg(decode(substr(id, 2, 16), 'hex'), '') FROM tombstones WHERE kind = 'items'"
    return Reclaimed(renumberings, column(prefixes, "u8"))
