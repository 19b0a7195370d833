"""What the feed knows of its reader: whom they follow, what they have joined, and what they engaged with."""

from dataclasses import dataclass

import numpy as np

from app.data.kinds import FOLLOW, FRIEND
from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import RecQuery
from app.models.feed.sorted_sets import tally
from app.models.items.feedback import history

REMEMBERED_ITEMS = 100
"""Affinity for authors comes from so many of the reader's latest items, so that it follows a change of interest."""


@dataclass(frozen=True, eq=False)
class Reader:
    user: int
    followed: Array
    """Friends and followed people. Like `friends` and `communities`, it is ascending."""
    friends: Array
    communities: Array
    engaged: Array
    """The items that the reader was last in favour of, the latest first."""
    consumed: Array
    authors: tuple[Array, Array]
    """The authors of `engaged`, ascending, and how many of its items each wrote."""
    disliked_authors: tuple[Array, Array]


def current_reader(world: World, query: RecQuery) -> Reader:
    user = query.user
    communities = world.memberships.values("user", user, "community")
    return _reader(world, user, _ties(world, user), communities, history(world, query))


def past_reader(world: World, user: int, moment: float) -> Reader:
    """The reader as the records from before this moment show them."""
    ties, memberships, own = _ties(world, user), world.memberships.of("user", user), history(world, RecQuery(user))
    return _reader(
        world, user, ties[ties.at < moment], memberships.community[memberships.at < moment], own[own.at < moment]
    )


def _reader(world: World, user: int, ties: Rows, communities: Array, own: Rows) -> Reader:
    latest_first = np.argsort(-own.at, kind="stable")
    engaged = own.item[latest_first[own.positive[latest_first]][:REMEMBERED_ITEMS]]
    authors = world.items.rows.author
    return Reader(
        user=user,
        followed=tally(ties.other)[0],
        friends=tally(ties.other[ties.kind == FRIEND])[0],
        communities=tally(communities)[0],
        engaged=engaged,
        consumed=own.item[own.consumed],
        authors=tally(authors[engaged]),
        disliked_authors=tally(authors[own.item[own.disliked]]),
    )


def _ties(world: World, user: int) -> Rows:
    made, received = world.edges.of("source", user), world.edges.of("target", user)
    made, received = made[made.kind <= FOLLOW], received[received.kind == FRIEND]
    return Rows(
        other=np.append(made.target, received.source),
        kind=np.append(made.kind, received.kind),
        at=np.append(made.at, received.at),
    )
