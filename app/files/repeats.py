"""Rows of one file that share a key, made into records that lose nothing and are the same at every import."""

import zlib
from collections.abc import Callable

import polars as pl

from app import limits
from app.data.fields import DAY, Field, Kind, Type
from app.data.kinds import EDGES, EVENTS, MESSAGES
from app.files.checks import GIVEN

MergeAttributes = Callable[[list[str]], str]

_ROW, _COUNT = "#row", "#count"
_DIGESTS = 2**30  # leaves room in a 32-bit integer for the steps that part equal digests


def key_columns(kind: Kind, rows: pl.DataFrame) -> list[str]:
    return [name for name in kind.key if name in rows.columns]


def canonical(kind: Kind, rows: pl.DataFrame) -> pl.DataFrame:
    """With each friendship going from the lower id to the higher, so that it has one key."""
    if kind is not EDGES:
        return rows
    backwards = (pl.col("kind") == "friend") & (pl.col("target") < pl.col("source"))
    return rows.with_columns(
        source=pl.when(backwards).then("target").otherwise("source"),
        target=pl.when(backwards).then("source").otherwise("target"),
    )


def merge_repeats(kind: Kind, rows: pl.DataFrame, merge_attributes: MergeAttributes | None) -> pl.DataFrame:
    """One record for each key, in the order of their last rows. `rows` holds every row that has one of its keys.

    Each field takes the last value given, by time and then by line. Events add up their weights, and messages are
    told apart by `serial`.
    """
    if kind is MESSAGES:
        rows = _with_serials(rows)
    key = key_columns(kind, rows)
    hashes = rows.select(key).hash_rows()
    if hashes.n_unique() == len(rows):
        return rows
    if kind is EVENTS and "weight" not in rows.columns:
        rows = rows.with_columns(pl.lit(1.0).alias("weight"), pl.lit(False).alias(GIVEN + "weight"))
    repeats, rows = hashes.is_duplicated(), rows.with_row_index(_ROW)
    ordered = rows.filter(repeats)
    if kind.latest_wins and "at" in rows.columns:
        ordered = ordered.sort("at", maintain_order=True)
    fields = [field for field in kind.fields if field.name in rows.columns and field.name not in key]
    merged = ordered.group_by(key).agg(
        pl.col(_ROW).max(),
        pl.len().alias(_COUNT),
        pl.col(name for name in rows.columns if name.startswith(GIVEN)).any(),
        *(_merged_value(kind, field, rows) for field in fields),
    )
    if kind is EVENTS:
        merged = merged.with_columns(pl.col(GIVEN + "weight") | (pl.col(_COUNT) > 1))
    if merge_attributes and "attributes" in rows.columns:
        objects = [merge_attributes(texts) for texts in merged["attributes"].to_list()]
        merged = merged.with_columns(attributes=pl.Series(objects, dtype=pl.String))
    return pl.concat([rows.filter(~repeats), merged.select(rows.columns)]).sort(_ROW).drop(_ROW)


def _merged_value(kind: Kind, field: Field, rows: pl.DataFrame) -> pl.Expr:
    values = pl.col(field.name)
    if kind is EVENTS and field.name == "weight":
        return values.fill_null(1.0).sum().clip(upper_bound=limits.NUMBER)
    if field.type is Type.ATTRIBUTES:
        return values.drop_nulls()  # a list, for `merge_attributes`
    if GIVEN + field.name not in rows.columns:
        return values.last()
    return values.sort_by(pl.col(GIVEN + field.name).fill_null(False), maintain_order=True).last()


def _with_serials(rows: pl.DataFrame) -> pl.DataFrame:
    """Number the messages that have no `serial`, by a digest of the text, so that each import finds the same records.

    The first message at a precise time gets 0, and so is the same record as when it is sent as JSON. A day is not
    precise: another file may hold other messages of that day.
    """
    key = [name for name in key_columns(MESSAGES, rows) if name != "serial"]
    stated = pl.col(GIVEN + "serial").fill_null(False) if "serial" in rows.columns else pl.lit(False)
    precise = pl.col("at").is_finite() & (pl.col("at") % DAY != 0) if "at" in key else pl.lit(False)
    rows = rows.with_row_index(_ROW).with_columns(stated.alias("#stated"))
    digest = pl.lit(0, pl.Int64)
    if "text" in rows.columns:
        texts = rows.select(pl.when(~(stated | (precise & pl.struct(key).is_first_distinct()))).then("text"))
        checksums = [zlib.crc32(text.encode()) % _DIGESTS if text else 0 for text in texts.to_series().to_list()]
        digest = pl.lit(pl.Series(checksums, dtype=pl.Int64))
    # In order of digest, each serial is at least one more than the last of its key.
    step = pl.int_range(pl.len())
    serial = ((pl.col("#digest") - step).cum_max() + step).over(*key, "#stated")
    rows = rows.with_columns(digest.alias("#digest"))
    if rows.select(*key, "#digest").hash_rows().n_unique() < len(rows):
        rows = rows.sort("#digest", maintain_order=True).with_columns(serial).sort(_ROW)
    serial = pl.when("#stated").then("serial").otherwise("#digest") if "serial" in rows.columns else pl.col("#digest")
    return rows.with_columns(serial.alias("serial"), pl.lit(True).alias(GIVEN + "serial")).drop(
        _ROW, "#stated", "#digest"
    )
