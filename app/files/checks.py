"""Turning a chunk of text cells into values, under the same rules as records sent as JSON."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from app import limits
from app.data.fields import Field, Kind, Type
from app.data.values import EARLIEST, LATEST, NO_CONTROL_CHARACTERS
from app.files.conventions import Ambiguity, Conventions
from app.files.labels import read_labels
from app.files.numbers import DECIMAL, read_numbers
from app.files.source import LINE, PROBLEM
from app.files.times import DATE_ORDER, read_times

EMPTY = ["", "null", "NULL", "None", "NaT", "NA", "N/A", "n/a"]
"""Ways to leave out a number, time or flag. In an id or a text these are words like any other."""
FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
FLAGS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False)

_WORDS = (Type.ID, Type.REFERENCE, Type.TEXT, Type.LABELS)

Violations = list[tuple[pl.Series, str]]
"""The rows that break a rule, and the rule."""


@dataclass(frozen=True)
class _Cells:
    text: pl.Series  # null where empty
    lines: pl.Series
    conventions: Conventions

    def as_written(self, ambiguity: Ambiguity) -> str:
        choice = self.conventions.choice(ambiguity)
        return f" (the file is read with {ambiguity.option}={choice})" if choice else ""


def check_rows(kind: Kind, rows: pl.DataFrame, conventions: Conventions) -> pl.DataFrame:
    """The rows with their cells as values, and with PROBLEM saying what is first wrong with each.

    A problem quotes numbers, times, flags and choices, but never an id or a text.
    """
    for field in (field for field in kind.fields if field.name in rows.columns):
        text = rows[field.name]
        empty = text == "" if field.type in _WORDS else text.is_in(EMPTY)
        text = text.set(empty.fill_null(False), None) if empty.any() else text
        values, problems = _READERS[field.type](field, _Cells(text, rows[LINE], conventions))
        if field.required:
            rows = _note_problem(rows, text.is_null(), pl.lit(f"has no `{field.name}`."))
        for broken, rule in problems:
            shown = pl.lit("") if field.type in _WORDS else " = '" + pl.col(field.name).str.head(40) + "'"
            rows = _note_problem(rows, broken & text.is_not_null(), f"has `{field.name}`" + shown + f", which {rule}.")
        rows = rows.with_columns(values.alias(field.name))
    return rows


def _note_problem(rows: pl.DataFrame, broken: pl.Series, problem: pl.Expr) -> pl.DataFrame:
    return rows.with_columns(pl.col(PROBLEM).fill_null(pl.when(broken).then(problem))) if broken.any() else rows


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
    return flags.fill_null(field.default), [(flags.is_null(), "is neither true nor false")]


def _read_choice(field: Field, cells: _Cells) -> tuple[pl.Series, Violations]:
    choices = cells.text.str.to_lowercase()
    advice = f"is not one of {', '.join(field.choices)}. To give every row one, use set={field.name}:{field.choices[0]}"
    return choices, [(~choices.is_in(field.choices), advice)]


_READERS: dict[Type, Callable[[Field, _Cells], tuple[pl.Series, Violations]]] = {
    Type.ID: _read_id,
    Type.REFERENCE: _read_id,
    Type.TEXT: _read_text,
    Type.LABELS: _read_labels,
    Type.NUMBER: _read_number,
    Type.TIME: _read_time,
    Type.FLAG: _read_flag,
    Type.CHOICE: _read_choice,
}
