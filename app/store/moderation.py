"""Searching the audit, and changing a decision only if nobody else has since its author looked."""

from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import NEVER, Kind
from app.data.kinds import DECISIONS, POST_DECISIONS, POST_KINDS
from app.errors import Conflict, InvalidInput, NotFound
from app.store.audit import BY_MODEL, ENTRIES
from app.store.batch import Batch, batches_of
from app.store.deletes import delete_keys
from app.store.log import Write
from app.store.numbering import Numbering
from app.store.schema import RECORDS, audit
from app.store.writes import WRITTEN, save

Entry = dict[str, Any]
ON_ACCOUNTS, ON_POSTS = ("decided", "withdrawn"), ("post_decided", "post_withdrawn")
"""The actions of moderators."""
RESTORED, UNDONE = "Restored by an undo. ", "Undone. "
_USERS = RECORDS["users"]


class Subject(NamedTuple):
    """What a decision is about: an account, or a post of some `kind`."""

    id: str
    kind: str | None = None

    @property
    def records(self) -> Kind:
        return POST_DECISIONS if self.kind else DECISIONS

    @property
    def key(self) -> dict[str, str]:
        return {"kind": self.kind, "post": self.id} if self.kind else {"user": self.id}

    @property
    def decisions(self) -> sa.Select[Any]:
        """The entries in which a moderator decided on it or withdrew a decision, newest first."""
        if self.kind:
            about = [audit.c.kind == self.kind, audit.c.post == self.id, audit.c.action.in_(ON_POSTS)]
        else:
            about = [_USERS.c.id == self.id, ~audit.c.merged, audit.c.action.in_(ON_ACCOUNTS)]
        return ENTRIES.where(*about).order_by(audit.c.id.desc())


def subject_of(entry: Entry) -> Subject:
    return Subject(entry["post"], entry["kind"]) if entry["post"] else Subject(entry["user"])


def search_audit(
    db: Connection,
    count: int,
    before: int | None = None,
    text: str | None = None,
    user: str | None = None,
    judged: bool = True,
) -> list[Entry]:
    """Newest first. `text` may be part of the account, the post, the moderator or the note."""
    query = ENTRIES.order_by(audit.c.id.desc()).limit(count)
    if before is not None:
        query = query.where(audit.c.id < sa.literal(before, sa.BigInteger))
    if text:
        searched = (_USERS.c.id.collate("default"), audit.c.post, audit.c.by, audit.c.why)
        query = query.where(sa.or_(*(column.icontains(text, autoescape=True) for column in searched)))
    if user is not None:
        query = query.where(_USERS.c.id == user)
    if not judged:
        query = query.where(~BY_MODEL)
    return [dict(entry) for entry in db.execute(query).mappings()]


def read_history(db: Connection, subject: Subject, count: int) -> tuple[int, list[Entry]]:
    """The audit's last id, to pass as `after`, and the subject's latest entries. An account's include its posts'."""
    seen = db.scalar(sa.select(sa.func.max(audit.c.id))) or 0
    if not subject.kind:
        return seen, search_audit(db, count, user=subject.id)
    return seen, [dict(entry) for entry in db.execute(subject.decisions.limit(count)).mappings()]


def find_entry(db: Connection, number: int) -> Entry | None:
    return _first(db, ENTRIES.where(audit.c.id == sa.literal(number, sa.BigInteger)))


def decide(write: Write, subject: Subject, verdict: str, note: str, after: int) -> int:
    """Decide with no expiry, in the writer's name. Like `withdraw` and `undo`, it returns the id of its audit entry."""
    _require_unchanged(write, subject, after)
    _save(write, subject, verdict=verdict, moderator=write.by, note=note, at=datetime.now(UTC).timestamp())
    return _latest(write, subject)["id"]


def withdraw(write: Write, subject: Subject, note: str, after: int) -> int:
    """Hand the subject back to the model."""
    _require_unchanged(write, subject, after)
    return _delete(write, subject, f"{note} — " if note else "")


def undo(write: Write, number: int) -> int:
    """Put back the decision that stood before an entry, with its moderator, note, time and expiry; or else none.

    The audit gets an ordinary decision or withdrawal, so an app that follows it needs to know nothing of undoing.
    """
    entry = find_entry(write.db, number)
    if entry is None:
        raise NotFound(f"The audit has no entry {number}.")
    if entry["action"] not in ON_ACCOUNTS + ON_POSTS:
        raise InvalidInput(f"Entry {number} is `{entry['action']}`. Only a decision or a withdrawal can be undone.")
    subject = subject_of(entry)
    _require_unchanged(write, subject, number)
    if not _first(write.db, subject.decisions.where(audit.c.id == number)):
        raise Conflict(f"Entry {number} is about an id that has since been merged into {subject.id}.")
    earlier = _first(write.db, subject.decisions.where(audit.c.id < sa.literal(number, sa.BigInteger)))
    if earlier is None or not _stands(earlier):
        return _delete(write, subject, UNDONE)
    _delete_unaudited(write, subject)  # Or the earlier decision would lose to it, being older.
    note = earlier["why"].removeprefix(RESTORED)
    fields = {"verdict": earlier["verdict"], "moderator": earlier["by"], "note": note, "at": earlier["at"].timestamp()}
    if not subject.kind:
        fields["expires"] = earlier["expires"].timestamp() if earlier["expires"] else NEVER
    _save(write, subject, **fields)
    return _amend_latest(write, subject, RESTORED)


def _require_unchanged(write: Write, subject: Subject, after: int) -> None:
    if later := _first(write.db, subject.decisions.where(audit.c.id > sa.literal(after, sa.BigInteger))):
        action = f"decided `{later['verdict']}`" if later["action"].endswith("decided") else "withdrew the decision"
        raise Conflict(f"Meanwhile, {later['by'] or 'a moderator'} {action} on {subject.id}.")


def _stands(entry: Entry) -> bool:
    return entry["action"].endswith("decided") and not (entry["expires"] and entry["expires"] <= datetime.now(UTC))


def _save(write: Write, subject: Subject, **fields: Any) -> None:
    (batch,) = batches_of(subject.records, [subject.key | fields])
    if save(write, Numbering(), batch)[0] != WRITTEN:
        raise Conflict(f"Meanwhile, {subject.id} was deleted or decided.")


def _delete(write: Write, subject: Subject, prefix: str) -> int:
    if not delete_keys(write, Batch(subject.records, {name: [value] for name, value in subject.key.items()})):
        raise Conflict(f"There is no decision on {subject.id}.")
    return _amend_latest(write, subject, prefix)


def _delete_unaudited(write: Write, subject: Subject) -> None:
    if subject.kind:
        statement = "DELETE FROM post_decisions WHERE kind = %s AND post = (SELECT n FROM terms WHERE id = %s)"
        write.logged(POST_DECISIONS, statement, [POST_KINDS.index(subject.kind), subject.id])
    else:
        write.logged(
            DECISIONS, 'DELETE FROM decisions WHERE "user" = (SELECT n FROM users WHERE id = %s)', [subject.id]
        )


def _amend_latest(write: Write, subject: Subject, prefix: str) -> int:
    """Give the entry that this write has just added the writer's name, and a prefix to its note."""
    number = _latest(write, subject)["id"]
    write.db.execute(sa.update(audit).where(audit.c.id == number).values(by=write.by, why=prefix + audit.c.why))
    return number


def _latest(write: Write, subject: Subject) -> Entry:
    return dict(write.db.execute(subject.decisions.limit(1)).mappings().one())


def _first(db: Connection, query: sa.Select[Any]) -> Entry | None:
    row = db.execute(query.limit(1)).mappings().first()
    return dict(row) if row else None
