"""Turning a chunk of text cells into values, under the same rules as records sent as JSON."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import orjson
import polars as pl

from app import limits
from app.data.fields import MAX_INTEGER, Field, Type
from app.data.values import EARLIEST, LATEST, NO_CONTROL_CHARACTERS
from app.files.batches import DOCUMENTS, dtype_of
from app.files.conventions import Ambiguity, Conventions
from app.files.ids import IdColumn
from app.files.labels import read_labels
from app.files.numbers import DECIMAL, read_numbers
from app.files.source import LINE, PROBLEM, Column
from app.files.times import DATE_ORDER, NO_TIME, read_times

GIVEN = "+"
"""Before an optional field's name: the column that says which rows give it, rather than leave it to its default."""
EMPTY = ["", "null", "NULL", "None", "NaT", "NA", "N/A", "n/a"]
"""Ways to leave out a number, time or flag. In a text these are words like any other."""
FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)

_WORDS = (Type.ID, Type.REFERENCE, Type.TEXT, Type.LABELS)
_TAKES = {
    Type.NUMBER: ["number"],
    Type.TIME: ["number", "time"],
    Type.TEXT: ["number", "time", "flag"],
    Type.FLAG: ["flag"],
    Type.CHOICE: ["flag"],
    Type.LABELS: ["list"],
    Type.VECTOR: ["list"],
    Type.JSON: ["list", "object"],
    Type.ATTRIBUTES: ["object"],
}
"""In a format with types, what a field's value may be, apart from text and integers."""

Violations = list[tuple[pl.Series, str]]
"""The rows that break a rule, and the rule."""


@dataclass(frozen=True)
class ReadCells:
    values: pl.Series  # the field's default where a cell is empty
    filled: pl.Series
    problems: list[tuple[pl.Series, pl.Expr]]  # the rows that have one, and its description


@dataclass(frozen=True)
class _Cells:
    text: pl.Series  # null where empty
    lines: pl.Series
    conventions: Conventions

    def as_written(self, ambiguity: Ambiguity) -> str:
        choice = self.conventions.choice(ambiguity)
        return f" (the file is read with {ambiguity.option}={choice})" if choice else ""


def check_field(
    rows: pl.DataFrame,
    field: Field,
    column: Column,
    conventions: Conventions,
    ids: IdColumn | None = None,
    *,
    sparse: bool = False,
) -> pl.DataFrame:
    """The rows with the field's values, and with PROBLEM saying what is first wrong with each."""
    if ids:
        text, damage = ids.tidy(column.text)
        column = Column(text, column.types)
        for broken, rule in damage:
            rows = note_problem(rows, broken, _describe(field, text, rule, quoted=True))
    cells = read_cells(field, column, rows, conventions)
    for broken, problem in cells.problems:
        rows = note_problem(rows, broken, problem)
    if field.required:
        rows = note_problem(rows, ~cells.filled, pl.lit(f"has no `{field.name}`."))
    else:
        rows = rows.with_columns((column.text.is_not_null() if sparse else cells.filled).alias(GIVEN + field.name))
    return rows.with_columns(cells.values.alias(field.name))


def read_cells(field: Field, column: Column, rows: pl.DataFrame, conventions: Conventions) -> ReadCells:
    """A problem quotes numbers, times, flags and choices, but never an id or a text."""
    text, problems = column.text, []
    empty = text == "" if field.type in _WORDS else text.is_in(EMPTY)
    if field.type is Type.TIME and text.str.starts_with("000").any():
        empty |= text.str.contains(NO_TIME)
    if column.types is not None:
        wrong = ~column.types.is_in(["text", "integer", *_TAKES.get(field.type, ())]) & ~empty
        problems.append((wrong, pl.lit(f"has a value of the wrong type for `{field.name}`.")))
        empty |= wrong
    text = text.set(empty.fill_null(False), None) if empty.any() else text
    values, violations = _READERS[field.type](field, _Cells(text, rows[LINE], conventions))
    filled, quoted = text.is_not_null(), field.type not in (*_WORDS, *DOCUMENTS)
    problems += [(broken & filled, _describe(field, text, rule, quoted=quoted)) for broken, rule in violations]
    return ReadCells(values, filled, problems)


def note_problem(rows: pl.DataFrame, broken: pl.Series, problem: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(pl.col(PROBLEM).fill_null(pl.when(broken).then(problem))) if broken.any() else rows


def join_time(parts: Sequence[pl.Series]) -> pl.Series:
    """One cell from a date and a clock time, or from a year, month and day. Null where all of them are."""
    filled = [pl.lit(part).replace("", None) for part in parts]
    joined = pl.concat_str(filled, separator="-" if len(parts) == 3 else " ", ignore_nulls=True)
    return pl.select(pl.when(parts[0].is_not_null() | (joined != "")).then(joined)).to_series()


def _describe(field: Field, text: pl.Series, rule: str, *, quoted: bool) -> pl.Expr:
    shown = " = '" + pl.lit(text).str.head(40) + "'" if quoted else pl.lit("")
    return f"has `{field.name}`" + shown + f", which {rule}."


def _read_id(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    return cells.text, [
        (cells.text.str.len_chars() > limits.ID_CHARACTERS, f"is longer than {limits.ID_CHARACTERS} characters"),
        (~cells.text.str.contains(NO_CONTROL_CHARACTERS), "holds a tab, a line break or another control character"),
    ]


def _read_text(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    return cells.text.fill_null(""), [
        (cells.text.str.len_chars() > limits.TEXT_CHARACTERS, f"is longer than {limits.TEXT_CHARACTERS:,} characters"),
        (cells.text.str.contains("\0", literal=True), "holds a NUL character"),
    ]


def _read_labels(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    lists = read_labels(cells.text, cells.lines, cells.conventions)
    fit = pl.element().str.len_chars().is_between(1, limits.ID_CHARACTERS)
    sound = lists.list.eval(fit & pl.element().str.contains(NO_CONTROL_CHARACTERS)).list.all()
    return lists, [
        (lists.is_null(), 'is not a list such as a|b, {a,b} or ["a", "b"]'),
        (lists.list.len() > limits.LABELS, f"has more than {limits.LABELS:,} labels"),
        (~sound, f"has a label that is empty, holds a control character or exceeds {limits.ID_CHARACTERS} characters"),
    ]


def _read_number(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    numbers = read_numbers(cells.text, cells.lines, cells.conventions)
    least = -limits.NUMBER if field.minimum is None else field.minimum
    return numbers.fill_null(field.default or 0.0), [
        (numbers.is_null() | numbers.is_nan(), "is not a number" + cells.as_written(DECIMAL)),
        (~numbers.is_between(least, limits.NUMBER), f"is not between {least:g} and {limits.NUMBER:g}"),
    ]


def _read_time(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    times = read_times(cells.text, cells.lines, cells.conventions)
    advice = ". Write it as 2024-01-31T08:00:00Z or in Unix seconds"
    usable = times.is_between(EARLIEST, LATEST) | (times == field.default)  # Postgres writes `infinity`.
    return times.fill_null(field.default), [
        (times.is_null() | times.is_nan(), "is not a time" + cells.as_written(DATE_ORDER) + advice),
        (~usable, "is not between the years 1 and 9999" + advice),
    ]


def _read_flag(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    flags = cells.text.str.to_lowercase().replace_strict(FLAGS, default=None, return_dtype=pl.Boolean)
    values = flags if field.default is None else flags.fill_null(field.default)
    return values, [(flags.is_null(), "is neither true nor false")]


def _read_choice(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    if True in field.choices:
        return _read_flag(field, cells)
    given, choices = cells.text.str.to_lowercase(), [choice for choice in field.choices if choice]
    advice = f"is not one of {', '.join(choices)}. To give every row one, use set={field.name}:{choices[0]}"
    return given, [(~given.is_in(choices), advice)]


def _read_integer(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    numbers = cells.text.str.strip_suffix(".0").cast(pl.Int64, strict=False)
    usable = numbers.is_between(0, MAX_INTEGER).fill_null(False)
    return numbers.fill_null(field.default), [(~usable, f"is not a whole number from 0 to {MAX_INTEGER:,}")]


def _read_vector(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    """As JSON, pgvector, Postgres's arrays or numpy print it."""
    numbers = cells.text.str.strip_chars("[]{}() \n").str.extract_all(r"[^,|\s]+").cast(dtype_of(field), strict=False)
    usable = numbers.list.eval((pl.element().abs() <= limits.NUMBER).fill_null(False)).list.all()
    return numbers, [
        (~usable, f"is not a list of numbers within ±{limits.NUMBER:g}"),
        (
            ~numbers.list.len().is_between(1, limits.VECTOR_LENGTH),
            f"does not have 1 to {limits.VECTOR_LENGTH:,} numbers",
        ),
    ]


def _read_document(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    """The cells that are JSON of the default's shape: an object, or an array of objects."""

    def fits(text: str) -> bool:
        try:
            value: Any = orjson.loads(text)
            orjson.dumps(value)  # which refuses a depth that `loads` takes
        except (orjson.JSONDecodeError, orjson.JSONEncodeError):
            return False
        parts = value if isinstance(value, list) else [value]
        return type(value) is type(field.default) and all(isinstance(part, dict) for part in parts)

    usable = pl.Series([text is not None and fits(text) for text in cells.text.to_list()], dtype=pl.Boolean)
    shape = "object" if isinstance(field.default, dict) else "array of objects"
    documents = cells.text.set(~usable, None).fill_null(orjson.dumps(field.default).decode())
    return documents, [(~usable, f"is not a JSON {shape}")]


_READERS: dict[Type, Callable[[Field, _Cells], tuple[pl.Series, Violations]]] = {
    Type.ID: _read_id,
    Type.REFERENCE: _read_id,
    Type.TEXT: _read_text,
    Type.LABELS: _read_labels,
    Type.NUMBER: _read_number,
    Type.TIME: _read_time,
    Type.FLAG: _read_flag,
    Type.CHOICE: _read_choice,
    Type.INTEGER: _read_integer,
    Type.VECTOR: _read_vector,
    Type.JSON: _read_document,
    Type.ATTRIBUTES: _read_document,
}
