"""What imports and exports ask of the store: what it holds already, batches saved in turn, and bounded pages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import NOBODY, Field, Kind, Type
from app.data.kinds import STORED_KINDS
from app.store.batch import Batch, as_parameter, given_sql
from app.store.database import Database
from app.store.log import writing
from app.store.numbering import Numbering, find_numbers
from app.store.reads import Record, list_records, selected
from app.store.schema import RECORDS
from app.store.writes import count_outcomes, save

PAGE_RECORDS = 20_000
PAGE_BYTES = 2**23  # of text
REMEMBERED_IDS = 1_000_000
_SHORT_TYPES = (Type.ID, Type.REFERENCE)
_UNSEEN = NOBODY - 1
"""The number of an id that is not stored. Unlike NOBODY, it differs from a reference that is not set."""


def count_stored(database: Database, kind: Kind, batches: Iterable[Mapping[str, Any]]) -> Counter[str]:
    """How many of these records are `existing` by their key, and how many of those would be `changed` by saving them.

    No key may come twice. Keys alone are enough for `existing`.
    """
    counts, numbers = Counter[str](), {field.refers: dict[str | None, int]() for field in kind.references}
    with database.connect() as db:
        if not db.exec_driver_sql(f"SELECT EXISTS (SELECT FROM {kind.name})").scalar():
            return counts
    for columns in batches:
        with database.connect() as db:
            counts.update(_compare(db, kind, columns, numbers))
    return counts


def counts_inserts(database: Database, kind: Kind) -> bool:
    """Whether `save_each` can tell how many keys were new, which saves looking each one up.

    It asks Postgres's statistics. A record with an id may be new and yet update a row: that of its tombstone.
    """
    with database.connect() as db:
        return not kind.numbered and db.exec_driver_sql("SHOW track_counts").scalar() == "on"


def save_each(database: Database, batches: Iterable[Batch], by: str) -> Iterator[Counter[str]]:
    """Commit batch after batch. After each, the totals so far: of each outcome, and of rows `inserted`."""
    numbering, totals = Numbering(), Counter[str]()
    for batch in batches:
        inserts = f"SELECT pg_stat_get_xact_tuples_inserted('{batch.kind.name}'::regclass)"
        with writing(database) as write:
            write.by = by
            before = write.db.exec_driver_sql(inserts).scalar_one()
            totals.update(count_outcomes(save(write, numbering, batch).tolist()))
            totals["inserted"] += write.db.exec_driver_sql(inserts).scalar_one() - before
        yield totals


def read_page(
    db: Connection, kind: Kind, user: str | None, after: Sequence[Any] | None
) -> tuple[list[Record], list[Any] | None]:
    """The next records, or those that name a user, up to PAGE_RECORDS or PAGE_BYTES; and the next page's `after`."""
    table, count = RECORDS[kind.name], PAGE_RECORDS
    long_fields = [name for name in kind.texts if kind[name].type not in _SHORT_TYPES]
    if long_fields:
        # Postgres knows a long text's size without reading it.
        size = sum((sa.func.octet_length(sa.cast(table.c[name], sa.Text)) for name in long_fields), sa.literal(0))
        sizes = sa.select(size).where(selected(kind, user, after)).order_by(*table.primary_key).limit(PAGE_RECORDS)
        totals = np.cumsum(db.scalars(sizes).all())
        count = min(int(totals.searchsorted(PAGE_BYTES)) + 1, PAGE_RECORDS)
    return list_records(db, kind, {}, count, after, user)


def _compare(
    db: Connection, kind: Kind, columns: Mapping[str, Any], numbers: dict[str, dict[str | None, int]]
) -> dict[str, int]:
    always_written = {*kind.key, "at"} if kind.latest_wins else set(kind.key)
    fields = [field for field in kind.fields if field.name in {*columns, *always_written} or kind.replaced_whole]
    size, parameters = len(columns[kind.key[0]]), []
    for field in fields:
        column = columns[field.name] if field.name in columns else [field.default] * size
        if field.refers:
            column = _numbers_of(db, STORED_KINDS[field.refers], column, numbers[field.refers])
            if field.name in kind.key and (column == _UNSEEN).all():
                return {}
        parameters.append(as_parameter(field, column))
    changed = " OR ".join(_differs(field) for field in fields if field.name not in kind.key) or "false"
    if kind.latest_wins:
        changed = f"({changed}) AND (given.at >= stored.at OR stored.at > now())"
    same_key = " AND ".join(f'stored."{name}" = given."{name}"' for name in kind.key)
    present = " AND present" if kind.numbered else ""
    # With LIMIT, each key is one look-up in the index, however small the planner takes the table to be.
    found = f"LATERAL (SELECT {changed} AS changed FROM {kind.name} AS stored WHERE {same_key}{present} LIMIT 1)"
    counts = "count(*) AS existing, count(*) FILTER (WHERE changed) AS changed"
    query = f"SELECT {counts} FROM {given_sql(fields)}, {found} AS found"
    return db.exec_driver_sql(query, tuple(parameters)).one()._asdict()


def _differs(field: Field) -> str:
    """The condition under which the given value changes the stored one. Attributes are merged into those stored."""
    stored, given = f'stored."{field.name}"', f'given."{field.name}"'
    if field.type is not Type.ATTRIBUTES:
        return f"{stored} IS DISTINCT FROM {given}"
    stored, given = (rf"replace({text}, '\u0000', '\uffff')::jsonb" for text in (stored, given))  # jsonb holds no NUL.
    return f"{stored} <> jsonb_strip_nulls({stored} || {given})"


def _numbers_of(db: Connection, kind: Kind, ids: Sequence[Any], known: dict[str | None, int]) -> np.ndarray:
    if len(known) > REMEMBERED_IDS:
        known.clear()
    known[None] = NOBODY
    unknown = list(set(ids).difference(known))
    known.update(dict.fromkeys(unknown, _UNSEEN) | find_numbers(db, kind, unknown))
    return np.fromiter(map(known.__getitem__, ids), np.int32, len(ids))
