"""The social graph that suggestions may use. This is the one place that applies `private_ties`."""

import numpy as np

from app.data.kinds import BLOCK, FRIEND, MUTE, TRUST
from app.data.rows import Array, Groups, Rows, concatenate, last_of_each
from app.data.world import CLOSED, World


def public_ties(world: World) -> Rows:
    """The snapshot's friend, follow and trust rows between two different users, neither of whom is CLOSED."""
    edges = world.edges.rows
    closed = (world.flags[edges.source] | world.flags[edges.target]) & CLOSED > 0
    return edges[(edges.kind <= TRUST) & (edges.source != edges.target) & ~closed]


def own_ties(world: World, users: Array) -> Groups:
    """Each user's current ties, one row for each `other` user, in the order of their numbers.

    `outgoing` and `incoming` say which ways a tie runs (a friendship, both); `weight` and `at` are those of its latest
    record. Users may use their own ties though private. Ties to CLOSED, blocked, blocking and muted users are left out.
    """
    sides, owners = [], []
    for column, far_end, forwards in (("source", "target", True), ("target", "source", False)):
        found = world.edges.by(column, users)
        edges, tied = found.rows, found.rows.kind <= TRUST
        one_way, both_ways = tied, edges.kind == FRIEND
        owners.append(found.owners)
        sides.append(
            Rows(
                other=vars(edges)[far_end],
                weight=edges.weight,
                at=edges.at,
                outgoing=one_way if forwards else both_ways,
                incoming=both_ways if forwards else one_way,
                barred=(edges.kind == BLOCK) | ((edges.kind == MUTE) & forwards),
            )
        )
    rows, owner = concatenate(sides), np.concatenate(owners)
    pair = owner << 32 | rows.other
    order = np.lexsort((rows.at, rows.outgoing | rows.incoming, pair))
    last = last_of_each(pair[order])
    first, latest = np.append(0, last + 1)[:-1], order[last]
    outgoing, incoming, barred = (
        np.logical_or.reduceat(column[order], first) for column in (rows.outgoing, rows.incoming, rows.barred)
    )
    owner, other = owner[latest], rows.other[latest]
    ties = Rows(other=other, weight=rows.weight[latest], at=rows.at[latest], outgoing=outgoing, incoming=incoming)
    kept = (outgoing | incoming) & ~barred & (world.flags[other] & CLOSED == 0) & (other != users[owner])
    return Groups.collect(owner[kept], ties[kept], len(users))
