"""Writing records as JSON Lines or CSV, so that an import reads back exactly the same."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import orjson
import polars as pl

from app.data.fields import Field, Kind, Type
from app.files.batches import as_frame
from app.files.formulas import guard
from app.files.options import Format

MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}
BYTE_ORDER_MARK = "\ufeff"  # Without it, Excel does not read UTF-8.


def write_records(kind: Kind, batches: Iterable[Mapping[str, Any]], format: Format) -> Iterator[bytes]:
    """The file, piece by piece. A CSV file has a column for every field; one that a batch lacks stays empty."""
    if format == "csv":
        yield f"{BYTE_ORDER_MARK}{','.join(field.name for field in kind.fields)}\r\n".encode()
    for columns in batches:
        rows = _spell(kind, as_frame(kind, columns))
        if format == "csv":
            cells = [_cell(field, rows) for field in kind.fields]
            text = rows.select(cells).write_csv(include_header=False, quote_style="non_numeric", line_terminator="\r\n")
        else:
            text = rows.write_ndjson()
        yield text.encode()


def as_records(kind: Kind, rows: pl.DataFrame) -> list[dict[str, Any]]:
    """Rows as the JSON routes show them."""
    return _spell(kind, rows).to_dicts()


def _spell(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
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
