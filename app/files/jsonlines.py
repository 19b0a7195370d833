"""Reading JSON Lines: one object on each line."""

import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import orjson
import polars as pl

from app import limits
from app.data.fields import Field, Kind, Type
from app.errors import InvalidInput
from app.files.names import implied_values, match_names
from app.files.options import Options
from app.files.source import LINE, PROBLEM, SHAPE, Source, check_required, join_time
from app.files.text import Blocks, line_too_long, with_newlines

_COMMENT = r"#|//|```"
_START = re.compile(rf'(?:\s*+(?:{_COMMENT}).*+)*+\s*+(\[\s*+)?\{{\s*+(?:"(?:[^"\\\n]|\\.)*+"\s*+:|\}})')
_TYPES: dict[Type, set[type]] = {
    Type.NUMBER: {int, float},
    Type.TIME: {int, float},
    Type.TEXT: {int, float},
    Type.FLAG: {bool, int},
    Type.LABELS: {list},
}
"""What a value may be, apart from text and null. An id may be an integer."""


def is_json(text: str) -> bool:
    start = _START.match(text)
    if start and start[1]:
        raise InvalidInput("This is one JSON array. Put each record on its own line, as `jq -c '.[]'` does.")
    return start is not None


def read_json_lines(blocks: Blocks, kind: Kind, options: Options, constants: dict[str, str]) -> Source:
    """The records in a file. Values that their keys imply are added to `constants`."""
    if options.columns and ":" not in options.columns:
        raise InvalidInput("JSON has no column order. Rename its keys instead, as in columns=reviewer:user.")
    source = Source("JSON Lines")

    def chunks() -> Iterator[pl.DataFrame]:
        given = list(constants)
        for line, block in blocks:
            records, rows = _parse(block, line)
            names = list(dict.fromkeys(chain.from_iterable(records)))
            column_map = match_names(kind, names, options.columns, given) if names else {}
            if names and not source.columns:
                if "kind" not in column_map:
                    constants.update(implied_values(kind, names) | constants)
                check_required(kind, [*column_map, *constants], names)
            source.note_columns(names, column_map)
            keys = {name: [names[index] for index in found] for name, found in column_map.items()}
            yield _pick_fields(records, rows, kind, keys, constants)

    source.chunks = chunks()
    return source


def _parse(block: str, first_line: int) -> tuple[list[dict[str, Any]], pl.DataFrame]:
    records, lines, problems = [], [], {}
    for line, text in enumerate(with_newlines(block).split("\n"), first_line):
        if len(text) > limits.LINE_BYTES:
            raise line_too_long(line)
        try:
            record = orjson.loads(text)
        except orjson.JSONDecodeError as error:
            if not text.strip() or re.match(_COMMENT, text.lstrip()):
                continue
            record, problems[line] = {}, f"is not one whole JSON object: {error.msg} at character {error.pos + 1}."
        if type(record) is not dict:
            record, problems[line] = {}, "is not a JSON object."
        records.append(record)
        lines.append(line)
    columns = {LINE: lines, PROBLEM: list(map(problems.get, lines))}
    return records, pl.DataFrame(columns, {LINE: pl.UInt32, PROBLEM: pl.String})


def _pick_fields(
    records: list[dict[str, Any]], rows: pl.DataFrame, kind: Kind, keys: dict[str, list[str]], constants: dict[str, str]
) -> pl.DataFrame:
    rows = rows.with_columns(pl.lit(0).alias(SHAPE))
    for bit, field in enumerate(kind.fields):
        if field.name not in keys:
            if field.required and field.name not in constants:
                rows = rows.with_columns(pl.lit(None, pl.String).alias(field.name))
            continue
        parts = [_as_text([record.get(key) for record in records], field) for key in keys[field.name]]
        cells = join_time([pl.lit(text) for text, _ in parts])
        problem = pl.when(pl.lit(parts[0][1])).then(pl.lit(f"has a JSON value of the wrong type for `{field.name}`."))
        rows = rows.with_columns(cells.alias(field.name), pl.col(PROBLEM).fill_null(problem))
        if not field.required and parts[0][0].has_nulls():
            absent = pl.Series([keys[field.name][0] not in record for record in records])
            rows = rows.with_columns(pl.col(SHAPE) + absent.cast(pl.Int32) * 2**bit)
    return rows


def _as_text(values: list[Any], field: Field) -> tuple[pl.Series, pl.Series]:
    """The values as a delimited file would spell them, and which of them have a type that the field does not take."""
    allowed = _TYPES.get(field.type, {int}) | {str, type(None)}
    types = set(map(type, values))
    if types <= allowed:
        wrong = pl.repeat(False, len(values), eager=True)
    else:
        wrong = pl.Series([type(value) not in allowed for value in values])
        values = [value if type(value) in allowed else None for value in values]
    if not types <= {str, type(None)}:
        values = [value if value is None or type(value) is str else _spell(value) for value in values]
    return pl.Series(values, dtype=pl.String), wrong


def _spell(value: Any) -> str:
    if type(value) is list and any(isinstance(label, list | dict) for label in value):
        return "[[]]"  # refused like any other nested list, however deep it was
    return orjson.dumps(value).decode()
