"""Fields as typed columns, and conditions evaluated over them with numpy."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import reduce
from typing import Any

import numpy as np

from app.data.rows import Array, Mask, grown
from app.lists.filters.conditions import Comparison, Condition, Constant, Field, Junction
from app.models.arrays import pair_keys, split_keys

OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": lambda left, right: (left < right) | (left > right),  # Unlike !=, this is false for NaN.
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "in": lambda left, right: left in right,
    "not in": lambda left, right: left not in right,
}
MISSING = 0


class NumberColumn:
    """Numbers, times or flags, by the record's number. NaN is missing."""

    def __init__(self) -> None:
        self.values = np.empty(0)

    def write(self, numbers: Array, values: list[Any]) -> None:
        self.values = grown(self.values, int(numbers.max(initial=-1)) + 1, np.nan)
        self.values[numbers] = np.array(values, float)


class TextColumn:
    """Texts or tuples of texts, dictionary-encoded: `codes` by the record's number, `distinct` by code."""

    def __init__(self) -> None:
        self.codes = np.empty(0, np.int32)
        self.distinct: list[Any] = [None]
        self._code_of: dict[Any, int] = {None: MISSING}
        self._tuples_with: dict[str, list[int]] = defaultdict(list)

    def write(self, numbers: Array, values: list[Any]) -> None:
        self.codes = grown(self.codes, int(numbers.max(initial=-1)) + 1, MISSING)
        self.codes[numbers] = [self._encode(value) for value in values]

    def holds_any(self, texts: Iterable[str], rows: Array | slice) -> Mask:
        """Which rows are one of these texts, or a tuple with one."""
        wanted = np.zeros(len(self.distinct), bool)
        for text in texts:
            wanted[self._code_of.get(text) or self._tuples_with.get(text, [])] = True
        return wanted.take(self.codes[rows])

    def _encode(self, value: Any) -> int:
        if value not in self._code_of:
            self._code_of[value] = len(self.distinct)
            self.distinct.append(value)
            for text in value if isinstance(value, tuple) else ():
                self._tuples_with[text].append(self._code_of[value])
        return self._code_of[value]


Columns = Mapping[Field, NumberColumn | TextColumn]


def fields_in(condition: Condition) -> set[Field]:
    if isinstance(condition, Junction):
        return set().union(*map(fields_in, condition.parts))
    return {side for side in (condition.left, condition.right) if isinstance(side, Field)}


def evaluate(condition: Condition, columns: Columns, rows: Array | slice) -> Any:
    """A mask over `rows`, or one flag for them all if the condition reads no column. The viewer must be bound."""
    if isinstance(condition, Comparison):
        return _compare(condition, columns, rows)
    parts = (evaluate(part, columns, rows) for part in condition.parts)
    if condition.operator == "not":
        return np.logical_not(next(parts))
    return reduce(np.logical_and if condition.operator == "and" else np.logical_or, parts)


def _compare(comparison: Comparison, columns: Columns, rows: Array | slice) -> Any:
    name, operands = comparison.operator, (comparison.left, comparison.right)
    sides: list[Any] = [side.value if isinstance(side, Constant) else columns[side] for side in operands]  # type: ignore[index]
    if any(side is None for side in sides):
        return False
    if any(isinstance(side, TextColumn) for side in sides):
        return _compare_texts(name, sides, rows)
    left, right = (side.values[rows] if isinstance(side, NumberColumn) else side for side in sides)
    if name in ("in", "not in") and isinstance(left, np.ndarray):
        return np.isin(left, right, invert=name == "not in") & ~np.isnan(left)
    return OPERATORS[name](left, right)


def _compare_texts(name: str, sides: list[Any], rows: Array | slice) -> Mask:
    constants = [side for side in sides if not isinstance(side, TextColumn)]
    if constants and name in ("==", "!=", "in", "not in"):
        column = next(side for side in sides if isinstance(side, TextColumn))
        found = column.holds_any(constants[0] if isinstance(constants[0], tuple) else constants, rows)
        return found if name in ("==", "in") else ~found & (column.codes[rows] != MISSING)

    # An order, or two columns: Python compares each distinct pair of values once.
    (left, left_codes), (right, right_codes) = (
        (side.distinct, side.codes[rows]) if isinstance(side, TextColumn) else ([None, side], np.array([1]))
        for side in sides
    )
    pairs, pair_of_row = np.unique(pair_keys(left_codes, right_codes), return_inverse=True)
    codes = zip(*(half.tolist() for half in split_keys(pairs)), strict=True)
    holds = [MISSING not in (one, other) and OPERATORS[name](left[one], right[other]) for one, other in codes]
    return np.array(holds, bool)[pair_of_row]
