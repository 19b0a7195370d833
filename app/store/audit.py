"""The audit feed. Entries are added under the clock, so a reader who follows their ids misses none."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.kinds import DECIDED_VERDICTS
from app.data.rows import Array
from app.store.log import Write
from app.store.schema import RECORDS, audit

CLEARED = "cleared"
"""The verdict in an entry that ends a decision or a flag."""
_ADD = 'INSERT INTO audit ("user", action, verdict, by, why) '
_VERDICT = f"(ARRAY{list(DECIDED_VERDICTS)})[verdict + 1]"
RECORD_DECISIONS = f"{_ADD} SELECT \"user\", 'decided', {_VERDICT}, moderator, note FROM done"
RECORD_WITHDRAWALS = f"{_ADD} SELECT \"user\", 'withdrawn', '{CLEARED}', '', 'The decision was deleted.' FROM done"
_LAPSED = (
    "FROM decisions WHERE expires <= now() AND 'decided' = "
    '(SELECT action FROM audit WHERE audit."user" = decisions."user" ORDER BY id DESC LIMIT 1)'
)


def has_unrecorded_lapses(db: Connection) -> bool:
    return db.exec_driver_sql(f"SELECT EXISTS (SELECT {_LAPSED})").scalar_one()


def record_lapses(write: Write) -> None:
    write.db.exec_driver_sql(f"{_ADD} SELECT \"user\", 'lapsed', '{CLEARED}', '', 'The decision expired.' {_LAPSED}")


def record_verdicts(write: Write, flagged: Mapping[int, tuple[str, str]]) -> None:
    """Add each change in what the model says of the undecided. `flagged` holds its `spam` and `suspect`, with why."""
    latest = write.db.exec_driver_sql('SELECT DISTINCT ON ("user") "user", verdict FROM audit ORDER BY "user", id DESC')
    told = {user: verdict for user, verdict in latest if verdict != CLEARED}
    current = dict.fromkeys(told, (CLEARED, "The evidence no longer supports the verdict.")) | dict(flagged)
    changed = [user for user, (verdict, _) in current.items() if verdict != told.get(user)]
    open_cases = write.db.exec_driver_sql(
        "SELECT n FROM users WHERE n = ANY(%b::int4[]) AND present "
        'AND NOT EXISTS (SELECT FROM decisions WHERE "user" = n AND expires > now()) ORDER BY n',
        (np.array(changed, np.int32),),
    ).scalars()
    if entries := [(user, *current[user]) for user in open_cases]:
        write.db.exec_driver_sql(f"{_ADD} VALUES (%s, 'judged', %s, 'model', %s)", entries)


def forget(write: Write, users: Array) -> None:
    write.db.exec_driver_sql('DELETE FROM audit WHERE "user" = ANY(%b::int4[])', (users,))


def read_audit(db: Connection, after: int, count: int, user: str | None = None) -> list[dict[str, Any]]:
    users = RECORDS["users"]
    query = sa.select(audit.c.id, users.c.id.label("user"), *audit.c["action", "verdict", "by", "why", "at"])
    query = query.join(users, users.c.n == audit.c.user).where(audit.c.id > sa.literal(after, sa.BigInteger))
    if user is not None:
        query = query.where(users.c.id == user)
    return [dict(entry) for entry in db.execute(query.order_by(audit.c.id).limit(count)).mappings()]
