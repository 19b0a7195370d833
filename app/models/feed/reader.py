"""What the feed knows of its reader: whom they follow, what they have joined, and what they engaged with."""

from dataclasses import dataclass

import numba
import numpy as np

from app.data.kinds import BLOCK, FOLLOW, FRIEND, MUTE
from app.data.rows import Array, Rows
from app.data.rules import not_removed
from app.data.world import World
from app.models.base import RecQuery
from app.models.feed.sorted_sets import are_in, tally, tally_sorted
from app.models.items.feedback import history

FEW_EDGES = 1000  # So many are quicker to read than to thin out.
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
    made, received = (world.edges.versions(column, user) for column in ("source", "target"))
    if len(received) > FEW_EDGES:  # Followers may be many, and are irrelevant.
        received = received[received.kind != FOLLOW]
    edges = not_removed(made), not_removed(received)
    return _reader(world, user, *edges, world.memberships.values("user", user, "community"), history(world, query))


def past_reader(world: World, user: int, moment: float) -> Reader:
    """The reader as the records from before this moment show them."""
    edges = (world.edges.of(column, user) for column in ("source", "target"))
    records = (*edges, world.memberships.of("user", user), history(world, RecQuery(user)))
    made, received, memberships, own = (rows[rows.at < moment] for rows in records)
    return _reader(world, user, made, received, memberships.community, own)


def _reader(world: World, user: int, made: Rows, received: Rows, communities: Array, own: Rows) -> Reader:
    followed, friends = _followed_and_friends(made.target, made.kind, received.source, received.kind)
    latest_first = (-own.at).argsort(kind="stable")
    engaged = own.item[latest_first[own.positive[latest_first]][:REMEMBERED_ITEMS]]
    authors = world.items.rows.author
    return Reader(
        user=user,
        followed=followed,
        friends=friends,
        communities=tally(communities)[0],
        engaged=engaged,
        consumed=own.item[own.consumed],
        authors=tally(authors.take(engaged)),
        disliked_authors=tally(authors.take(own.item[own.disliked])),
    )


@numba.njit("UniTuple(i4[::1], 2)(i4[::1], i2[::1], i4[::1], i2[::1])", cache=True)
def _followed_and_friends(targets: Array, made: Array, sources: Array, received: Array) -> tuple[Array, Array]:
    """From the other ends and the kinds of a user's edges in both directions. Nobody muted or blocked is followed."""
    friends = tally_sorted(np.sort(np.append(targets[made == FRIEND], sources[received == FRIEND])))[0]
    followed = tally_sorted(np.sort(np.append(friends, targets[made == FOLLOW])))[0]
    shunned = np.sort(np.append(targets[(made == MUTE) | (made == BLOCK)], sources[received == BLOCK]))
    return followed[~are_in(followed, shunned)], friends
