"""Items' vectors, from whatever embedding model the app uses."""

import binascii
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable

if TYPE_CHECKING:
    from app.data.world import World

VECTOR_FIELD = "items.vector"
"""The id in `field_types` under which the vectors' length is kept."""


def encode_vector(vector: Sequence[float] | None) -> str:
    return "" if vector is None else binascii.b2a_base64(np.asarray(vector, "<f4").tobytes(), newline=False).decode()


def decode_vector(text: str) -> NDArray[np.float32]:
    return np.frombuffer(binascii.a2b_base64(text), "<f4")


def vector_length(world: "World") -> int:
    """0 while no item has a vector."""
    number = world.field_types.number(VECTOR_FIELD)
    return 0 if number == NOBODY else int(world.field_types.rows.length[number])


def vectors_of(items: EntityTable, numbers: Array | Sequence[int]) -> NDArray[np.float32]:
    """(numbers, length): the current vectors, and zeros for an item with none. The length is 0 if none has one."""
    vectors = [decode_vector(text) for text in items.text("vector", numbers)]
    matrix = np.zeros((len(vectors), max(map(len, vectors), default=0)), np.float32)
    for row, vector in zip(matrix, vectors, strict=True):
        row[: len(vector)] = vector
    return matrix
