"""A filter as a tree. Trees are hashable, so that equal filters share a mask."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Field:
    """A built-in field or an attribute of the listed records."""

    name: str


@dataclass(frozen=True)
class ViewerField:
    """`user.NAME`, until `bind` puts its value in."""

    name: str


@dataclass(frozen=True)
class Constant:
    value: Any
    """A number, a flag, a text, a tuple of numbers or of texts, or None for a value that is missing."""


Operand = Field | ViewerField | Constant


@dataclass(frozen=True)
class Comparison:
    """False if either side is missing. A tuple of texts on the left of `in` asks for any of them."""

    left: Operand
    operator: str
    right: Operand


@dataclass(frozen=True)
class Junction:
    """`and` or `or` of its parts, or `not` of its only one."""

    operator: str
    parts: tuple["Condition", ...]


Condition = Comparison | Junction


def all_of(conditions: list[Condition]) -> Condition:
    return conditions[0] if len(conditions) == 1 else Junction("and", tuple(conditions))


def bind(condition: Condition, read: Callable[[str], Any]) -> Condition:
    """The condition with the viewer's values in place of their names."""
    if isinstance(condition, Junction):
        return Junction(condition.operator, tuple(bind(part, read) for part in condition.parts))
    sides = condition.left, condition.right
    if not any(isinstance(side, ViewerField) for side in sides):
        return condition
    left, right = (Constant(read(side.name)) if isinstance(side, ViewerField) else side for side in sides)
    return Comparison(left, condition.operator, right)
