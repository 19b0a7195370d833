"""Deleting records, and erasing users."""

from typing import Any

import numpy as np

from app.data.fields import NOBODY, Kind
from app.data.kinds import ID, KINDS, POST_DECISIONS, POST_REPORTS, POSTS, QUESTIONS, STORED_KINDS, TERMS, USERS
from app.data.rows import Array
from app.errors import InvalidInput
from app.store import audit
from app.store.batch import Batch, as_parameter, given_sql
from app.store.log import Write
from app.store.numbering import find_numbers
from app.store.redirects import redirect_keys
from app.store.writes import NUMBER

OLDER = "at > '-infinity' AND at < to_timestamp(%s)"


def delete_keys(write: Write, keys: Batch) -> int:
    """Delete the records with these keys. Keys without `at` stand for every time."""
    kind, columns = keys.kind, dict(redirect_keys(write, keys).canonical().columns)
    if kind is USERS:
        _forget_ids(write, list(columns["id"]))
    fields = [kind[name] for name in columns]
    for field in fields:
        if field.refers:
            numbers = find_numbers(write.db, STORED_KINDS[field.refers], list(columns[field.name]))
            columns[field.name] = [numbers.get(name, NOBODY) for name in columns[field.name]]
    names = ", ".join(f'"{field.name}"' for field in fields)
    parameters = [as_parameter(field, columns[field.name]) for field in fields]
    return delete_where(write, kind, f"({names}) IN (SELECT {names} FROM {given_sql(fields)})", parameters)


def delete_before(write: Write, kind: Kind, seconds: float) -> int:
    """Delete the records that are known to be older than this."""
    if not kind.dated:
        raise InvalidInput(f"before: {kind.name} have no time. Send their ids instead.")
    return delete_where(write, kind, OLDER, [seconds])


def tombstone(write: Write, kind: Kind, ids: dict[int, str]) -> None:
    """Empty these numbered records, and replace their ids. A question keeps its id, by which answers name it."""
    fields = [NUMBER, ID]
    names = list(ids.values()) if kind is QUESTIONS else list(map(write.tombstones.of, ids.values()))
    emptied = ", ".join(f'"{field.name}" = {"DEFAULT" if not field.choices else 0}' for field in kind.fields[1:])
    write.logged(
        kind,
        f"UPDATE {kind.name} SET id = given.id, present = false, {emptied} FROM {given_sql(fields)} "
        f"WHERE {kind.name}.n = given.n",
        [as_parameter(NUMBER, list(ids)), as_parameter(ID, names)],
    )
    write.mark(deleted=write.clock.n)
    write.tombstonings += 1


def delete_where(write: Write, kind: Kind, condition: str, parameters: list[Any]) -> int:
    if not kind.numbered:
        statement = f"DELETE FROM {kind.name} WHERE {condition}"
        return write.logged(kind, statement, parameters, also=audit.entries_on_delete(write, kind))
    found = write.db.exec_driver_sql(f"SELECT n, id FROM {kind.name} WHERE present AND {condition}", tuple(parameters))
    if ids := {row.n: row.id for row in found}:
        tombstone(write, kind, ids)
        _delete_dependents(write, kind, ids)
    return len(ids)


def _delete_dependents(write: Write, kind: Kind, ids: dict[int, str]) -> None:
    """Delete every record that names these. The answers to a question stay."""
    numbers = np.array(list(ids), np.int32)
    for other in KINDS.values():
        for field in other.references:
            if field.refers == kind.name and kind is not QUESTIONS:
                delete_where(write, other, f'"{field.name}" = ANY(%b::int4[])', [numbers])
    if kind in POSTS.values() and (terms := find_numbers(write.db, TERMS, list(ids.values()))):
        post = [list(POSTS.values()).index(kind), np.array(list(terms.values()), np.int32)]
        for other in (POST_REPORTS, POST_DECISIONS):
            write.logged(other, f"DELETE FROM {other.name} WHERE kind = %s AND post = ANY(%b::int4[])", post)
    if kind is USERS:
        _erase(write, numbers)


def _erase(write: Write, users: Array) -> None:
    """What is left to do once these users' records are gone. The ids that were merged into theirs go too."""
    merged = write.db.exec_driver_sql(
        "DELETE FROM merges WHERE target = ANY(%(users)b::int4[]) OR source = ANY(%(users)b::int4[]) RETURNING source",
        {"users": users},
    )
    if sources := merged.scalars().all():
        _erase_merged(write, np.array(sources, np.int32))
    audit.forget(write, users)
    _forget_unused_terms(write)
    write.mark(erased=write.clock.n)


def _erase_merged(write: Write, users: Array) -> None:
    """A merged id is stored as a tombstone, so a moderator of that name is found by hashing each moderator's name."""
    ids = set(write.db.exec_driver_sql("SELECT id FROM users WHERE n = ANY(%b::int4[])", (users,)).scalars())
    tombstone_of = write.tombstones.of
    if names := [name for name in audit.read_moderators(write.db) if name in ids or tombstone_of(name) in ids]:
        audit.forget_moderators(write, names)
    delete_where(write, USERS, "n = ANY(%b::int4[])", [users])


def _forget_ids(write: Write, names: list[str]) -> None:
    """An id may be a moderator's, or have been merged away, without being a stored user's."""
    audit.forget_moderators(write, names)
    if merged := find_numbers(write.db, USERS, list(map(write.tombstones.of, names))):
        write.db.exec_driver_sql("DELETE FROM merges WHERE source = ANY(%s)", (list(merged.values()),))


def _forget_unused_terms(write: Write) -> None:
    """A tag that nobody uses any more may be an erased user's own text."""
    unused = " AND ".join(
        f'NOT EXISTS (SELECT FROM {kind.name} WHERE "{field.name}" = terms.n)'
        for kind in KINDS.values()
        for field in kind.references
        if field.refers == TERMS.name
    )
    write.logged(TERMS, f"UPDATE terms SET id = chr(1) || n, present = false WHERE present AND {unused}", [])
