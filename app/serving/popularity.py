"""What is popular now. It fills the lists that a model leaves short, and serves before there is any model."""

import threading
import time
from collections.abc import Callable, Iterator

import numpy as np

from app.data.event_kinds import INTEREST
from app.data.kinds import FRIEND, TRUST
from app.data.rows import Array, Rows, concatenate, grown
from app.data.tables import LinkTable
from app.data.world import CLOSED, SPAMMER, World
from app.models.base import NOTHING, Scored

Votes = Callable[[World, Callable[[LinkTable], Rows]], Iterator[Array]]
"""Given a way to pick a table's rows, yields a number for each vote in them."""
SHORTLIST = 3000
SHORTLIST_SECONDS = 2.0


def item_votes(world: World, rows_of: Callable[[LinkTable], Rows]) -> Iterator[Array]:
    ratings, events = rows_of(world.ratings), rows_of(world.events)
    yield ratings.item[(ratings.value >= world.scale.midpoint) & _genuine(world, ratings.user)]
    yield events.item[(world.semantics.meaning[events.kind] == INTEREST) & _genuine(world, events.user)]


def people_votes(world: World, rows_of: Callable[[LinkTable], Rows]) -> Iterator[Array]:
    edges = rows_of(world.edges)
    public = (world.flags[edges.source] | world.flags[edges.target]) & CLOSED == 0
    yield edges.target[public & (edges.kind <= TRUST)]
    yield edges.source[public & (edges.kind == FRIEND)]


def community_votes(world: World, rows_of: Callable[[LinkTable], Rows]) -> Iterator[Array]:
    members = rows_of(world.memberships)
    yield members.community[_genuine(world, members.user)]


def _genuine(world: World, users: Array) -> Array:
    return world.flags[users] & SPAMMER == 0


class Popularity:
    """Counts are close, not exact: until the next refresh, a record that is rewritten or deleted still counts."""

    def __init__(self, world: World, votes: Votes) -> None:
        self._world, self._votes = world, votes
        self._lock = threading.Lock()
        self._counts = np.zeros(0, np.float32)
        self._counted: dict[LinkTable, int] = {}  # how much of each table's log
        self._shortlist = 0.0, NOTHING

    def ranking(self, size: int) -> Scored:
        """Every number under `size`, with its votes."""
        with self._lock:
            for numbers in self._votes(self._world, self._uncounted):
                votes = np.bincount(numbers)
                self._counts = grown(self._counts, max(size, len(votes)))
                self._counts[: len(votes)] += votes
            return Scored(np.arange(size, dtype=np.int32), self._counts[:size].copy())

    def pools(self, size: int) -> Iterator[Scored]:
        """A shortlist, which nearly always is enough, and then the whole result_type."""
        if size > SHORTLIST:
            if time.monotonic() > self._shortlist[0]:
                self._shortlist = time.monotonic() + SHORTLIST_SECONDS, self.ranking(size).best(SHORTLIST)
            yield self._shortlist[1]
        yield self.ranking(size)

    def _uncounted(self, table: LinkTable) -> Rows:
        recent, counted = table.recent, self._counted.get(table)
        self._counted[table] = len(recent)
        written = recent[counted:][~recent.removed[counted:]]
        if counted is not None:
            return written
        return concatenate([table.rows, written]) if len(written) else table.rows
