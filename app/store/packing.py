"""Records packed by Postgres and unpacked into arrays. The log and the snapshot share this form."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import orjson

from app.data.fields import NOBODY, Kind, Type
from app.data.rows import Rows
from app.data.tables import Change

# For each column type: the SQL that gives its bytes, and their layout.
SENT = {
    "i4": (f'int4send(coalesce("{{}}", {NOBODY}))', ">i4"),
    "i2": ('int2send("{}")', ">i2"),
    "f4": ('float8send("{}")', ">f8"),
    "f8": ("float8send(date_part('epoch', \"{}\"))", ">f8"),
    "?": ('boolsend("{}")', "?"),
}


class Packed(NamedTuple):
    numbers: bytes  # the numeric columns, row after row
    texts: str  # JSON: an array for each text column


@cache
def pack_sql(kind: Kind, *, with_texts: bool = True) -> str:
    """The two aggregates that make a `Packed` of the selected rows."""
    numbers = " || ".join(SENT[dtype][0].format(name) for name, dtype in kind.dtypes.items())
    texts = [
        f'array_to_string("{name}", chr(31))' if kind[name].type is Type.LABELS else f'"{name}"' for name in kind.texts
    ]
    arrays = ", ".join(f"json_agg({text})" if with_texts else "json_agg(''::text)" for text in texts)
    return f"string_agg({numbers}, ''::bytea), json_build_array({arrays})::text"


@cache
def _layout(kind: Kind) -> np.dtype:
    return np.dtype([(name, SENT[dtype][1]) for name, dtype in kind.dtypes.items()])


def unpack(kind: Kind, parts: Iterable[Packed], *, removed: bool = False) -> Change:
    numbers = bytearray()
    texts: dict[str, list[str]] = {name: [] for name in kind.texts}
    for part in parts:
        numbers += part.numbers
        for column, values in zip(texts.values(), orjson.loads(part.texts), strict=True):
            column += values
    sent = np.frombuffer(numbers, _layout(kind))
    return Change(kind, Rows(**{name: sent[name].astype(dtype) for name, dtype in kind.dtypes.items()}), texts, removed)
