"""Reading JSON: one object on each line, or one array of objects."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import Any

import orjson
import polars as pl

from app import limits
from app.data.fields import Kind
from app.errors import InvalidInput, TooLarge
from app.files.batches import BATCH_ROWS
from app.files.names import are_export_names
from app.files.source import LINE, PROBLEM, Chunk, Column, Source
from app.files.text import Blocks, line_too_long, with_newlines

_COMMENT = r"#|//|```"
_OBJECT = r'\{\s*+(?:"(?:[^"\\\n]|\\.)*+"\s*+:|\})'
_LINES = re.compile(rf"(?:\s*+(?:{_COMMENT}).*+)*+\s*+{_OBJECT}")
_ARRAY = re.compile(rf"\s*+\[\s*+(?:{_OBJECT}|\]\s*+\Z)")
_TYPE_NAMES = {str: "text", int: "integer", float: "number", bool: "flag", list: "list", dict: "object"}

Parsed = tuple[list[Any], Iterable[int], dict[int, str]]
"""Records, their numbers in the file, and the problems of those that could not be parsed."""


def is_json_lines(start: str) -> bool:
    return _LINES.match(start) is not None


def is_json_array(start: str) -> bool:
    return _ARRAY.match(start) is not None


def read_json_lines(blocks: Blocks, kind: Kind) -> Source:
    return _source("JSON Lines", "Line", kind, (_parse_lines(block, line) for line, block in blocks))


def read_json_array(pieces: Iterator[str], kind: Kind) -> Source:
    """Unlike the other kinds of text, an array is parsed whole."""
    content = bytearray()
    for piece in pieces:
        content += piece.encode()
        if len(content) > limits.JSON_ARRAY_BYTES:
            raise TooLarge(
                f"A JSON array may hold {limits.JSON_ARRAY_BYTES >> 20} MB. "
                "Put each record on its own line, as `jq -c '.[]'` does."
            )
    try:
        records = orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"Line {error.lineno} is not valid JSON: {error.msg} at character {error.colno}.") from None
    parts = ((records[start : start + BATCH_ROWS], start + 1) for start in range(0, len(records), BATCH_ROWS))
    return _source("JSON array", "Record", kind, ((part, range(one, one + len(part)), {}) for part, one in parts))


def json_column(values: list[Any]) -> Column:
    """The values as a delimited file would spell them, with their types."""
    found = set(map(type, values)) - {type(None)}
    if len(found) == 1:
        types = pl.repeat(_TYPE_NAMES.get(next(iter(found)), "other"), len(values), eager=True)
    else:
        names = [None if value in (None, "") else _TYPE_NAMES.get(type(value), "other") for value in values]
        types = pl.Series(names, dtype=pl.String)
    if found - {str}:
        values = [value if value is None or type(value) is str else _spell(value) for value in values]
    return Column(pl.Series(values, dtype=pl.String), types)


def _source(format: str, unit: str, kind: Kind, parsed: Iterator[Parsed]) -> Source:
    chunks = _chunks(parsed)
    first = next(chunks, None)
    exported = first is not None and are_export_names(kind, first.names)
    return Source(format, chain([first] if first else [], chunks), unit, typed=True, sparse=True, exported=exported)


def _chunks(parsed: Iterator[Parsed]) -> Iterator[Chunk]:
    names: list[str] = []
    for records, lines, problems in parsed:
        if set(map(type, records)) != {dict}:
            others = [line for line, record in zip(lines, records, strict=True) if type(record) is not dict]
            problems = dict.fromkeys(others, "is not a JSON object.") | problems
            records = [record if type(record) is dict else {} for record in records]
        names = list(dict.fromkeys(chain(names, chain.from_iterable(records))))
        if len(names) > limits.FILE_COLUMNS:
            raise InvalidInput(f"The file's records have more than {limits.FILE_COLUMNS:,} different keys.")
        rows = {LINE: list(lines), PROBLEM: list(map(problems.get, lines))}
        yield Chunk(names, pl.DataFrame(rows, {LINE: pl.UInt32, PROBLEM: pl.String}), partial(_column, records, names))


def _column(records: list[dict[str, Any]], names: list[str], index: int) -> Column:
    """A key that is left out is a null cell, and JSON's `null` an empty one."""
    name = names[index]
    values = [record.get(name) for record in records]
    if None in values:
        values = ["" if record.get(name, 0) is None else value for record, value in zip(records, values, strict=True)]
    return json_column(values)


def _parse_lines(block: str, first_line: int) -> Parsed:
    records, lines, problems = [], [], {}
    for line, text in enumerate(with_newlines(block).split("\n"), first_line):
        if len(text) > limits.LINE_BYTES:
            raise line_too_long(line)
        try:
            records.append(orjson.loads(text))
        except orjson.JSONDecodeError as error:
            if not text.strip() or re.match(_COMMENT, text.lstrip()):
                continue
            records.append(None)
            problems[line] = f"is not one whole JSON object: {error.msg} at character {error.pos + 1}."
        lines.append(line)
    return records, lines, problems


def _spell(value: Any) -> str:
    try:
        return orjson.dumps(value, default=str).decode()
    except orjson.JSONEncodeError:
        return "[[]]"  # nested too deeply, and refused like any other nested list
