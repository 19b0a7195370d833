"""The worker's queue. Each request is a row, and one run answers all that were waiting when it began."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.store.database import SCHEMA_OID
from app.store.schema import jobs

CHANNEL = "kith_jobs"
WORKER_LOCK = 0x4B495402
REFRESH, FULL_REFRESH, EVALUATION = "refresh", "full refresh", "evaluation"
REFRESHES = (REFRESH, FULL_REFRESH)
WAITING, RUNNING, DONE, FAILED = "waiting", "running", "done", "failed"


class Job(NamedTuple):
    id: int
    kind: str
    state: str
    stage: str
    progress: float
    outcome: dict[str, Any]
    updated: datetime


def request(db: Connection, kind: str) -> int:
    db.exec_driver_sql(f"NOTIFY {CHANNEL}")
    return db.execute(sa.insert(jobs).values(kind=kind).returning(jobs.c.id)).scalar_one()


def find(db: Connection, number: int) -> Job | None:
    row = db.execute(sa.select(jobs).where(jobs.c.id == sa.literal(number, sa.BigInteger))).first()
    return Job(*row) if row else None


def latest(db: Connection, kinds: Collection[str], states: Collection[str]) -> Job | None:
    query = sa.select(jobs).where(jobs.c.kind.in_(kinds), jobs.c.state.in_(states))
    row = db.execute(query.order_by(jobs.c.id.desc()).limit(1)).first()
    return Job(*row) if row else None


def claim(db: Connection, kinds: Collection[str]) -> set[str]:
    """Mark the waiting requests of these kinds as running, and return the kinds found."""
    waiting = sa.update(jobs).where(jobs.c.kind.in_(kinds), jobs.c.state == WAITING)
    return set(db.scalars(waiting.values(state=RUNNING, updated=sa.func.now()).returning(jobs.c.kind)))


def report(db: Connection, **values: Any) -> bool:
    """Set the stage, progress, state or outcome of whatever is running, and say whether anything is."""
    running = sa.update(jobs).where(jobs.c.state == RUNNING)
    return db.execute(running.values(**values, updated=sa.func.now())).rowcount > 0


def forget_old(db: Connection) -> None:
    """Keep a day's jobs, and the last of each kind and state."""
    last = sa.select(sa.func.max(jobs.c.id)).group_by(jobs.c.kind, jobs.c.state)
    old = jobs.c.updated < sa.func.now() - sa.text("interval '1 day'")
    db.execute(sa.delete(jobs).where(old, jobs.c.id.not_in(last)))


def become_worker(db: Connection) -> bool:
    """Take the lock that only one worker holds. It lasts as long as this connection."""
    return db.exec_driver_sql(f"SELECT pg_try_advisory_lock({WORKER_LOCK}, {SCHEMA_OID}::int)").scalar_one()


def worker_is_running(db: Connection) -> bool:
    return db.exec_driver_sql(
        f"SELECT EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND classid = {WORKER_LOCK} AND granted "
        f"AND objid = {SCHEMA_OID} AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))"
    ).scalar_one()


def record_failure(db: Connection, cause: str, *, retrain: bool) -> None:
    """Note a failure outside any job. With `retrain`, ask for a full refresh, unless the last one was full."""
    last = latest(db, REFRESHES, [DONE, WAITING, RUNNING])
    db.execute(sa.insert(jobs).values(kind=REFRESH, state=FAILED, outcome={"cause": cause}))
    if retrain and (last is None or last.kind != FULL_REFRESH):
        request(db, FULL_REFRESH)


def count_failures(db: Connection) -> int:
    """How many refreshes have failed since the last that did not. The requests that one answers end together."""
    last = latest(db, REFRESHES, [DONE])
    failed = jobs.c.kind.in_(REFRESHES), jobs.c.state == FAILED, jobs.c.id > (last.id if last else 0)
    return db.execute(sa.select(sa.func.count(jobs.c.updated.distinct())).where(*failed)).scalar_one()


def count_waiting(db: Connection) -> int:
    return db.execute(sa.select(sa.func.count()).where(jobs.c.state == WAITING)).scalar_one()
