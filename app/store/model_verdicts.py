"""The SQL behind live verdicts: the auditor's lock, and the model's entries on posts and on cleared accounts."""

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

import numpy as np
import psycopg
from sqlalchemy import Connection

from app.data.kinds import DECIDED_OK, POSTS
from app.data.rows import Array
from app.errors import KithError
from app.store.database import SCHEMA_OID, Database, translated_errors
from app.store.log import Write

AUDITOR_LOCK = 0x4B495403
_TRY_LOCK = f"pg_try_advisory_lock({AUDITOR_LOCK}, {SCHEMA_OID}::int)"
REMEMBERED_POSTS = 200_000  # more than can be flagged at once


class AuditorLock:
    """An advisory lock that one API process holds, on a connection of its own, until it closes it or dies."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._session: psycopg.Connection | None = None
        self._open = ExitStack()
        self._using, self._held, self._closed = threading.Lock(), False, False

    def acquire(self) -> bool:
        """Whether this process holds the lock. It raises if the connection was lost, and the lock with it."""
        with self._using, translated_errors():
            if self._closed:
                return False
            try:
                self._session = self._session or self._open.enter_context(self._database.session())
                [(self._held,)] = self._session.execute(f"SELECT {'true' if self._held else _TRY_LOCK}")
            except psycopg.Error:
                self._session, self._held = None, False
                self._open.close()
                raise
            return self._held

    def close(self) -> None:
        with self._using, suppress(KithError):
            self._closed = True
            self._open.close()


def any_decided(db: Connection, users: Array) -> bool:
    query = 'SELECT EXISTS (SELECT FROM decisions WHERE "user" = ANY(%b::int4[]) AND expires > now())'
    return db.exec_driver_sql(query, (users.astype(np.int32),)).scalar_one()


def record_relapses(write: Write, relapses: Mapping[int, tuple[float, str]]) -> None:
    """For each cleared user, the time from which they break a rule, and why. A clearance gets one entry at most."""
    if relapses:
        write.db.exec_driver_sql(
            'INSERT INTO audit ("user", action, verdict, by, why) '
            """SELECT "user", 'relapsed', 'pending', 'model', %s FROM decisions WHERE "user" = %s """
            f"AND verdict = {DECIDED_OK} AND at < to_timestamp(%s) AND expires > now() "
            """AND 'decided' = (SELECT action FROM audit WHERE audit."user" = decisions."user" """
            "AND action IN ('decided', 'relapsed') ORDER BY id DESC LIMIT 1)",
            [(why, user, since) for user, (since, why) in relapses.items()],
        )


def read_post_verdicts(db: Connection) -> dict[tuple[str, str], str]:
    """The model's last verdict in the audit, by kind and id of post."""
    entries = db.exec_driver_sql(
        f"SELECT kind, post, verdict FROM audit WHERE action = 'post_judged' ORDER BY id DESC LIMIT {REMEMBERED_POSTS}"
    )
    return {(kind, post): verdict for kind, post, verdict in reversed(entries.all())}


def record_post_verdicts(write: Write, verdicts: Sequence[tuple[str, str, str, str]]) -> None:
    """Each is a kind of post, an id, a verdict and why. A post that has been deleted meanwhile gets no entry."""
    for name, kind in POSTS.items():
        if own := [(verdict, why, post) for of_kind, post, verdict, why in verdicts if of_kind == name]:
            write.db.exec_driver_sql(
                'INSERT INTO audit ("user", kind, post, action, verdict, by, why) '
                f"SELECT author, '{name}', id, 'post_judged', %s, 'model', %s "
                f"FROM {kind.name} WHERE id = %s AND present",
                own,
            )
