"""Reading Parquet, a chunk of rows at a time."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO

import polars as pl

from app.data.fields import Kind
from app.errors import InvalidInput
from app.files.batches import BATCH_BYTES, BATCH_ROWS
from app.files.jsonlines import json_column
from app.files.names import are_export_names
from app.files.source import LINE, PROBLEM, Chunk, Column, Source
from app.files.text import check_size

_USUAL_COMPRESSION = 4
_EXACT_INTEGERS: dict[type, int] = {pl.Float32: 2**24, pl.Float64: 2**53}


def read_parquet(file: IO[bytes], kind: Kind) -> Source:
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    with _refusing_damage():
        rows = pl.scan_parquet(file)
        names, count = rows.collect_schema().names(), rows.select(pl.len()).collect().item()
    chunk_rows = min(BATCH_BYTES * count // (size * _USUAL_COMPRESSION) + 1, BATCH_ROWS)
    return Source("Parquet", _chunks(rows, chunk_rows), unit="Row", typed=True, exported=are_export_names(kind, names))


@contextmanager
def _refusing_damage() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InvalidInput("The Parquet file is damaged, encrypted or cut short. Write it again.") from None


def _chunks(rows: pl.LazyFrame, chunk_rows: int) -> Iterator[Chunk]:
    first, size = 1, 0
    with _refusing_damage():
        for part in rows.collect_batches(chunk_size=chunk_rows):
            size += int(part.estimated_size())
            check_size(size)
            lines = pl.int_range(first, first + len(part), dtype=pl.UInt32, eager=True).alias(LINE)
            numbered = lines.to_frame().with_columns(pl.lit(None, pl.String).alias(PROBLEM))
            yield Chunk(part.columns, numbered, partial(_column, part))
            first += len(part)


def _column(rows: pl.DataFrame, index: int) -> Column:
    values = rows.to_series(index)
    dtype = values.dtype
    if dtype.is_float():
        values = values.fill_nan(None)
        # A data frame holds integers as floats once one of them is missing.
        if ((values % 1 == 0) & (values.abs() < _EXACT_INTEGERS.get(dtype.base_type(), 0))).all():
            values = values.cast(dtype := pl.Int64())
    if isinstance(dtype, pl.Datetime):
        utc = values.dt.convert_time_zone("UTC") if dtype.time_zone else values
        return _uniform(utc.dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ"), "time")
    if dtype.is_nested() or dtype in (pl.Binary, pl.Duration, pl.Object):
        return json_column(values.to_list())
    fitting = {
        "integer": dtype.is_integer() or (isinstance(dtype, pl.Decimal) and not dtype.scale),
        "number": dtype.is_numeric(),
        "flag": dtype == pl.Boolean,
        "time": dtype.is_temporal(),
    }
    return _uniform(values.cast(pl.String), next((name for name, fits in fitting.items() if fits), "text"))


def _uniform(text: pl.Series, type_name: str) -> Column:
    return Column(text, pl.repeat(type_name, len(text), eager=True))
