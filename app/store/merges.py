"""Merging one user into another, such as a visitor's cookie id into the account that they then open."""

import time
from collections.abc import Callable
from operator import itemgetter
from typing import Any

from app.data.fields import Field, Kind, Type
from app.data.kinds import APPEALS, DECISIONS, EVENTS, KINDS, MESSAGES, USERS
from app.data.values import parse_time
from app.errors import Conflict, Forbidden, InvalidInput
from app.store.batch import Batch, batches_of
from app.store.deletes import tombstone
from app.store.log import Write
from app.store.numbering import Numbering, find_numbers
from app.store.reads import Record, list_records, user_fields
from app.store.redirects import merged_profile
from app.store.writes import save

UNLIMITED = 2**30
_KINDS_OF_USER = " UNION ".join(
    f"""SELECT '{kind.name}' WHERE EXISTS (SELECT FROM {kind.name} WHERE "{column}" = %(user)s)"""
    for kind in KINDS.values()
    for column in user_fields(kind)
)
_DELETE_ANSWERED_APPEAL = (
    'DELETE FROM appeals WHERE "user" = %s '
    'AND EXISTS (SELECT FROM decisions WHERE decisions."user" = appeals."user" AND decisions.at >= appeals.at)'
)
_ADD_ACCOUNTS_WEIGHTS = (
    "UPDATE events SET weight = events.weight + own.weight FROM events AS own "
    'WHERE events."user" = %(source)s AND own."user" = %(target)s '
    "AND (own.item, own.kind, own.at) = (events.item, events.kind, events.at)"
)
"""Events share a key when they are undated or dated by the day. The rows are moved next, so this is not logged."""


def merge_user(write: Write, source: str, target: str, is_public: Callable[[str], bool] | None = None) -> bool:
    """Move every record of `source` to `target`. False if either has been erased, and nothing is done.

    With `is_public`, which tells that of a kind of event, only a visitor may be merged.
    """
    merged_into, erased = _look_up(write, source)
    further, target_erased = _look_up(write, target)
    target = further if further and target_erased else target
    if merged_into not in (None, target):
        raise Conflict(f"{source!r} has been merged into another account already.")
    if source == target:
        raise InvalidInput(f"{source!r} cannot be merged into itself.")
    if erased or (target_erased and not further):
        return merged_into is not None
    numbering = Numbering()
    save(write, numbering, Batch(USERS, {"id": [target, source]}))
    numbers = find_numbers(write.db, USERS, [source, target])
    number = numbers[source]
    kinds = list(write.db.exec_driver_sql(_KINDS_OF_USER, {"user": number}).scalars())
    profile, account = (list_records(write.db, USERS, {"id": id_}, 1)[0][0] for id_ in (source, target))
    if is_public and not _is_visitor(write, profile, kinds, is_public):
        raise Forbidden(f"{source!r} has more than private events. Merging an account needs the scope `admin`.")

    ends = {"source": number, "target": numbers[target]}
    write.db.exec_driver_sql('UPDATE audit SET "user" = %(target)s, merged = true WHERE "user" = %(source)s', ends)
    _save(write, numbering, USERS, [merged_profile(profile, account)])
    write.db.exec_driver_sql(_ADD_ACCOUNTS_WEIGHTS, ends)
    write.logged(APPEALS, _DELETE_ANSWERED_APPEAL, [number])
    for kind in (kind for kind in KINDS.values() if kind.name in kinds):
        records, _ = list_records(write.db, kind, {}, UNLIMITED, user=source)
        _save(write, numbering, kind, _moved(write, kind, records, source, target))
        for column in () if kind.numbered else user_fields(kind):
            write.logged(kind, f'DELETE FROM {kind.name} WHERE "{column}" = %s', [number])
    for statement in (
        "UPDATE merges SET target = %(target)s WHERE target = %(source)s",
        "INSERT INTO merges VALUES (%(source)s, %(target)s) ON CONFLICT (source) DO UPDATE SET at = now()",
    ):
        write.db.exec_driver_sql(statement, ends)
    tombstone(write, USERS, {number: source})
    return True


def _look_up(write: Write, name: str) -> tuple[str | None, bool]:
    """The id of the account that this one was merged into, if any, and whether it is a tombstone."""
    found = write.db.exec_driver_sql(
        "SELECT account.id, NOT users.present FROM users LEFT JOIN merges ON source = users.n "
        "LEFT JOIN users AS account ON account.n = target WHERE users.id IN (%s, %s)",
        (name, write.tombstones.of(name)),
    ).first()
    return (found[0], found[1]) if found else (None, False)


def _is_visitor(write: Write, profile: Record, kinds: list[str], is_public: Callable[[str], bool]) -> bool:
    if profile["name"] or profile["aliases"] or profile["bio"] or set(kinds) - {EVENTS.name}:
        return False
    event_kinds = write.db.exec_driver_sql(
        'SELECT id FROM terms WHERE n IN (SELECT kind FROM events WHERE "user" = (SELECT n FROM users WHERE id = %s))',
        (profile["id"],),
    )
    return not any(map(is_public, event_kinds.scalars()))


def _moved(write: Write, kind: Kind, records: list[Record], source: str, target: str) -> list[Record]:
    """These records of `source`, as they are to be saved for `target`."""
    columns = user_fields(kind)
    moved = [record | {column: target for column in columns if record[column] == source} for record in records]
    if kind.numbered:
        return [{name: record[name] for name in ("id", *columns)} for record in moved]
    if len(columns) == 2:  # What passed between the two ids would now pass between the account and itself.
        moved = [record for record in moved if record[columns[0]] != record[columns[1]]]
    if kind is MESSAGES:
        return _with_free_serials(write, moved, target)
    if kind is DECISIONS:  # A ban carries over, as a new decision. A clearance does not.
        return [record | {"at": time.time()} for record in moved if _outlasts(write, record)]
    if kind is APPEALS:  # It stays open, so it has to follow the ban that has carried over.
        return [record | {"at": time.time()} for record in moved]
    return moved


def _with_free_serials(write: Write, messages: list[Record], target: str) -> list[Record]:
    """No message takes the key of one that the account has."""
    key = itemgetter(*MESSAGES.key)
    taken = set(map(key, list_records(write.db, MESSAGES, {}, UNLIMITED, user=target)[0]))
    for message in messages:
        while key(message) in taken:
            message["serial"] += 1
        taken.add(key(message))
    return messages


def _outlasts(write: Write, decision: Record) -> bool:
    """Whether this is a ban in force that ends later than any ban on the account."""
    own, _ = list_records(write.db, DECISIONS, {"user": decision["user"]}, 1)
    expires = DECISIONS["expires"]
    ends = [_seconds(expires, ban["expires"]) for ban in own if ban["verdict"] == "spam"]
    return decision["verdict"] == "spam" and _seconds(expires, decision["expires"]) > max([time.time(), *ends])


def _save(write: Write, numbering: Numbering, kind: Kind, records: list[Record]) -> None:
    times = [field for field in kind.fields if field.type is Type.TIME]
    for record in records:
        record.update({field.name: _seconds(field, record[field.name]) for field in times if field.name in record})
    for batch in batches_of(kind, records):
        save(write, numbering, batch)


def _seconds(field: Field, spelled: Any) -> float:
    return field.default if spelled is None else parse_time(spelled)
