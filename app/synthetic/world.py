"""A whole generated world, with every kind of record, in the batches that an import yields."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from app.data.fields import Kind
from app.errors import InvalidInput
from app.synthetic import society, spammers
from app.synthetic.books import Books
from app.synthetic.growth import grow_network
from app.synthetic.town import Town

FIRST_USER = "amber-otter"
"""In every generated world: a busy reader who likes jazz, with ratings and clubs."""
FEWEST_USERS = 20
BATCH_ROWS = 50_000


def generate(users: int, seed: int, now: float) -> Iterator[tuple[Kind, dict[str, Any]]]:
    """A year in a book lovers' app, ending at `now` (Unix seconds). The same arguments give the same records."""
    if users < FEWEST_USERS:
        raise InvalidInput(f"A generated world needs at least {FEWEST_USERS} users.")
    town = Town(users, now, np.random.default_rng(seed))
    network, books = grow_network(town.circles, town.rng), Books(town)
    for kind, columns in chain(
        society.profiles(town),
        books.records(),
        society.ties(town, network),
        society.posts(town, network),
        society.messages(town, network),
        society.clubs(town),
        society.questions(town),
        spammers.spam(town, books),
        spammers.moderation(town),
    ):
        for start in range(0, len(columns[kind.key[0]]), BATCH_ROWS):
            yield kind, {name: _plain(column[start : start + BATCH_ROWS]) for name, column in columns.items()}


def _plain(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) and column.dtype == object else column
