"""A whole generated world, in the batches that an import yields."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from app.data.fields import Kind
from app.errors import InvalidInput
from app.synthetic import social, spammers
from app.synthetic.books import Books
from app.synthetic.growth import grow_network
from app.synthetic.recent_posts import recent_posts
from app.synthetic.scenarios import scenarios
from app.synthetic.simulation import Records, Simulation

FIRST_USER = "amber-otter"
"""In every generated world: a busy reader who likes jazz, with ratings and clubs."""
FEWEST_USERS = 20
BATCH_ROWS = 50_000


def generate(users: int, seed: int, now: float) -> Iterator[tuple[Kind, dict[str, Any]]]:
    """A year in a book lovers' app, ending at `now` (Unix seconds). Equal arguments give equal records."""
    if users < FEWEST_USERS:
        raise InvalidInput(f"A generated world needs at least {FEWEST_USERS} users.")
    for kind, columns in _records(Simulation(users, now, np.random.default_rng(seed))):
        for start in range(0, len(columns[kind.key[0]]), BATCH_ROWS):
            yield kind, {name: _plain(column[start : start + BATCH_ROWS]) for name, column in columns.items()}


def _records(sim: Simulation) -> Records:
    network, books = grow_network(sim.clusters, sim.rng), Books(sim)
    yield from social.profiles(sim)
    yield from books.records()
    yield from social.ties(sim, network)
    yield from social.posts(sim, network)
    yield from social.messages(sim, network)
    clubs = social.Clubs(sim)
    yield from clubs.records()
    yield from social.questions(sim)
    yield from spammers.spam(sim, books)
    yield from spammers.moderation(sim)
    yield from books.purchases()
    yield from recent_posts(sim, network, clubs)
    yield from scenarios()


def _plain(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) and column.dtype == object else column
