"""Batches of records as columns: what an import yields, and what an export is written from."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from app.data.fields import Kind, Type

BATCH_ROWS = 50_000

Columns = dict[str, Any]
"""By field: a float64 array for numbers and times, a bool array for flags, and a list for anything else."""


def as_batches(rows: pl.DataFrame) -> Iterator[Columns]:
    """The rows in even batches of about BATCH_ROWS."""
    size = math.ceil(len(rows) / max(round(len(rows) / BATCH_ROWS), 1))
    for part in rows.iter_slices(max(size, 1)):
        yield {
            column.name: column.to_numpy(writable=True)
            if column.dtype in (pl.Float64, pl.Boolean)
            else column.to_list()
            for column in part
        }


def as_frame(kind: Kind, columns: Mapping[str, Any], time: Any = pl.Float64) -> pl.DataFrame:
    """A batch as a frame, with its fields in the kind's order."""
    types = {Type.NUMBER: pl.Float64, Type.TIME: time, Type.FLAG: pl.Boolean, Type.LABELS: pl.List(pl.String)}
    fields = [field for field in kind.fields if field.name in columns]
    return pl.DataFrame([pl.Series(one.name, columns[one.name], types.get(one.type, pl.String)) for one in fields])
