"""Attributes: an app's own fields on users, items and communities. A name's first write fixes its type."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import orjson

from app import limits
from app.data.fields import Kind
from app.data.kinds import VALUE_TYPES
from app.data.rows import Array
from app.data.tables import EntityTable

if TYPE_CHECKING:
    from app.data.world import World

Attributes = dict[str, Any]
MODERATION_PREFIX = "_"
"""A name that starts with this is evidence for moderation, and no filter or list may read it."""


def attributes_of(table: EntityTable, numbers: Array | Sequence[int]) -> list[Attributes]:
    """The current attributes of these records, including those for moderation only."""
    return orjson.loads(f"[{','.join(table.text('attributes', numbers))}]")


def attribute_types(world: "World", kind: Kind) -> dict[str, str]:
    """`number`, `text`, `flag` or `list`, for each name that was ever written on this kind of record."""
    rows = world.field_types.rows
    return types_among(kind, dict(zip(world.field_types.names(rows.n), rows.type.tolist(), strict=True)))


def types_among(kind: Kind, field_types: dict[str, int]) -> dict[str, str]:
    """The same, from the `type` of each id in `field_types`."""
    prefix = f"{kind.name}."
    types = {
        id_.removeprefix(prefix): VALUE_TYPES[type_] for id_, type_ in field_types.items() if id_.startswith(prefix)
    }
    return {name: type_ for name, type_ in types.items() if type_ != "vector"}


def type_of(value: Any) -> str:
    return {bool: "flag", str: "text", list: "list"}.get(type(value), "number")


def check_attributes(kind: Kind, attributes: Attributes) -> Attributes:
    """Return a record's attributes, or raise a ValueError that names the first wrong one."""
    if len(attributes) > limits.ATTRIBUTES:
        raise ValueError(f"a record may have at most {limits.ATTRIBUTES} attributes")
    for name, value in attributes.items():
        if not name.isidentifier() or len(name) > limits.ATTRIBUTE_NAME_CHARACTERS:
            raise ValueError(
                f"{name[:80]!r} is no attribute's name: use up to {limits.ATTRIBUTE_NAME_CHARACTERS} letters, digits "
                "and underscores, and no digit first"
            )
        if any(name == field.name for field in kind.fields):
            raise ValueError(f"`{name}` is a field of {kind.name}: send it as one, or name the attribute otherwise")
        if problem := _problem_with(value):
            raise ValueError(f"`{name}` {problem}")
    if len(orjson.dumps(attributes)) > limits.ATTRIBUTE_BYTES:
        raise ValueError(f"a record's attributes may take at most {limits.ATTRIBUTE_BYTES:,} bytes as JSON")
    return attributes


def _problem_with(value: Any) -> str | None:
    if value is None or isinstance(value, bool | str):
        return None
    if isinstance(value, int | float):
        return None if abs(value) <= limits.NUMBER else f"should be a number within ±{limits.NUMBER:g}"
    if isinstance(value, list) and all(isinstance(element, str) for element in value):
        return None
    return "should be a number, a text, true or false, or a list of texts"
