"""The terms in which record kinds are declared."""

import enum
import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

UNKNOWN_TIME = -math.inf
NEVER = math.inf
DAY = 86_400  # seconds
NOBODY = -1
"""The number in a reference that is not set, and of a name that Kith has not seen."""
LABEL_SEPARATOR = "\x1f"
MAX_INTEGER = 2**31 - 1


class Type(enum.Enum):
    ID = enum.auto()  # the record's own name
    REFERENCE = enum.auto()  # the name of a record of the kind `refers`; held as that record's number
    TEXT = enum.auto()
    LABELS = enum.auto()  # a list of short texts
    NUMBER = enum.auto()
    FLAG = enum.auto()
    TIME = enum.auto()  # Unix seconds; `null` is the field's default, UNKNOWN_TIME or NEVER
    CHOICE = enum.auto()  # one of `choices`; held as its index. If it is optional, the first choice is None.
    INTEGER = enum.auto()  # from 0 to MAX_INTEGER
    JSON = enum.auto()  # an object or an array, like its default; held as JSON text
    ATTRIBUTES = enum.auto()  # a flat object that writes merge into; held as JSON text
    VECTOR = enum.auto()  # numbers, or None; held as base64 text


DTYPES = {
    Type.REFERENCE: "i4",
    Type.NUMBER: "f4",
    Type.FLAG: "?",
    Type.TIME: "f8",
    Type.CHOICE: "i2",
    Type.INTEGER: "i4",
}


@dataclass(frozen=True)
class Field:
    name: str
    type: Type
    description: str
    default: Any = field(default=None, hash=False)
    required: bool = False
    refers: str = ""
    choices: tuple[Any, ...] = ()
    minimum: float | None = None


@dataclass(frozen=True, eq=False)
class Kind:
    name: str
    description: str
    key: tuple[str, ...]
    fields: tuple[Field, ...]
    example: dict[str, Any]
    scope: str = "write"
    """What a key needs to write it."""
    most_records: int | None = None
    """For the kinds that every request may have to consult."""
    replaced_whole: bool = False
    """Whether a field that a write leaves out returns to its default, rather than keeping its value."""

    def __getitem__(self, name: str) -> Field:
        return self._by_name[name]

    def get(self, name: str) -> Field | None:
        return self._by_name.get(name)

    @cached_property
    def _by_name(self) -> dict[str, Field]:
        return {field.name: field for field in self.fields}

    @cached_property
    def numbered(self) -> bool:
        """Whether a record has an id of its own, and with it a permanent number `n`."""
        return self.key == ("id",)

    @cached_property
    def dated(self) -> bool:
        return "at" in self._by_name

    @cached_property
    def latest_wins(self) -> bool:
        """Whether `at` decides between two records with one key. Otherwise the last to arrive wins."""
        return not self.numbered and "at" not in self.key

    @cached_property
    def references(self) -> tuple[Field, ...]:
        return tuple(field for field in self.fields if field.type is Type.REFERENCE)

    @cached_property
    def dtypes(self) -> dict[str, str]:
        """The numeric columns, by name."""
        own = {"n": "i4", "present": "?"} if self.numbered else {}
        return own | {field.name: DTYPES[field.type] for field in self.fields if field.type in DTYPES}

    @cached_property
    def texts(self) -> tuple[str, ...]:
        """The other columns. `values.as_text` gives the form in which they are held."""
        return tuple(field.name for field in self.fields if field.type not in DTYPES)
