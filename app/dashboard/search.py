"""Finding users and items by a part of their name, title or id. It scans the live state, so it needs no index."""

import heapq
import unicodedata
from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import StringConstraints

from app import limits
from app.dashboard.pages import title_field, titles
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable

SHOWN_MATCHES = 30
CHUNK_ROWS = 10_000

SearchText = Annotated[str, StringConstraints(max_length=limits.ID_CHARACTERS)]
"""What a search field holds."""


class Match(NamedTuple):
    id: str
    title: str


def find(entities: EntityTable, typed: str) -> int:
    """The number of the stored record with this id, as typed or else without the spaces around it; or NOBODY."""
    number = entities.existing(typed)
    return entities.existing(typed.strip()) if number == NOBODY else number


def search(entities: EntityTable, typed: str, among: Array | None = None, *, ids: bool = True) -> list[Match]:
    """The records whose title or id holds every typed word, whatever its case and accents. The shortest come first.

    `among` is a mask by number. Without `ids`, only titles are searched.
    """
    words = sorted(_folded(typed).split(), key=len)
    numbers = np.flatnonzero(entities.rows.present if among is None else among)
    fields = (title_field(entities), "id") if ids else (title_field(entities),)
    scored = (pair for field in fields for pair in _matching(entities, field, numbers, words)) if words else ()
    best = heapq.nsmallest(len(fields) * SHOWN_MATCHES, scored)
    return matches_of(entities, list(dict.fromkeys(number for _, number in best))[:SHOWN_MATCHES])


def matches_of(entities: EntityTable, numbers: Array | list[int]) -> list[Match]:
    return list(map(Match, entities.names(numbers), titles(entities, numbers)))


def _matching(entities: EntityTable, field: str, numbers: Array, words: list[str]) -> Iterator[tuple[int, int]]:
    """The length of each matching text, and its record's number. The longest word is last."""
    *others, longest = words
    for start in range(0, len(numbers), CHUNK_ROWS):
        chunk = numbers[start : start + CHUNK_ROWS]
        for number, text in zip(chunk.tolist(), map(_folded, entities.text(field, chunk)), strict=True):
            if longest in text and all(word in text for word in others):
                yield len(text), number


def _folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    return "".join(each for each in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(each))
