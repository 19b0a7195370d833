"""The social graph that suggestions may use. This is the one place that applies `private_ties`."""

import numba
import numpy as np

from app.data.fields import NOBODY, UNKNOWN_TIME
from app.data.kinds import BLOCK, FRIEND, MUTE, TRUST
from app.data.rows import Array, Groups, Rows
from app.data.sets import distinct
from app.data.world import CLOSED, World

DILUTING_TIES = 100
"""What passes through a user with more ties than this is under 1% of what they pass on."""

_COLUMNS = {"other": "i4", "outgoing": "?", "incoming": "?", "weight": "f4", "at": "f8"}
_PAST_THE_END = np.iinfo(np.int32).max


def public_ties(world: World) -> Rows:
    """The snapshot's friend, follow and trust records between two different users, neither of whom is CLOSED."""
    edges = world.edges.rows
    closed = (world.flags[edges.source] | world.flags[edges.target]) & CLOSED > 0
    return edges[(edges.kind <= TRUST) & (edges.source != edges.target) & ~closed]


def tie_graph(world: World) -> Groups:
    """The adjacency lists of all users, by number, with the columns of `own_ties`. A CLOSED user's is empty."""
    users = world.users.rows.n
    return own_ties(world, np.where(world.flags[users] & CLOSED, NOBODY, users))


def own_ties(world: World, users: Array) -> Groups:
    """Each user's current adjacency list: one row for each `other` user, in the order of their numbers.

    `outgoing` and `incoming` say which ways the tie runs (a friendship, both). `weight` is that of its heaviest
    outgoing record, and `at` the time of its latest record. Users may use their own ties though private. Ties to
    CLOSED, blocked, blocking and muted users are left out.
    """
    made, received = world.edges.by("source", users), world.edges.by("target", users)
    starts = np.zeros(len(users) + 1, np.int64)
    columns = {name: np.empty(len(made.rows) + len(received.rows), dtype) for name, dtype in _COLUMNS.items()}
    _merge_edges(
        (made.starts, made.rows.target, made.rows.kind, made.rows.weight, made.rows.at),
        (received.starts, received.rows.source, received.rows.kind, received.rows.weight, received.rows.at),
        np.ascontiguousarray(users, np.int32),
        world.flags,
        (starts, *columns.values()),
    )
    return Groups(starts, Rows(**columns)[: starts[-1]])


_EDGES = "Tuple((i8[::1], i4[::1], i2[::1], f4[::1], f8[::1]))"
_TIES = "Tuple((i8[::1], i4[::1], b1[::1], b1[::1], f4[::1], f8[::1]))"


@numba.njit(f"void({_EDGES}, {_EDGES}, i4[::1], u1[::1], {_TIES})", cache=True, nogil=True)
def _merge_edges(
    made: tuple[Array, ...], received: tuple[Array, ...], users: Array, flags: Array, ties: tuple[Array, ...]
) -> None:
    """Fill `ties` by merging each user's two lists of edges, which are both sorted by the other user."""
    out_starts, targets, out_kinds, out_weights, out_times = made
    in_starts, sources, in_kinds, in_weights, in_times = received
    starts, others, outgoing, incoming, weights, times = ties
    size = 0
    for k, user in enumerate(users):
        i, out_end, j, in_end = out_starts[k], out_starts[k + 1], in_starts[k], in_starts[k + 1]
        while i < out_end or j < in_end:
            other = min(targets[i] if i < out_end else _PAST_THE_END, sources[j] if j < in_end else _PAST_THE_END)
            barred = other == user or flags[other] & CLOSED > 0
            forwards, backwards, weight, time = False, False, 0.0, UNKNOWN_TIME
            while i < out_end and targets[i] == other:
                barred |= out_kinds[i] == BLOCK or out_kinds[i] == MUTE
                backwards |= out_kinds[i] == FRIEND
                if out_kinds[i] <= TRUST:
                    forwards, weight, time = True, max(weight, out_weights[i]), max(time, out_times[i])
                i += 1
            while j < in_end and sources[j] == other:
                barred |= in_kinds[j] == BLOCK
                if in_kinds[j] == FRIEND:
                    forwards, weight = True, max(weight, in_weights[j])
                if in_kinds[j] <= TRUST:
                    backwards, time = True, max(time, in_times[j])
                j += 1
            if (forwards or backwards) and not barred:
                others[size], outgoing[size], incoming[size] = other, forwards, backwards
                weights[size], times[size] = weight, time
                size += 1
        starts[k + 1] = size


def shaped_by(world: World, users: Array) -> tuple[Array, Array]:
    """Whose lists these users' ties shape, up to two ties away, and whom they put into lists of people.

    The second step does not go through a popular account, or one follower would cost all the others their lists.
    """
    near = _with_neighbours(world, users)
    ties = world.edges.counts("source", near) + world.edges.counts("target", near)
    undiluted = distinct(users, near[ties <= DILUTING_TIES])
    return _with_neighbours(world, undiluted), undiluted


def _with_neighbours(world: World, users: Array) -> Array:
    ends = (users, world.edges.by("source", users).rows.target, world.edges.by("target", users).rows.source)
    return distinct(*ends)
