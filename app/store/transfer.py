"""What imports and exports ask of the store: which keys it holds, batches saved in turn, and bounded pages."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import NOBODY, Kind, Type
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


def count_stored(database: Database, kind: Kind, batches: Iterable[Mapping[str, Any]]) -> int:
    """How many of these keys are stored. A batch has a column for each field of the key, or else means its default."""
    with database.connect() as db:
        if not db.exec_driver_sql(f"SELECT EXISTS (SELECT FROM {kind.name})").scalar():
            return 0
    count, numbers = 0, {field.refers: dict[str, int]() for field in kind.references}
    for keys in batches:
        with database.connect() as db:
            count += _count_ids(db, kind, keys["id"]) if kind.numbered else _count_links(db, kind, keys, numbers)
    return count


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


def _count_ids(db: Connection, kind: Kind, ids: list[str]) -> int:
    given = "ARRAY(SELECT json_array_elements_text(%s::json))"
    query = f"SELECT count(*) FROM {kind.name} WHERE present AND id = ANY({given})"
    return db.exec_driver_sql(query, (as_parameter(kind["id"], ids),)).scalar_one()


def _count_links(db: Connection, kind: Kind, keys: Mapping[str, Any], numbers: dict[str, dict[str, int]]) -> int:
    fields = [kind[name] for name in kind.key]
    size = len(keys[kind.key[0]])
    columns, possible = [], np.ones(size, bool)
    for field in fields:
        column = keys[field.name] if field.name in keys else np.full(size, field.default)
        if field.refers:
            column = _numbers_of(db, STORED_KINDS[field.refers], column, numbers[field.refers])
            possible &= column != NOBODY
            if not possible.any():
                return 0
        columns.append(np.asarray(as_parameter(field, column)))
    same_key = " AND ".join(f'stored."{name}" = given."{name}"' for name in kind.key)
    # With LIMIT, each key is one look-up in the index, however small the planner takes the table to be.
    found = f"LATERAL (SELECT FROM {kind.name} AS stored WHERE {same_key} LIMIT 1) AS found"
    query = f"SELECT count(*) FROM {given_sql(fields)}, {found}"
    return db.exec_driver_sql(query, tuple(column[possible] for column in columns)).scalar_one()


def _numbers_of(db: Connection, kind: Kind, ids: Any, known: dict[str, int]) -> np.ndarray:
    if len(known) > REMEMBERED_IDS:
        known.clear()
    unseen = list(set(ids).difference(known))
    known.update(dict.fromkeys(unseen, NOBODY) | find_numbers(db, kind, unseen))
    return np.fromiter(map(known.__getitem__, ids), np.int32, len(ids))
