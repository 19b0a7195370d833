"""The dashboard's latest imports, so that one that is running or was cut off can still be seen after a reload."""

from datetime import datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.store.schema import imports

RUNNING, DONE, FAILED, CUT_OFF = "running", "done", "failed", "cut off"
HEARTBEAT_SECONDS = 5
SILENCE = timedelta(seconds=6 * HEARTBEAT_SECONDS)
"""A running import that has not been heard of for so long has lost its process."""
KEPT = timedelta(days=7)
SHOWN = 5


class Import(NamedTuple):
    kind: str
    file: str
    by: str
    outcome: str
    started: datetime
    state: str


def start_import(db: Connection, kind: str, file: str, by: str) -> int:
    db.execute(sa.delete(imports).where(imports.c.updated < sa.func.now() - KEPT))
    return db.execute(sa.insert(imports).values(kind=kind, file=file, by=by).returning(imports.c.id)).scalar_one()


def report_import(db: Connection, number: int, state: str, outcome: str = "") -> None:
    running = sa.update(imports).where(imports.c.id == number, imports.c.state == RUNNING)
    db.execute(running.values(state=state, outcome=outcome, updated=sa.func.now()))


def latest_imports(db: Connection, by: str | None) -> list[Import]:
    """Those of one key, or of all."""
    silent = (imports.c.state == RUNNING) & (imports.c.updated < sa.func.now() - SILENCE)
    query = sa.select(*imports.c[Import._fields[:-1]], sa.case((silent, CUT_OFF), else_=imports.c.state))
    if by is not None:
        query = query.where(imports.c.by == by)
    return [Import._make(row) for row in db.execute(query.order_by(imports.c.id.desc()).limit(SHOWN))]
