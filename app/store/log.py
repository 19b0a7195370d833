"""The clock that numbers writes, and the log from which every process learns of them."""

import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import psycopg
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import Kind
from app.data.kinds import STORED_KINDS
from app.data.tables import Change
from app.data.tombstones import Tombstones, keyed
from app.errors import KithError
from app.store import schema
from app.store.database import Database, driver, erasure_secret
from app.store.packing import Packed, pack_sql, unpack

Statement = tuple[str, Sequence[Any]]
"""SQL and its parameters."""
CHANNEL = "kith_writes"
THIS_PROCESS = secrets.token_hex(8)
"""Sent with each notice of a write, so that a process can ignore its own."""
PILING_SECONDS = 0.02
ENTRY_ROWS = 100_000
ENTRIES_A_READ = 200


class Clock(NamedTuple):
    n: int
    pruned: int
    deleted: int
    erased: int
    keyed: int
    generation: int
    secret: str
    tombstone_secret: str
    erasure_secret_check: str
    incarnation: str = ""
    """Changes when Postgres restarts, fails over or is restored, after which its past may be another."""

    def tombstones(self, erasure_secret: str) -> Tombstones:
        """The outside secret counts once it has been applied to the stored tombstones, and is then required."""
        if not self.erasure_secret_check:
            return Tombstones(self.tombstone_secret)
        if keyed(self.tombstone_secret, erasure_secret) != self.erasure_secret_check:
            raise KithError("KITH_ERASURE_SECRET is not the one that this data was stored with. Set it to that one.")
        return Tombstones(self.tombstone_secret, erasure_secret)


_CLOCK = f"{', '.join(Clock._fields[:-1])}, pg_postmaster_start_time()::text || tableoid"


@dataclass
class Write:
    """A transaction that holds the clock, so that no other write runs beside it."""

    db: Connection
    clock: Clock
    changes: list[Change] | None = field(default_factory=list)
    """What it has logged so far; None if the caller has no use for that."""
    tombstonings: int = 0
    """How often it has deleted records with ids."""
    by: str = ""
    """Whom the audit names where a record names no moderator: the key, or the person at the dashboard."""

    @property
    def tombstones(self) -> Tombstones:
        return self.clock.tombstones(erasure_secret(self.db))

    def logged(self, kind: Kind, statement: str, parameters: Sequence[Any], *, also: Statement | None = None) -> int:
        """Run an INSERT, UPDATE or DELETE, log the rows that it affects, and count them.

        `also` is a further statement, which can read those rows from `done`.
        """
        removed = statement.startswith("DELETE")
        further, further_parameters = (f", also AS ({also[0]})", also[1]) if also else ("", ())
        # An insert is as large as its batch. Anything else may need several entries.
        parts = "done HAVING count(*) > 0" if statement.startswith("INSERT") else _IN_PARTS
        entries = (
            driver(self.db)
            .execute(
                f"WITH done AS ({statement} RETURNING {kind.name}.*){further} "
                "INSERT INTO log (n, kind, removed, count, numbers, texts) "
                f"SELECT %s, '{kind.name}', {removed}, count(*), {pack_sql(kind, with_texts=not removed)} FROM {parts} "
                f"RETURNING count{'' if self.changes is None else ', numbers, texts'}",
                (*parameters, *further_parameters, self.clock.n),
                binary=True,
            )
            .fetchall()
        )
        if entries and self.changes is not None:
            self.changes.append(unpack(kind, (Packed(*entry[1:]) for entry in entries), removed=removed))
        return sum(entry[0] for entry in entries)

    def mark(self, **values: int | str) -> None:
        """Set other columns of the clock."""
        self.db.execute(sa.update(schema.clock).values(values))
        self.clock = self.clock._replace(**values)  # type: ignore[arg-type]


_IN_PARTS = f"(SELECT *, row_number() OVER () / {ENTRY_ROWS} AS part FROM done) AS parts GROUP BY part"
_TICK = (
    f"UPDATE clock SET n = n + 1 RETURNING {_CLOCK}, pg_notify('{CHANNEL}', %s), "
    "set_config('idle_in_transaction_session_timeout', '60s', true)"  # A process that hangs loses the clock.
)


def tick(db: Connection, *, keep_changes: bool = False) -> Write:
    """Begin a write. A process that keeps its changes applies them itself, and needs no notice of them."""
    [row] = driver(db).execute(_TICK, (THIS_PROCESS if keep_changes else "",))
    return Write(db, Clock(*row[:-2]), [] if keep_changes else None)


@contextmanager
def writing(database: Database) -> Iterator[Write]:
    with database.begin() as db:
        yield tick(db)


def await_foreign_write(listener: psycopg.Connection, seconds: float) -> None:
    """For at most so long. This process's own notices are left to pile up, since waking for each slows its writes."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if {notice.payload for notice in listener.notifies(timeout=left, stop_after=1)} != {THIS_PROCESS}:
            return
        time.sleep(PILING_SECONDS)


def read_clock(db: Connection) -> Clock:
    return Clock(*db.exec_driver_sql(f"SELECT {_CLOCK} FROM clock").one())


def read_changes(db: Connection, after: int, until: int) -> Iterator[Change]:
    """What the writes numbered after `after`, up to `until`, did. Neighbouring entries of one kind come as one."""
    position = (after + 1, -1)
    while entries := db.exec_driver_sql(
        "SELECT n, step, kind, removed, numbers, texts FROM log WHERE (n, step) > (%s, %s) AND n <= %s "
        f"ORDER BY n, step LIMIT {ENTRIES_A_READ}",
        (*position, until),
    ).all():
        for (name, removed), run in groupby(entries, lambda entry: (entry.kind, entry.removed)):
            yield unpack(STORED_KINDS[name], (Packed(entry.numbers, entry.texts) for entry in run), removed=removed)
        if len(entries) < ENTRIES_A_READ:
            return
        position = entries[-1].n, entries[-1].step


def count_changes(db: Connection, after: int) -> dict[str, int]:
    """How many rows of each kind were written or deleted since a write."""
    counts = db.exec_driver_sql("SELECT kind, sum(count) FROM log WHERE n > %s GROUP BY kind", (after,))
    return {kind: count for kind, count in counts}  # noqa: C416 (a result is not a mapping)


def prune(db: Connection) -> None:
    """Delete the entries that the clock no longer promises."""
    db.execute(sa.delete(schema.log).where(schema.log.c.n <= read_clock(db).pruned))
