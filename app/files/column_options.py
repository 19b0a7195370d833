"""The options that say what a file's columns hold, parsed: `columns`, `set` and `attributes`."""

import re
from dataclasses import dataclass, field
from itertools import chain
from typing import get_args

from app.data.fields import Kind
from app.errors import InvalidInput
from app.files.choices import AttributeType
from app.files.options import Options

SKIP = "_"
ATTRIBUTE = "."
"""A column's target is a field's name, SKIP, or an attribute's name after this prefix."""


@dataclass(frozen=True)
class ColumnOptions:
    in_order: list[str] = field(default_factory=list)  # each column's target
    by_name: dict[str, str] = field(default_factory=dict)  # the targets of some of the file's own names
    constants: dict[str, str] = field(default_factory=dict)  # by field
    attributes: dict[str, str | None] = field(default_factory=dict)  # with the type, where that is stated
    other_attributes: bool = False  # `attributes=*`

    def names(self, target: str) -> bool:
        """Whether `columns` says which column holds this."""
        return target in self.in_order or target in self.by_name.values()


def normalize_name(name: str) -> str:
    """`User ID`, `user_id`, `userId` and RecBole's `user_id:token` are one name."""
    return re.sub(r":(?:token|float)(?:_seq)?$|[\W_]+", "", name.casefold())


def attribute_name(column: str) -> str:
    """A name that a filter can use: `Variant Price` becomes `variant_price`, and `inStock` stays."""
    if column.isidentifier() and not column[0].isupper():
        return column
    name = re.sub(r"[\W_]+", "_", column.lower()).strip("_")
    return f"n_{name}" if name[:1].isdigit() else name


def parse_column_options(kind: Kind, options: Options) -> ColumnOptions:
    attributes = _parse_attributes(kind, options.attributes)
    other_attributes = "*" in attributes
    attributes.pop("*", None)
    kept = {normalize_name(name): name for name in attributes}

    def target(name: str) -> str:
        name = name.strip()
        if name in (SKIP, ""):
            return SKIP
        if normalize_name(name) in kept:
            return ATTRIBUTE + kept[normalize_name(name)]
        if other_attributes and name.lower() not in (field.name for field in kind.fields):
            return ATTRIBUTE + attribute_name(name)
        return _field_name(kind, name, "columns")

    parts = options.columns.split(",") if options.columns else []
    pairs = [part.rpartition(":") for part in parts] if ":" in (options.columns or "") else []
    in_order = [] if pairs else list(map(target, parts))
    by_name = {theirs or ours: target(ours) for theirs, _, ours in pairs}
    return ColumnOptions(in_order, by_name, _parse_constants(kind, options.set), attributes, other_attributes)


def _parse_attributes(kind: Kind, option: str | None) -> dict[str, str | None]:
    if option and "attributes" not in (field.name for field in kind.fields):
        raise InvalidInput(f"Only users, items and communities have attributes, not {kind.name}.")
    attributes: dict[str, str | None] = {}
    for part in filter(str.strip, (option or "").split(",")):
        name, _, type_name = (text.strip() for text in part.partition(":"))
        if type_name and type_name not in get_args(AttributeType):
            raise InvalidInput(
                f"`attributes` has {part[:80]!r}, but a type is one of {', '.join(get_args(AttributeType))}. "
                "To rename a column, use `columns`."
            )
        attributes[name if name == "*" else attribute_name(name)] = type_name or None
    return attributes


def _parse_constants(kind: Kind, given: list[str]) -> dict[str, str]:
    constants = {}
    next_pair = rf"(?i),(?=\s*(?:{'|'.join(field.name for field in kind.fields)})\s*:)"
    for pair in chain.from_iterable(re.split(next_pair, pairs) for pairs in given):
        name, colon, value = pair.partition(":")
        if not colon:
            raise InvalidInput(f"set={pair[:40]!r} should be a field and its value, as in set=kind:trust.")
        constants[_field_name(kind, name, "set")] = value.strip()
    return constants


def _field_name(kind: Kind, name: str, option: str) -> str:
    fields = [field.name for field in kind.fields]
    if name.strip().lower() not in fields:
        raise InvalidInput(f"`{option}` names {name[:40]!r}, but the fields of {kind.name} are {', '.join(fields)}.")
    return name.strip().lower()
