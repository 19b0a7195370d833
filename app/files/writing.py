"""Writing records as JSON Lines or CSV, so that an import reads back exactly the same."""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson
import polars as pl

from app.data.fields import Field, Kind, Type
from app.files.batches import as_frame
from app.files.choices import Format
from app.files.formulas import guard

BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read UTF-8.


def write_header(kind: Kind, format: Format) -> bytes:
    names = ",".join(field.name for field in kind.fields)
    return f"{BYTE_ORDER_MARK}{names}\r\n".encode() if format == "csv" else b""


def write_rows(kind: Kind, rows: pl.DataFrame, format: Format) -> bytes:
    """Rows whose times are text already. In CSV, a field that they lack is an empty column."""
    if format == "jsonl":
        return rows.write_ndjson().encode()
    cells = rows.select(_cell(field, rows) for field in kind.fields)
    return cells.write_csv(include_header=False, quote_style="non_numeric", line_terminator="\r\n").encode()


def write_records(kind: Kind, records: Sequence[Mapping[str, Any]], format: Format) -> bytes:
    """Whole records, as the JSON routes show them."""
    columns = {field.name: [record[field.name] for record in records] for field in kind.fields}
    return write_rows(kind, as_frame(kind, columns, time=pl.String), format)


def spell(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """The rows' fields in the kind's order, with times as text."""
    fields = [field for field in kind.fields if field.name in rows.columns]
    return rows.select(_time(pl.col(one.name)) if one.type is Type.TIME else pl.col(one.name) for one in fields)


def _time(seconds: pl.Expr) -> pl.Expr:
    """RFC 3339 in UTC, to the microsecond; null for an unknown time, and for never."""
    seconds = pl.when(seconds.is_finite()).then(seconds)
    microseconds = seconds.floor().cast(pl.Int64) * 10**6 + ((seconds - seconds.floor()) * 1e6).round().cast(pl.Int64)
    return microseconds.cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")


def _cell(field: Field, rows: pl.DataFrame) -> pl.Expr:
    column = pl.col(field.name)
    if field.name not in rows.columns:
        return pl.lit(None, pl.String).alias(field.name)
    if field.type is Type.LABELS:
        lists = [orjson.dumps(labels).decode() for labels in rows[field.name].to_list()]
        return pl.lit(pl.Series(field.name, lists, pl.String))
    return guard(column).alias(field.name) if field.type in (Type.ID, Type.REFERENCE, Type.TEXT) else column
