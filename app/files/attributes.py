"""Columns as typed attributes, and the types that a file's attributes and vectors must keep to."""

import re
from dataclasses import dataclass, field
from typing import Any

import orjson
import polars as pl

from app import limits
from app.data.attributes import Attributes, check_attributes, type_of
from app.data.fields import Field, Kind, Type
from app.errors import InvalidInput
from app.files.checks import EMPTY, GIVEN, note_problem, read_cells
from app.files.column_options import ColumnOptions
from app.files.conventions import Conventions
from app.files.ids import unwrap
from app.files.source import PROBLEM, Column, Source

_FIELD_TYPES = {"number": Type.NUMBER, "text": Type.TEXT, "flag": Type.FLAG, "list": Type.LABELS}
_NATIVE_TYPES = {"integer": "number", "number": "number", "flag": "flag", "list": "list"}
_CURRENCY = r"\p{Sc}"
_NUMBER = r"^[-+−]?(?:\d+|\d{1,3}(?:[.,'’\s]\d{3})+)?(?:[.,]\d+)?(?:[eE][-+]?\d+)?$"
_CODE = r"^0\d|^\d{16}"  # a number would lose a digit of it
_CODE_NAME = re.compile(r"(?:^|_)(?:id|sku|code|barcode|zip|postcode|isbn\d*|ean|upc|gtin|phone)$")


@dataclass(frozen=True)
class StoredTypes:
    """What earlier writes have fixed."""

    attributes: dict[str, str] = field(default_factory=dict)
    vector_length: int = 0


class AttributeReader:
    """Makes each row's attributes one JSON object, from its `attributes` field and the columns that are kept."""

    def __init__(
        self, kind: Kind, source: Source, asked: ColumnOptions, conventions: Conventions, stored: StoredTypes
    ) -> None:
        self._kind, self._source, self._conventions = kind, source, conventions
        self._types = dict(stored.attributes)
        self.column_types: dict[str, str] = {}
        for name, stated in asked.attributes.items():
            if stated and self._types.setdefault(name, stated) != stated:
                raise InvalidInput(
                    f"`attributes` has {name}:{stated}, but it was first written as a {self._types[name]}."
                )

    def read(self, rows: pl.DataFrame, columns: dict[str, Column]) -> pl.DataFrame:
        objects = rows["attributes"].to_list() if "attributes" in rows.columns else ["{}"] * len(rows)
        records: list[Attributes] = list(map(orjson.loads, objects))
        for name, column in columns.items():
            rows, values = self._read_column(rows, name, column)
            for record, value, text in zip(records, values, column.text.to_list(), strict=False):
                if text is not None or not self._source.sparse:
                    record[name] = value
        problems = [problem or self._problem(record) for record, problem in zip(records, rows[PROBLEM], strict=True)]
        return rows.with_columns(
            pl.Series("attributes", [orjson.dumps(record).decode() for record in records], pl.String),
            pl.Series(PROBLEM, problems, pl.String),
            pl.lit(True).alias(GIVEN + "attributes"),
        )

    def merge(self, objects: list[str]) -> str:
        """The attributes of one record's rows. In a table, an empty cell changes nothing and lists are gathered."""
        merged: Attributes = {}
        for name, value in (pair for text in objects for pair in orjson.loads(text).items()):
            earlier = None if self._source.sparse else merged.get(name)
            if isinstance(earlier, list) and value:
                value = list(dict.fromkeys(earlier + value))
            merged[name] = earlier if value is None else value
        if problem := self._problem(merged):
            raise InvalidInput(f"A record that is merged from {len(objects):,} rows {problem}")
        return orjson.dumps(merged).decode()

    def _read_column(self, rows: pl.DataFrame, name: str, column: Column) -> tuple[pl.DataFrame, list[Any]]:
        """The rows with this column's problems, and its values: none while the column has shown no type."""
        try:
            check_attributes(self._kind, {name: None})
        except ValueError as error:
            raise InvalidInput(f"A column cannot be kept: {error}. Rename or skip it with `columns`.") from None
        type_name = self._types.get(name) or _infer_type(name, column)
        if type_name is None:
            return rows, []
        self.column_types[name] = type_name
        if name not in self._types and (problem := self._declare(name, type_name)):
            raise InvalidInput(f"The file {problem}")
        if column.types is None and type_name != "list":
            column = Column(_without_currency(column.text) if type_name == "number" else unwrap(column.text))
        cells = read_cells(Field(name, _FIELD_TYPES[type_name], ""), column, rows, self._conventions)
        for broken, description in cells.problems:
            advice = f" To keep any value, say attributes={name}:text." if type_name != "text" else ""
            rows = note_problem(rows, broken, description + advice)
        values = pl.select(pl.when(cells.filled).then(cells.values)).to_series().to_list()
        if type_name == "number":
            values = [
                int(one) if one is not None and one.is_integer() and abs(one) <= limits.NUMBER else one
                for one in values
            ]
        return rows, values

    def _problem(self, record: Attributes) -> str | None:
        try:
            check_attributes(self._kind, record)
        except ValueError as error:
            return f"has wrong attributes: {error}."
        for name, value in record.items():
            if value is not None and self._types.get(name) != type_of(value):
                if name in self._types:
                    return f"has `{name}` as a {type_of(value)}, but it was first written as a {self._types[name]}."
                if problem := self._declare(name, type_of(value)):
                    return problem
        return None

    def _declare(self, name: str, type_name: str) -> str | None:
        if len(self._types) >= limits.ATTRIBUTE_NAMES:
            return f"has the new attribute `{name}`, but {self._kind.name} have their {len(self._types)} names already."
        self._types[name] = type_name
        return None


def _infer_type(name: str, column: Column) -> str | None:
    """The type that most cells have. The others then fail their check, so a stray word cannot make prices text."""
    filled = column.text.is_not_null() & (column.text != "")
    if column.types is not None:
        counts = column.types.filter(filled).replace_strict(_NATIVE_TYPES, default="text").value_counts(sort=True)
        return counts.item(0, 0) if len(counts) else None
    cells = column.text.filter(filled & ~column.text.is_in(EMPTY))
    if cells.is_empty():
        return "text" if filled.any() else None
    words, half = cells.str.to_lowercase(), len(cells) / 2
    if words.is_in(["true", "false", "yes"]).any() and words.is_in(["true", "false", "yes", "no"]).sum() > half:
        return "flag"
    if cells.str.contains(r"""^\[(?:\]$|\s*["'])|^\{[^:]*\}$|[^|\s]\|[^|\s]""").sum() > len(cells) / 10:
        return "list"
    if _CODE_NAME.search(name) or cells.str.contains(_CODE).any():
        return "text"
    return "number" if cells.str.replace(_CURRENCY, "").str.strip_chars().str.contains(_NUMBER).sum() > half else "text"


def _without_currency(cells: pl.Series) -> pl.Series:
    """`$19.99` is a number, provided that the column keeps to one currency."""
    if cells.str.extract(_CURRENCY, 0).drop_nulls().n_unique() != 1:
        return cells
    return cells.str.replace(_CURRENCY, "").str.strip_chars()
