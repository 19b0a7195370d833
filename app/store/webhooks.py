"""Webhooks. The audit table is their outbox, and each one keeps the id of the last entry that its receiver took.

A sender takes a lease by moving `next_attempt` ahead. Its later updates hold only while `next_attempt` is still the
value that it set, so one process at a time sends to a receiver, and another takes over if that one dies.
"""

import base64
import secrets
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app import limits
from app.errors import InvalidInput, NotFound
from app.store.log import Write
from app.store.schema import audit, webhooks

LEASE = timedelta(seconds=30)
"""Longer than any one attempt."""


class Lease(NamedTuple):
    """One process's right to send to one receiver, until `next_attempt`."""

    id: str
    url: str
    secret: str
    delivered: int
    failures: int
    next_attempt: datetime


_LEASED = webhooks.c[Lease._fields]
_UNDELIVERED = audit.c.id > webhooks.c.delivered


def add_webhook(write: Write, url: str, after: int | None) -> dict[str, Any]:
    """It gets the entries after the audit id `after`, or else those from now on."""
    if write.db.execute(sa.select(sa.func.count()).select_from(webhooks)).scalar_one() >= limits.WEBHOOKS:
        raise InvalidInput(f"There are {limits.WEBHOOKS} webhooks already. Delete one first.")
    latest = write.db.scalar(sa.select(sa.func.max(audit.c.id))) or 0
    if after is not None and after > latest:
        raise InvalidInput(f"after: the audit's last entry is {latest}.")
    secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
    made = {"id": f"wh_{secrets.token_hex(8)}", "url": url, "secret": secret}
    write.db.execute(sa.insert(webhooks).values(**made, delivered=latest if after is None else after))
    return made


def delete_webhook(db: Connection, webhook: str) -> None:
    _change(db, sa.delete(webhooks), webhook)


def set_paused(db: Connection, webhook: str, paused: bool) -> None:
    """Either way the current lease ends, and a webhook that is resumed is due at once."""
    _change(db, sa.update(webhooks).values(paused=paused, next_attempt=sa.func.now()), webhook)


def list_webhooks(db: Connection) -> list[dict[str, Any]]:
    """Without their secrets, and with how many entries wait and since when."""
    waiting = sa.select(sa.func.count()).where(_UNDELIVERED).scalar_subquery()
    oldest = sa.select(audit.c.at).where(_UNDELIVERED).order_by(audit.c.id).limit(1).scalar_subquery()
    columns = (column for column in webhooks.c if column.name != "secret")
    query = sa.select(*columns, waiting.label("waiting"), oldest.label("waiting_since"))
    return [dict(row) for row in db.execute(query.order_by(webhooks.c.created)).mappings()]


def lease_due(db: Connection) -> list[Lease]:
    """Take every webhook that has something to send, and is neither paused, leased nor waiting for a retry."""
    due = sa.select(webhooks.c.id).where(~webhooks.c.paused, webhooks.c.next_attempt <= sa.func.now())
    due = due.where(sa.exists().where(_UNDELIVERED)).with_for_update(skip_locked=True).correlate(None)
    taken = sa.update(webhooks).where(webhooks.c.id.in_(due)).values(next_attempt=sa.func.now() + LEASE)
    return [Lease(*row) for row in db.execute(taken.returning(*_LEASED))]


def record_delivery(db: Connection, lease: Lease, entry: int) -> Lease | None:
    """Returns the renewed lease, or None if the webhook was paused, deleted or taken over meanwhile."""
    return _update(db, lease, LEASE, delivered=entry, failures=0, last_error="")


def record_failure(db: Connection, lease: Lease, cause: str, delay: timedelta, pause: bool) -> None:
    _update(db, lease, delay, failures=lease.failures + 1, last_error=cause, paused=pause)


def release(db: Connection, lease: Lease) -> None:
    _update(db, lease, timedelta())


def _update(db: Connection, lease: Lease, delay: timedelta, **values: Any) -> Lease | None:
    held = sa.update(webhooks).where(webhooks.c.id == lease.id, webhooks.c.next_attempt == lease.next_attempt)
    row = db.execute(held.values(**values, next_attempt=sa.func.now() + delay).returning(*_LEASED)).first()
    return Lease(*row) if row else None


def _change(db: Connection, statement: sa.Update | sa.Delete, webhook: str) -> None:
    if not db.execute(statement.where(webhooks.c.id == webhook)).rowcount:
        raise NotFound("There is no webhook with this id.")
