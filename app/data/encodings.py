"""A field's values between the form that apps send and the form in which they are held."""

from typing import Any

import orjson

from app.data.fields import LABEL_SEPARATOR, Field, Type
from app.data.values import format_time
from app.data.vectors import decode_vector, encode_vector


def as_text(field: Field, value: Any) -> str:
    """The text that holds a value of a field that is not numeric."""
    if field.type is Type.LABELS:
        return LABEL_SEPARATOR.join(value)
    if field.type is Type.VECTOR:
        return encode_vector(value)
    return orjson.dumps(value).decode() if field.type in (Type.JSON, Type.ATTRIBUTES) else value


def spelled(field: Field, stored: Any) -> Any:
    """A stored value as an app would send it."""
    match field.type:
        case Type.TIME:
            return format_time(stored)
        case Type.CHOICE:
            return field.choices[stored]
        case Type.JSON | Type.ATTRIBUTES:
            return orjson.loads(stored)
        case Type.VECTOR:  # Through JSON, which writes a float32 with no more digits than it has.
            return orjson.loads(orjson.dumps(decode_vector(stored), option=orjson.OPT_SERIALIZE_NUMPY)) or None
    return stored
