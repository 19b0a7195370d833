"""Deleting records, and erasing users."""

from typing import Any

import numpy as np

from app.data.fields import NOBODY, Kind
from app.data.kinds import BUILT_IN_TERMS, DECISIONS, KINDS, QUESTIONS, STORED_KINDS, TERMS, USERS
from app.errors import InvalidInput
from app.store import audit
from app.store.batch import Batch, as_parameter, given_sql
from app.store.log import Write
from app.store.numbering import find_numbers

TOMBSTONE = "chr(1) || left(encode(sha256(convert_to(id, 'UTF8')), 'hex'), 32)"  # as app.data.texts.tombstone


def delete_keys(write: Write, keys: Batch) -> int:
    """Delete the records with these keys. Keys without `at` stand for every time."""
    kind, columns = keys.kind, dict(keys.canonical().columns)
    fields = [kind[name] for name in columns]
    for field in fields:
        if field.refers:
            numbers = find_numbers(write.db, STORED_KINDS[field.refers], list(columns[field.name]))
            columns[field.name] = [numbers.get(name, NOBODY) for name in columns[field.name]]
    names = ", ".join(f'"{field.name}"' for field in fields)
    parameters = [as_parameter(field, columns[field.name]) for field in fields]
    return _delete(write, kind, f"({names}) IN (SELECT {names} FROM {given_sql(fields)})", parameters)


def delete_before(write: Write, kind: Kind, seconds: float) -> int:
    """Delete the records that are known to be older than this."""
    if not kind.dated:
        raise InvalidInput(f"before: {kind.name} have no time. Send their ids instead.")
    return _delete(write, kind, "at > '-infinity' AND at < to_timestamp(%s)", [seconds])


def _delete(write: Write, kind: Kind, condition: str, parameters: list[Any]) -> int:
    if not kind.numbered:
        also = audit.RECORD_WITHDRAWALS if kind is DECISIONS else ""
        return write.logged(kind, f"DELETE FROM {kind.name} WHERE {condition}", parameters, also=also)
    found = write.db.exec_driver_sql(f"SELECT n FROM {kind.name} WHERE present AND {condition}", tuple(parameters))
    numbers = np.array(found.scalars().all(), np.int32)
    if len(numbers):
        _tombstone(write, kind, numbers)
    return len(numbers)


def _tombstone(write: Write, kind: Kind, numbers: np.ndarray) -> None:
    """Empty these records but keep their numbers, and delete every record that names them.

    A question is the exception: the answers to it stay, and so does the id by which they name it.
    """
    emptied = [f'"{field.name}" = DEFAULT' for field in kind.fields[1:]]
    emptied += ["present = false"] if kind is QUESTIONS else ["present = false", f"id = {TOMBSTONE}"]
    write.logged(kind, f"UPDATE {kind.name} SET {', '.join(emptied)} WHERE n = ANY(%b::int4[])", [numbers])
    write.mark(deleted=write.clock.n)
    write.tombstonings += 1
    if kind is QUESTIONS:
        return
    for other in KINDS.values():
        for field in other.references:
            if field.refers == kind.name:
                _delete(write, other, f'"{field.name}" = ANY(%b::int4[])', [numbers])
    if kind is USERS:
        audit.forget(write, numbers)
        _forget_unused_terms(write)
        write.mark(erased=write.clock.n)


def _forget_unused_terms(write: Write) -> None:
    """A tag that nobody uses any more may be an erased user's own text."""
    write.logged(
        TERMS,
        f"UPDATE terms SET id = chr(1) || n, present = false WHERE present AND n >= {len(BUILT_IN_TERMS)} "
        "AND NOT EXISTS (SELECT FROM tags WHERE tag = n) AND NOT EXISTS (SELECT FROM events WHERE kind = n)",
        [],
    )
