"""Reading JSON bodies in bounded memory."""

from typing import Any

import numpy as np
from pydantic import TypeAdapter

from app import limits
from app.errors import TooLarge

BEFORE_A_VALUE = b",[{"


def parse_body(schema: TypeAdapter[Any], body: bytes) -> Any:
    """The parser builds every value before it checks any, at hundreds of bytes each, so they are counted first."""
    if len(body) > limits.JSON_VALUES and _count_values(body) > limits.JSON_VALUES:
        raise TooLarge(f"The body holds over {limits.JSON_VALUES:,} JSON values. Send fewer records at a time.")
    return schema.validate_json(body)


def _count_values(body: bytes) -> int:
    characters = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside_texts = ~np.logical_xor.accumulate(characters == ord('"'))
    return sum(int(np.count_nonzero((characters == mark) & outside_texts)) for mark in BEFORE_A_VALUE)
