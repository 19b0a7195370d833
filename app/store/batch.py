"""Records on their way in, column by column, and the same as SQL parameters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any

import numpy as np
import orjson

from app.data.encodings import as_text
from app.data.fields import NOBODY, UNKNOWN_TIME, Field, Kind, Type
from app.data.kinds import EDGES
from app.data.rows import Array

# For each field type: the column as a parameter, and one of its values as it is stored.
_TEXTS = "json_array_elements_text(%s::json)"
SQL = {
    Type.ID: (_TEXTS, "{}"),
    Type.TEXT: (_TEXTS, "{}"),
    Type.LABELS: (_TEXTS, "string_to_array({}, chr(31))"),
    Type.REFERENCE: ("unnest(%b::int4[])", f"nullif({{}}, {NOBODY})"),
    Type.NUMBER: ("unnest(%b::float8[])", "{}"),
    Type.FLAG: ("unnest(%b::bool[])", "{}"),
    Type.TIME: ("unnest(%b::float8[])", "to_timestamp({})"),
    Type.CHOICE: ("unnest(%b::int2[])", "{}"),
    Type.INTEGER: ("unnest(%b::int4[])", "{}"),
    Type.JSON: (_TEXTS, "{}"),
    Type.ATTRIBUTES: (_TEXTS, "{}"),
    Type.VECTOR: (_TEXTS, "{}"),
}


@dataclass(frozen=True, eq=False)
class Batch:
    """Valid records of one kind that all give the same fields."""

    kind: Kind
    columns: Mapping[str, Any]
    """A list or an array for each field given. Ids are text, and times are Unix seconds."""
    default_at: float | Array = UNKNOWN_TIME
    """The time of a record that gives none: one for all, or one for each."""
    stamped: bool = False
    """Whether every key holds a time that the server has just given it, and so is almost surely new."""

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def take(self, positions: list[int]) -> "Batch":
        kept = {name: [column[position] for position in positions] for name, column in self.columns.items()}
        return Batch(self.kind, kept, np.broadcast_to(self.default_at, len(self))[positions])

    def rounds(self) -> list[list[int]]:
        """The positions of the first record with each key, then those of the second, and so on."""
        rounds: list[list[int]] = []
        seen: Counter[Any] = Counter()
        for position, key in enumerate(zip(*(self.columns[name] for name in self.kind.key), strict=True)):
            if seen[key] == len(rounds):
                rounds.append([])
            rounds[seen[key]].append(position)
            seen[key] += 1
        return rounds

    def with_columns(self, **columns: Any) -> "Batch":
        return Batch(self.kind, {**self.columns, **columns}, self.default_at)

    def canonical(self) -> "Batch":
        """With each friendship spelled from the lower id to the higher, so that it has one key."""
        if self.kind is not EDGES:
            return self
        ends = zip(self.columns["source"], self.columns["target"], self.columns["kind"], strict=True)
        sources, targets = zip(*((b, a) if b < a and kind == "friend" else (a, b) for a, b, kind in ends), strict=True)
        return self.with_columns(source=sources, target=targets)


def batches_of(
    kind: Kind, records: Sequence[Mapping[str, Any]], default_at: float = UNKNOWN_TIME, stamped: bool = False
) -> list[Batch]:
    """A batch for each set of fields that the records give."""
    groups = [records] if len(set(map(tuple, records))) == 1 else _by_fields(kind, records)
    return [
        Batch(kind, {name: list(map(itemgetter(name), group)) for name in group[0]}, default_at, stamped)
        for group in groups
    ]


def _by_fields(kind: Kind, records: Sequence[Mapping[str, Any]]) -> Sequence[Sequence[Mapping[str, Any]]]:
    """Records with one key stay in order."""
    groups: list[list[Mapping[str, Any]]] = []
    latest_with_fields: dict[frozenset[str], int] = {}
    latest_with_key: dict[Any, int] = {}
    for record in records:
        fields, key = frozenset(record), frozenset(record.get(name) for name in kind.key)
        group = latest_with_fields.get(fields, -1)
        if group < latest_with_key.get(key, 0):
            group = latest_with_fields[fields] = len(groups)
            groups.append([])
        groups[group].append(record)
        latest_with_key[key] = group
    return groups


def join(batches: Sequence[Batch], sizes: Sequence[int]) -> Batch:
    """Batches of one kind, with the same fields and one `default_at` each, as one."""
    first = batches[0]
    columns = {name: list(chain.from_iterable(batch.columns[name] for batch in batches)) for name in first.columns}
    return Batch(first.kind, columns, np.repeat([batch.default_at for batch in batches], sizes))


def as_parameter(field: Field, column: Any) -> Array | str:
    """A column in the form that `given_sql` reads. References are numbers by now."""
    if field.type in (Type.LABELS, Type.JSON, Type.ATTRIBUTES, Type.VECTOR):
        column = [as_text(field, value) for value in column]
    elif field.type is Type.CHOICE:
        return np.fromiter(map(field.choices.index, column), np.int16)
    if SQL[field.type][0] == _TEXTS:
        return orjson.dumps(column).decode()
    return np.asarray(
        column, {Type.REFERENCE: np.int32, Type.INTEGER: np.int32, Type.FLAG: bool}.get(field.type, np.float64)
    )


def given_sql(fields: Sequence[Field]) -> str:
    """A subquery that turns one parameter for each field into rows of stored values, with their `arrival` order."""
    names = ", ".join(f'"{field.name}"' for field in fields)
    columns = ", ".join(SQL[field.type][0] for field in fields)
    values = ", ".join(SQL[field.type][1].format(f'"{field.name}"') + f' AS "{field.name}"' for field in fields)
    return f"(SELECT {values}, arrival FROM ROWS FROM ({columns}) WITH ORDINALITY AS sent({names}, arrival)) AS given"
