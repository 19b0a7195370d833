"""A whole generated world, with every kind of record, in the batches that an import yields."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from app.data.fields import Kind
from app.errors import InvalidInput
from app.synthetic import social, spammers
from app.synthetic.books import Books
from app.synthetic.growth import grow_network
from app.synthetic.simulation import Simulation

FIRST_USER = "amber-otter"
"""In every generated world: a busy reader who likes jazz, with ratings and clubs."""
FEWEST_USERS = 20
BATCH_ROWS = 50_000


def generate(users: int, seed: int, now: float) -> Iterator[tuple[Kind, dict[str, Any]]]:
    """A year in a book lovers' app, ending at `now` (Unix seconds). Equal arguments give equal records."""
    if users < FEWEST_USERS:
        raise InvalidInput(f"A generated world needs at least {FEWEST_USERS} users.")
    sim = Simulation(users, now, np.random.default_rng(seed))
    network, books = grow_network(sim.clusters, sim.rng), Books(sim)
    for kind, columns in chain(
        social.profiles(sim),
        books.records(),
        social.ties(sim, network),
        social.posts(sim, network),
        social.messages(sim, network),
        social.clubs(sim),
        social.questions(sim),
        spammers.spam(sim, books),
        spammers.moderation(sim),
    ):
        for start in range(0, len(columns[kind.key[0]]), BATCH_ROWS):
            yield kind, {name: _plain(column[start : start + BATCH_ROWS]) for name, column in columns.items()}


def _plain(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) and column.dtype == object else column
