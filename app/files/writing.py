"""Writing records as JSON Lines, CSV or Parquet, so that an import reads back exactly the same."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain
from typing import IO, Any

import orjson
import polars as pl
from polars.io.plugins import register_io_source

from app.data.fields import Field, Kind, Type
from app.files.batches import DOCUMENTS, as_frame
from app.files.choices import Format
from app.files.formulas import guard
from app.files.times import to_microseconds

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read UTF-8.

Records = Sequence[Mapping[str, Any]]
"""Whole records, as the JSON routes show them."""


def write_header(kind: Kind, format: Format) -> bytes:
    names = ",".join(field.name for field in kind.fields)
    return f"{BYTE_ORDER_MARK}{names}\r\n".encode() if format == "csv" else b""


def write_rows(kind: Kind, rows: pl.DataFrame, format: Format) -> bytes:
    """Rows whose times are text already. In CSV, a field that they lack is an empty column."""
    if format == "csv":
        cells = rows.select(_cell(field, rows) for field in kind.fields)
        return cells.write_csv(include_header=False, quote_style="non_numeric", line_terminator="\r\n").encode()
    if any(kind[name].type in DOCUMENTS for name in rows.columns):
        return write_records(kind, _as_dictionaries(kind, rows), format)
    return rows.write_ndjson().encode()


def write_records(kind: Kind, records: Records, format: Format) -> bytes:
    if format == "jsonl":
        return b"".join(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE) for record in records)
    return write_rows(kind, _frame_of(kind, records), format)


def write_parquet(kind: Kind, pages: Iterable[Records], file: IO[bytes]) -> None:
    """Times are timestamps in UTC. Attributes, whose keys vary, are JSON text."""
    times = pl.col(field.name for field in kind.fields if field.type is Type.TIME)

    def typed(records: Records) -> pl.DataFrame:
        rows = _frame_of(kind, records)
        return rows.with_columns(times.str.to_datetime("%Y-%m-%dT%H:%M:%S%.fZ", time_unit="us", time_zone="UTC"))

    frames = map(typed, pages)
    first = next(frames)
    source = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    source.sink_parquet(file, row_group_size=max(len(first), 1))  # A page is bounded in bytes, and so is a row group.


def spell(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows' fields in the kind's order, with times as text."""
    fields = [field for field in kind.fields if field.name in rows.columns]
    return rows.select(_time(pl.col(one.name)) if one.type is Type.TIME else pl.col(one.name) for one in fields)


def as_records(kind: Kind, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """The rows as the JSON routes would show them."""
    return _as_dictionaries(kind, spell(kind, rows))


def _as_dictionaries(kind: Kind, rows: pl.DataFrame) -> list[dict[str, Any]]:
    documents = [name for name in rows.columns if kind[name].type in DOCUMENTS]
    return [record | {name: orjson.loads(record[name]) for name in documents} for record in rows.to_dicts()]


def _frame_of(kind: Kind, records: Records) -> pl.DataFrame:
    columns = {field.name: [record[field.name] for record in records] for field in kind.fields}
    return as_frame(kind, columns, times_as_text=True)


def _time(seconds: pl.Expr) -> pl.Expr:
    """RFC 3339 in UTC, to the microsecond; null for an unknown time, and for never."""
    return to_microseconds(seconds).cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


def _cell(field: Field, rows: pl.DataFrame) -> pl.Expr:
    column = pl.col(field.name)
    if field.name not in rows.columns:
        return pl.lit(None, pl.String).alias(field.name)
    if field.type in (Type.LABELS, Type.VECTOR):
        lists = [None if values is None else orjson.dumps(values).decode() for values in rows[field.name].to_list()]
        return pl.lit(pl.Series(field.name, lists, pl.String))
    return guard(column).alias(field.name) if field.type in (Type.ID, Type.REFERENCE, Type.TEXT) else column
