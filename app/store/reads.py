"""Stored records as apps wrote them: ids as text, times as RFC 3339."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.encodings import spelled
from app.data.fields import Field, Kind, Type
from app.data.kinds import EDGES, FRIEND, USERS
from app.store.schema import RECORDS

Record = dict[str, Any]
_STORED_AS_SENT = (Type.ID, Type.REFERENCE, Type.TEXT, Type.LABELS, Type.NUMBER, Type.FLAG, Type.INTEGER)


def list_records(
    db: Connection,
    kind: Kind,
    filters: Mapping[str, Any],
    count: int,
    after: Sequence[Any] | None = None,
    user: str | None = None,
) -> tuple[list[Record], list[Any] | None]:
    """Up to `count` records with these field values, in a fixed order, and the `after` of the next page, if any."""
    key = list(RECORDS[kind.name].primary_key)
    query = _select(kind).add_columns(*(sa.cast(column, sa.Text) for column in key))
    query = query.where(_matches(kind, filters), selected(kind, user, after))
    rows = db.execute(query.order_by(*key).limit(count + 1)).all()
    records = [_as_asked(kind, record, filters) for record in _records(kind, rows[:count])]
    return records, list(rows[count - 1][-len(key) :]) if len(rows) > count else None


def user_fields(kind: Kind) -> list[str]:
    return [field.name for field in kind.references if field.refers == USERS.name]


def selected(kind: Kind, user: str | None, after: Sequence[Any] | None) -> sa.ColumnElement[bool]:
    """The records that exist, name this user if one is given, and follow the key `after`."""
    table = RECORDS[kind.name]
    conditions: list[Any] = [table.c.present] if kind.numbered else []
    if user is not None:
        naming = ["id"] if kind is USERS else user_fields(kind)
        conditions.append(sa.or_(sa.false(), *(_equals(kind, name, user) for name in naming)))
    if after is not None:
        key = list(table.primary_key)
        last = (sa.cast(sa.literal(value), column.type) for value, column in zip(after, key, strict=True))
        conditions.append(sa.tuple_(*key) > sa.tuple_(*last))
    return sa.and_(sa.true(), *conditions)


@cache
def _select(kind: Kind) -> sa.Select[Any]:
    table = RECORDS[kind.name]
    source: sa.FromClause = table
    columns: list[Any] = []
    for field in kind.fields:
        column = table.c[field.name]
        if field.refers:
            named = RECORDS[field.refers].alias()
            source = source.outerjoin(named, named.c.n == column)
            columns.append(named.c.id)
        else:
            columns.append(sa.func.date_part("epoch", column) if field.type is Type.TIME else column)
    return sa.select(*columns).select_from(source)


def _records(kind: Kind, rows: Sequence[Sequence[Any]]) -> list[Record]:
    names = [field.name for field in kind.fields]
    columns = [_spelled(field, column) for field, column in zip(kind.fields, zip(*rows, strict=True), strict=False)]
    return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]


def _spelled(field: Field, column: Sequence[Any]) -> Sequence[Any]:
    return column if field.type in _STORED_AS_SENT else [spelled(field, value) for value in column]


def _equals(kind: Kind, name: str, value: Any) -> sa.ColumnElement[bool]:
    field = kind[name]
    if field.refers:
        named = RECORDS[field.refers].alias()
        value = sa.select(named.c.n).where(named.c.id == value).scalar_subquery()
    elif field.type is Type.TIME:
        value = sa.func.to_timestamp(value)
    elif field.type is Type.CHOICE:
        value = field.choices.index(value)
    return RECORDS[kind.name].c[name] == value


def _matches(kind: Kind, filters: Mapping[str, Any]) -> sa.ColumnElement[bool]:
    """A friendship matches from either end."""
    direct = sa.and_(sa.true(), *(_equals(kind, name, value) for name, value in filters.items()))
    if kind is not EDGES or not {"source", "target"} & filters.keys():
        return direct
    other_end = {"source": "target", "target": "source"}
    mirrored = (_equals(kind, other_end.get(name, name), value) for name, value in filters.items())
    return direct | sa.and_(RECORDS[kind.name].c.kind == FRIEND, *mirrored)


def _as_asked(kind: Kind, record: Record, filters: Mapping[str, Any]) -> Record:
    if kind is EDGES and any(filters.get(end, record[end]) != record[end] for end in ("source", "target")):
        return record | {"source": record["target"], "target": record["source"]}
    return record
