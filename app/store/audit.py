"""The audit feed. Only one write runs at a time, so entries commit in id order and a reader misses none."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import Kind
from app.data.kinds import APPEALS, DECIDED_VERDICTS, DECISIONS, POST_DECISIONS, POST_VERDICTS, POSTS, WAVE_DECISIONS
from app.data.rows import Array
from app.errors import Conflict
from app.store.log import Statement, Write
from app.store.schema import RECORDS, audit

CLEARED = "cleared"
"""The verdict in an entry that ends a decision or a flag."""
ERASED_MODERATOR = "an erased user"
AUDITED_KINDS = (DECISIONS, POST_DECISIONS, APPEALS)
BY_MODEL = audit.c.action.in_(("judged", "post_judged", "relapsed"))
_SIGNED_KINDS = (DECISIONS, POST_DECISIONS, WAVE_DECISIONS)
_USERS = RECORDS["users"]
ENTRIES = sa.select(
    audit.c.id, _USERS.c.id.label("user"), *audit.c["action", "verdict", "by", "why", "at", "expires", "kind", "post"]
).outerjoin(_USERS, _USERS.c.n == audit.c.user)
_ADD = 'INSERT INTO audit ("user", action, verdict, by, why) '
_ADD_DECISION = 'INSERT INTO audit ("user", action, verdict, by, why, expires) '
_ADD_FOR_POST = 'INSERT INTO audit ("user", kind, post, action, verdict, by, why) '
_ON_ACCOUNT = "action IN ('decided', 'withdrawn', 'lapsed', 'judged') AND NOT merged"
_MODERATOR_OR_KEY = "coalesce(nullif(moderator, ''), %s)"
_WITHDRAWN_NOTE = "'The decision was deleted.' || coalesce(' Its note: ' || nullif(note, ''), '')"
_AUTHORS = " ".join(
    f"WHEN {index} THEN (SELECT author FROM {kind.name} WHERE id = terms.id)"
    for index, kind in enumerate(POSTS.values())
)
_POST = f"CASE kind {_AUTHORS} END, (ARRAY{list(POSTS)})[kind + 1], terms.id"
_DONE_POSTS = "done JOIN terms ON terms.n = post"
_ON_WRITE = {
    DECISIONS: f"{_ADD_DECISION} SELECT \"user\", 'decided', (ARRAY{list(DECIDED_VERDICTS)})[verdict + 1], "
    f"{_MODERATOR_OR_KEY}, note, nullif(expires, 'infinity') FROM done",
    POST_DECISIONS: f"{_ADD_FOR_POST} SELECT {_POST}, 'post_decided', (ARRAY{list(POST_VERDICTS)})[verdict + 1], "
    f"{_MODERATOR_OR_KEY}, note FROM {_DONE_POSTS}",
    APPEALS: f"{_ADD} SELECT \"user\", 'appealed', 'pending', %s, text FROM done",
}
_ON_DELETE = {
    DECISIONS: f"{_ADD} SELECT \"user\", 'withdrawn', '{CLEARED}', %s, {_WITHDRAWN_NOTE} FROM done",
    POST_DECISIONS: f"{_ADD_FOR_POST} SELECT {_POST}, 'post_withdrawn', '{CLEARED}', %s, {_WITHDRAWN_NOTE} "
    f"FROM {_DONE_POSTS}",
}
_LAPSED = (
    "FROM decisions WHERE expires <= now() AND 'decided' = "
    f'(SELECT action FROM audit WHERE audit."user" = decisions."user" AND {_ON_ACCOUNT} ORDER BY id DESC LIMIT 1)'
)
_LATEST_VERDICTS = (
    f'SELECT DISTINCT ON ("user") "user", action, verdict, at FROM audit WHERE {_ON_ACCOUNT} ORDER BY "user", id DESC'
)


def entries_on_write(write: Write, kind: Kind) -> Statement | None:
    """What adds an entry for each record in `done`, if records of this kind are audited."""
    return (_ON_WRITE[kind], [write.by]) if kind in _ON_WRITE else None


def entries_on_delete(write: Write, kind: Kind) -> Statement | None:
    return (_ON_DELETE[kind], [write.by]) if kind in _ON_DELETE else None


def require_undecided(write: Write, users: Sequence[str], after: int) -> None:
    """Refuse if a decision on one of these accounts was made or withdrawn since the entry with this id."""
    latest = write.db.exec_driver_sql(
        'SELECT users.id, audit.id, by FROM audit JOIN users ON users.n = "user" '
        "WHERE users.id = ANY(%s) AND audit.id > %s AND action IN ('decided', 'withdrawn') "
        "ORDER BY audit.id DESC LIMIT 1",
        (list(users), after),
    ).first()
    if latest:
        user, entry, by = latest
        raise Conflict(f"{user!r} has been decided meanwhile, by {by or 'a moderator'} (audit entry {entry}).")


def read_accused(db: Connection) -> list[int]:
    """The users whom the model last called `spam`. Unlike a generation, this outlives an upgrade and a restore."""
    latest = f"SELECT \"user\" FROM ({_LATEST_VERDICTS}) AS latest WHERE action = 'judged' AND verdict = 'spam'"
    return list(db.exec_driver_sql(latest).scalars())


def has_lifted_ban(db: Connection, since: float) -> bool:
    """Whether one of the latest entries, made after this time, ended a `spam` verdict by a decision or its end."""
    return db.exec_driver_sql(
        "SELECT EXISTS (SELECT FROM (SELECT * FROM audit ORDER BY id DESC LIMIT 1000) AS entry "
        "WHERE at > to_timestamp(%s) AND action IN ('decided', 'withdrawn', 'lapsed') AND verdict <> 'spam' AND "
        f"""'spam' = (SELECT verdict FROM audit WHERE "user" = entry."user" AND id < entry.id AND {_ON_ACCOUNT} """
        "ORDER BY id DESC LIMIT 1))",
        (since,),
    ).scalar_one()


def has_unrecorded_lapses(db: Connection) -> bool:
    return db.exec_driver_sql(f"SELECT EXISTS (SELECT {_LAPSED})").scalar_one()


def record_lapses(write: Write) -> None:
    write.db.exec_driver_sql(f"{_ADD} SELECT \"user\", 'lapsed', '{CLEARED}', '', 'The decision expired.' {_LAPSED}")


def read_verdicts(db: Connection) -> dict[int, str]:
    """The accounts whose last entry is the model's `spam` or `suspect`, with that verdict."""
    latest = db.exec_driver_sql(_LATEST_VERDICTS)
    return {user: verdict for user, action, verdict, _ in latest if action == "judged" and verdict != CLEARED}


def record_verdicts(
    write: Write, flagged: Mapping[int, tuple[str, str]], *, among: Sequence[int] | None = None, as_of: float = math.inf
) -> None:
    """Add each change in what the model says of the undecided. `flagged` holds its `spam` and `suspect`, with why.

    With `among`, only for those users. An account with an entry later than `as_of`, the evidence's time, is left alone.
    """
    if among is None:
        latest = write.db.exec_driver_sql(_LATEST_VERDICTS).all()
    else:
        query = _LATEST_VERDICTS.replace("WHERE", 'WHERE "user" = ANY(%b::int4[]) AND')
        latest = write.db.exec_driver_sql(query, (np.array(among, np.int32),)).all()
    told = {user: verdict for user, _, verdict, _ in latest if verdict != CLEARED}
    newer = {user for user, _, _, at in latest if at.timestamp() > as_of}
    current = dict.fromkeys(told, (CLEARED, "The evidence no longer supports the verdict.")) | dict(flagged)
    changed = [user for user, (verdict, _) in current.items() if verdict != told.get(user) and user not in newer]
    open_cases = write.db.exec_driver_sql(
        "SELECT n FROM users WHERE n = ANY(%b::int4[]) AND present "
        'AND NOT EXISTS (SELECT FROM decisions WHERE "user" = n AND expires > now()) ORDER BY n',
        (np.array(changed, np.int32),),
    ).scalars()
    if entries := [(user, *current[user]) for user in open_cases]:
        write.db.exec_driver_sql(f"{_ADD} VALUES (%s, 'judged', %s, 'model', %s)", entries)


def forget(write: Write, users: Array) -> None:
    write.db.exec_driver_sql('DELETE FROM audit WHERE "user" = ANY(%b::int4[])', (users,))


def read_moderators(db: Connection) -> list[str]:
    """Every name under which a decision or an entry was made."""
    signed = " UNION ".join(f"SELECT moderator FROM {kind.name}" for kind in _SIGNED_KINDS)
    return list(db.exec_driver_sql(f"SELECT by FROM audit UNION {signed}").scalars())


def forget_moderators(write: Write, names: list[str]) -> None:
    """Take these ids out of the decisions and entries that they made."""
    signed = sa.update(audit).where(audit.c.by == sa.any_(sa.literal(names, sa.ARRAY(sa.Text))), ~BY_MODEL)
    count = write.db.execute(signed.values(by=ERASED_MODERATOR)).rowcount
    for kind in _SIGNED_KINDS:
        statement = f"UPDATE {kind.name} SET moderator = %s WHERE moderator = ANY(%s)"
        count += write.logged(kind, statement, (ERASED_MODERATOR, names))
    if count:  # The log and the generations hold the name until a refresh, even that of a withdrawn decision.
        write.mark(erased=write.clock.n)


def read_audit(db: Connection, after: int, count: int, user: str | None = None) -> list[dict[str, Any]]:
    query = ENTRIES.where(audit.c.id > sa.literal(after, sa.BigInteger))
    if user is not None:
        query = query.where(_USERS.c.id == user)
    return [dict(entry) for entry in db.execute(query.order_by(audit.c.id).limit(count)).mappings()]
