"""A batch of queries: all that the signals know of the users whom lists are for."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Groups
from app.data.ties import own_ties
from app.data.world import World
from app.models.blend.sparse import Sparse
from app.models.items.auto.profiles import Profiles

TIES = 300  # the newest of a user's ties are read
RETURNABLE = 200  # of a user's own items that are candidates


@dataclass(frozen=True, eq=False)
class Queries:
    world: World
    users: Array
    profiles: Profiles
    seen: Sparse
    """(queries, items): everything in the histories."""
    ties: Groups | None
    """The users' current ties, if any has one."""
    moments: Array | None
    """In a hold-out, the time of each query's first answer. Otherwise the queries are for the present."""

    @classmethod
    def of(cls, world: World, users: Array, profiles: Profiles, moments: Array | None = None) -> "Queries":
        histories = profiles.histories
        seen = Sparse.build(histories.starts, histories.rows.item)
        ties = None if world.edges.empty else own_ties(world, users)
        return cls(world, users, profiles, seen, ties if ties and len(ties.rows) else None, moments)

    def __len__(self) -> int:
        return len(self.users)

    def returnable(self, consumed_too: bool) -> Sparse | None:
        """(queries, items): the users' latest own items that may be in their lists, if there are any."""
        profiles = self.profiles
        if not consumed_too and profiles.histories.rows.consumed.all():
            return None
        kept = ~profiles.column("disliked") & (profiles.offsets < RETURNABLE)
        if not consumed_too:
            kept &= ~profiles.column("consumed")
        return profiles.plain.with_values(np.ones(len(kept))).where(kept)


def newest_ties(ties: Groups, count: int = TIES, outgoing: bool = False) -> Sparse:
    """(users, other users): at most `count` ties a user, each valued 1. `outgoing` leaves out mere followers."""
    others = Sparse.build(ties.starts, ties.rows.other)
    if outgoing and not ties.rows.outgoing.all():
        others = others.with_values(np.maximum(ties.rows.at, 0)).where(ties.rows.outgoing)
    elif len(others.ids) > count:
        others = others.with_values(np.maximum(ties.rows.at, 0))
    else:
        return others
    others = others.top(count) if others.lengths.max(initial=0) > count else others
    return others.with_values(np.ones_like(others.values))
