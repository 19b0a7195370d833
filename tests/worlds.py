"""Worlds built in memory, for tests of models. Ids are numbered in order of first appearance."""

import numpy as np

from app.data.attributes import type_of
from app.data.encodings import as_text
from app.data.fields import NOBODY, Type
from app.data.kinds import STORED_KINDS
from app.data.rows import Rows
from app.data.scale import infer_scale
from app.data.tables import Change, Frame
from app.data.vectors import VECTOR_FIELD
from app.data.world import Snapshot, World

NOW = 2_000_000_000.0


def make_world(*, now=NOW, **records):
    """`make_world(ratings=[{"user": "ana", "item": "a", "value": 5}])`. Times are Unix seconds; unknown if left out."""
    numbers = {name: {} for name, kind in STORED_KINDS.items() if kind.numbered}
    records["field_types"] = _field_types(records.items())
    stored = {name: {} for name in STORED_KINDS}
    for name, rows in records.items():
        kind = STORED_KINDS[name]
        for record in rows:
            for space, value in _names(kind, record):
                numbers[space].setdefault(value, len(numbers[space]))
            stored[name].setdefault(tuple(record.get(field) for field in kind.key), {}).update(record)
    frames = {}
    for name, kind in STORED_KINDS.items():
        rows = list(stored[name].values())
        if kind.numbered:
            rows = [stored[name].get((id_,), {"id": id_, "present": name != "questions"}) for id_ in numbers[name]]
        change = _change(kind, rows, lambda space, value: numbers[space][value])
        frames[name] = Frame.build(kind, change.rows, change.texts)
    return World(Snapshot(frames, now, infer_scale(frames["ratings"].rows.value, frames["ratings"].rows.user)))


def write(world, name, *records, removed=False):
    """Apply records as changes since the snapshot. A record with an id is replaced whole."""
    kind = STORED_KINDS[name]

    def number(space, value):
        entities = getattr(world, space)
        if entities.number(value) == NOBODY:
            blank = {"id": value, "type": "text"} if space == "field_types" else {"id": value}
            world.apply(_change(entities.kind, [blank], lambda *_: len(entities)), world.now)
        return entities.number(value)

    if name != "field_types" and (types := _field_types([(name, records)])):
        write(world, "field_types", *types)
    world.apply(_change(kind, records, number, removed), world.now)


def _field_types(records_by_kind):
    types = {}
    for name, records in records_by_kind:
        for record in records:
            for attribute, value in record.get("attributes", {}).items():
                types[f"{name}.{attribute}"] = {"type": type_of(value)}
            if record.get("vector") is not None:
                types[VECTOR_FIELD] = {"type": "vector", "length": len(record["vector"])}
    return [{"id": id_, **fields} for id_, fields in types.items()]


def _names(kind, record):
    if kind.numbered:
        yield kind.name, record["id"]
    yield from ((field.refers, record[field.name]) for field in kind.references if record.get(field.name) is not None)


def _change(kind, records, number, removed=False):
    def held(field, value):
        if field.type is Type.REFERENCE:
            return NOBODY if value is None else number(field.refers, value)
        value = field.default if value is None else value
        if field.type is Type.CHOICE:
            return field.choices.index(value) if value is not None or None in field.choices else 0
        return as_text(field, value)

    columns = {field.name: [held(field, record.get(field.name)) for record in records] for field in kind.fields}
    if kind.numbered:
        columns["n"] = [number(kind.name, record["id"]) for record in records]
        columns["present"] = [record.get("present", True) for record in records]
    rows = Rows(**{name: np.array(columns[name], dtype) for name, dtype in kind.dtypes.items()})
    return Change(kind, rows, {name: columns[name] for name in kind.texts}, removed)
