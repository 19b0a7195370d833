"""What a filter or a cap may name, with its type and its values."""

import difflib
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from app.data.attributes import MODERATION_PREFIX, attribute_types, attributes_of
from app.data.fields import NOBODY, Type
from app.data.rows import Array
from app.data.tables import EntityTable
from app.data.texts import split_labels
from app.data.world import World

NUMBER, TEXT, FLAG, TIME, TEXTS = "a number", "a text", "a flag", "a time", "a list of texts"
ATTRIBUTE_TYPES = {"number": NUMBER, "text": TEXT, "flag": FLAG, "list": TEXTS}
FIELD_TYPES = {
    Type.ID: TEXT,
    Type.TEXT: TEXT,
    Type.REFERENCE: TEXT,
    Type.LABELS: TEXTS,
    Type.FLAG: FLAG,
    Type.TIME: TIME,
}


class Schema(NamedTuple):
    """The names of one table. Of users and communities, the only built-in one is `id`: the rest is not for readers."""

    world: World
    table: EntityTable

    def types(self) -> dict[str, str]:
        kind = self.table.kind
        fields = kind.fields if self.table is self.world.items else [kind["id"]]
        attributes = attribute_types(self.world, kind).items()
        types = {name: ATTRIBUTE_TYPES[type_] for name, type_ in attributes if not name.startswith(MODERATION_PREFIX)}
        return types | {field.name: FIELD_TYPES[field.type] for field in fields if field.type in FIELD_TYPES}

    def type_of(self, name: str) -> str:
        """Raises a LookupError that says what is wrong with the name."""
        types = self.types()
        if name in types:
            return types[name]
        if name.startswith(MODERATION_PREFIX):
            raise LookupError(f"a name that starts with `{MODERATION_PREFIX}` is for moderation only.")
        close = difflib.get_close_matches(name, types, n=1)
        hint = f"Did you mean `{close[0]}`?" if close else "A text goes in quotes."
        raise LookupError(f"`{name[:80]}` was never written as an attribute of {self.table.kind.name}. {hint}")

    def values(self, name: str, numbers: Array | Sequence[int], *, as_ids: bool = True) -> list[Any]:
        """For these records: a tuple for a list, and None for a missing value. An empty built-in text is missing.

        A reference is the other record's id, or unless `as_ids` its number, which is quicker.
        """
        table = self.table
        field = table.kind.get(name)
        if field is None:
            found = (attributes.get(name) for attributes in attributes_of(table, numbers))
            return [tuple(value) if isinstance(value, list) else value for value in found]
        if field.type is Type.LABELS:
            return [tuple(split_labels(text)) for text in table.text(name, numbers)]
        if name in table.kind.texts:
            return [text or None for text in table.text(name, numbers)]
        stored = vars(table.rows)[name].take(numbers)
        if field.type is Type.REFERENCE and not as_ids:
            return [None if number == NOBODY else number for number in stored.tolist()]
        if field.type is Type.REFERENCE:
            names = iter(getattr(self.world, field.refers).names(stored[stored != NOBODY]))
            return [None if number == NOBODY else next(names) for number in stored.tolist()]
        return [None if math.isinf(value) else value for value in stored.tolist()]
