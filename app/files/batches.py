"""Batches of records as columns: what an import yields, and what an export is written from."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import orjson
import polars as pl

from app.data.fields import Field, Kind, Type

BATCH_ROWS = 50_000
BATCH_BYTES = 2**24
DOCUMENTS = (Type.JSON, Type.ATTRIBUTES)
"""A frame holds these as JSON text."""

Columns = dict[str, Any]
"""By field: an array for numbers, times and flags, and otherwise a list of values as JSON would give them."""

_IN_ARRAYS = {Type.NUMBER: pl.Float64(), Type.TIME: pl.Float64(), Type.FLAG: pl.Boolean(), Type.INTEGER: pl.Int64()}
_IN_LISTS = {Type.LABELS: pl.List(pl.String), Type.VECTOR: pl.List(pl.Float64)}


def dtype_of(field: Field) -> pl.DataType:
    if True in field.choices:
        return pl.Boolean()
    return (_IN_ARRAYS | _IN_LISTS).get(field.type, pl.String())


def as_batches(kind: Kind, rows: pl.DataFrame) -> Iterator[Columns]:
    """The rows in even batches of about BATCH_ROWS, or of BATCH_BYTES if they are long."""
    count = max(round(len(rows) / BATCH_ROWS), round(rows.estimated_size() / BATCH_BYTES), 1)
    for part in rows.iter_slices(max(math.ceil(len(rows) / count), 1)):
        yield {column.name: _as_column(kind[column.name], column) for column in part}


def as_frame(kind: Kind, columns: Mapping[str, Any], *, times_as_text: bool = False) -> pl.DataFrame:
    """A batch as a frame, with its fields in the kind's order."""
    frame = []
    for field in (field for field in kind.fields if field.name in columns):
        values = columns[field.name]
        if field.type in DOCUMENTS:
            values = [orjson.dumps(value).decode() for value in values]
        frame.append(
            pl.Series(field.name, values, pl.String if times_as_text and field.type is Type.TIME else dtype_of(field))
        )
    return pl.DataFrame(frame)


def _as_column(field: Field, values: pl.Series) -> Any:
    if field.type in _IN_ARRAYS:
        return values.to_numpy(writable=True)
    return list(map(orjson.loads, values.to_list())) if field.type in DOCUMENTS else values.to_list()
