"""The words that reasons are made of."""

from collections.abc import Sequence

from app.data.rows import Array
from app.data.tables import EntityTable


def counted(count: float, one: str, many: str = "") -> str:
    """`counted(3, "person", "people")` is "3 people"."""
    whole = round(float(count))
    return f"{whole:,} {one if whole == 1 else many or one + 's'}"


def counted_ties(count: int, *, mutual: bool) -> str:
    """People whom the reader has a tie to. They are friends only if all those ties are `mutual`."""
    return counted(count, "friend") if mutual else counted(count, "person you follow", "people you follow")


def listed(names: Sequence[str]) -> str:
    """One or more names, as "a, b and c"."""
    *first, last = names
    return f"{', '.join(first)} and {last}" if first else last


def titles(entities: EntityTable, column: str, numbers: Array) -> list[str]:
    """What to call each record: its text in `column`, or its id if that is empty."""
    return [text or id_ for text, id_ in zip(entities.text(column, numbers), entities.names(numbers), strict=True)]
