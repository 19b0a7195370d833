"""Holding attributes and vectors to the type and length that their first write fixed."""

from collections.abc import Sequence

import numpy as np
import orjson
from sqlalchemy import Connection

from app import limits
from app.data.attributes import Attributes, check_attributes, type_of, types_among
from app.data.fields import Kind
from app.data.kinds import FIELD_TYPES, ITEMS, VALUE_TYPES
from app.data.vectors import VECTOR_FIELD
from app.errors import InvalidInput
from app.store.log import Write


def read_attribute_types(db: Connection, kind: Kind) -> dict[str, str]:
    return types_among(kind, {id_: type_ for id_, type_ in db.exec_driver_sql("SELECT id, type FROM field_types")})  # noqa: C416


def read_vector_length(db: Connection) -> int:
    """0 if none is fixed."""
    return db.exec_driver_sql("SELECT length FROM field_types WHERE id = %s", (VECTOR_FIELD,)).scalar() or 0


def merge_attributes(
    write: Write, kind: Kind, ids: Sequence[str], numbers: Sequence[int], given: Sequence[Attributes]
) -> list[Attributes]:
    """Each record's attributes once the given ones are merged into those stored, and those earlier in the batch."""
    _fix_types(write, kind, ids, given)
    stored = write.db.exec_driver_sql(
        f"SELECT n, attributes FROM {kind.name} WHERE n = ANY(%b::int4[]) AND attributes <> '{{}}'",
        (np.array(numbers, np.int32),),
    )
    current = {number: orjson.loads(text) for number, text in stored}
    for id_, number, changes in zip(ids, numbers, given, strict=True):
        earlier = current.get(number, {})
        current[number] = {name: value for name, value in (earlier | changes).items() if value is not None}
        try:
            if earlier:
                check_attributes(kind, current[number])
        except ValueError as error:
            raise InvalidInput(f"{id_!r}, attributes: with those that are stored, {error}.") from None
    return [current[number] for number in numbers]


def fix_vector_length(write: Write, ids: Sequence[str], vectors: Sequence[Sequence[float] | None]) -> None:
    length = fixed = read_vector_length(write.db)
    for id_, vector in zip(ids, vectors, strict=True):
        if vector is not None and len(vector) != (length := length or len(vector)):
            raise InvalidInput(
                f"{id_!r}, vector: has {len(vector)} numbers, and the other items' have {length}. "
                "To change the embedding model, first send DELETE /v1/vectors."
            )
    if length != fixed:
        _declare(write, VECTOR_FIELD, "vector", length)


def clear_vectors(write: Write) -> int:
    """Remove every item's vector and free their length. Counts the items."""
    _declare(write, VECTOR_FIELD, "vector", 0)
    return write.logged(ITEMS, "UPDATE items SET vector = '' WHERE vector <> ''", [])


def _fix_types(write: Write, kind: Kind, ids: Sequence[str], given: Sequence[Attributes]) -> None:
    types = read_attribute_types(write.db, kind)
    for id_, attributes in zip(ids, given, strict=True):
        for name, value in attributes.items():
            if value is None or types.get(name) == type_of(value):
                continue
            if name in types:
                raise InvalidInput(
                    f"{id_!r}, attributes: `{name}` is a {type_of(value)}, but was first written as a {types[name]}."
                )
            if len(types) >= limits.ATTRIBUTE_NAMES:
                raise InvalidInput(
                    f"{id_!r}, attributes: `{name}` is new, and {kind.name} have their {len(types)} names already."
                )
            types[name] = type_of(value)
            _declare(write, f"{kind.name}.{name}", types[name])


def _declare(write: Write, id_: str, value_type: str, length: int = 0) -> None:
    write.logged(
        FIELD_TYPES,
        "INSERT INTO field_types (n, id, type, length) SELECT coalesce(max(n), -1) + 1, %s, %s, %s FROM field_types "
        "ON CONFLICT (id) DO UPDATE SET length = excluded.length",
        [id_, VALUE_TYPES.index(value_type), length],
    )
