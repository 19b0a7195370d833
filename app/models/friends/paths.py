"""The paths of two and three ties from a user, counted with several weights in one pass.

Work is bounded: a walk reads the newest MAX_NEIGHBOURS ties of anybody, and MAX_PATHS paths of two ties in all. A tie's
embeddedness is the cosine of its two ends' neighbourhoods.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED
from app.models.friends.graph import INCOMING, MAX_NEIGHBOURS, OUTGOING, Neighbourhood, TieLists, friends_row, row

MAX_PATHS = MAX_NEIGHBOURS**2 // 2

MUTUAL, RESOURCE, EMBEDDED, OUT_OUT, OUT_IN, IN_OUT, IN_IN, DAMPING = range(8)
"""Sums over paths of two ties: their number; resource allocation (Zhou, Lü & Zhang, 2009); the product of their ties'
embeddedness; and four by the directions of the two ties. DAMPING is no sum, but 1 / √degree of the user reached."""
RESOURCE_3, EMBEDDED_3, VIA_SIMILAR, FOLLOWED_BY_SIMILAR = range(DAMPING, DAMPING + 4)
"""Sums over paths of three ties. The last two weigh the user before the last tie by how much of the user's friends, or
of whom the user follows, they share."""


class TwoHops(NamedTuple):
    """Everybody within two ties of each user of a batch. None of them is CLOSED."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]
    sums: NDArray[np.float32]  # (ids, MUTUAL to DAMPING)


@numba.njit(cache=True, nogil=True)
def tie_embeddedness(ties: TieLists) -> Array:
    """(ties,), for those of a whole graph that a walk may read."""
    starts, others = ties.starts, ties.others
    embeddedness, marks = np.zeros(len(others), np.float32), np.zeros(len(starts), np.int32)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        for tie in range(first, end):
            marks[others[tie]] = user + 1
        for tie in range(first, min(end, first + MAX_NEIGHBOURS)):
            begin, degree = starts[others[tie]], starts[others[tie] + 1] - starts[others[tie]]
            shared, read = 0, min(degree, MAX_NEIGHBOURS)
            for onward in range(begin, begin + read):
                shared += marks[others[onward]] == user + 1
            embeddedness[tie] = _cosine(shared, read, degree, end - first)
    return embeddedness


@numba.njit(cache=True, nogil=True)
def _cosine(shared: int, read: int, degree: int, own_degree: int) -> float:
    """From the friends `shared` among the `read` of `degree`. The tie itself counts as one."""
    return min((shared * degree / max(read, 1) + 1) / np.sqrt(max(degree, 1) * own_degree), 1.0)


@numba.njit(cache=True, nogil=True)
def two_hops(near: Neighbourhood, embeddedness: Array, degrees: Array) -> tuple[Array, Array, Array]:
    """The fields of a TwoHops."""
    own, flags, capacity = near.own, near.flags, 0
    for k in range(len(near.users)):
        capacity += min((own.starts[k + 1] - own.starts[k]) * MAX_NEIGHBOURS, MAX_PATHS) + MAX_NEIGHBOURS
    starts, ids, size = np.zeros(len(near.users) + 1, np.int64), np.empty(capacity, np.int32), 0
    sums = np.empty((capacity, DAMPING + 1), np.float32)
    slots = np.zeros(len(flags), np.int32)  # For each user reached, 1 + their row in `ids`.
    for k, user in enumerate(near.users):
        first_tie, own_degree = own.starts[k], own.starts[k + 1] - own.starts[k]
        friends = min(own_degree, MAX_NEIGHBOURS)
        for tie in range(first_tie, first_tie + friends):
            size = _reach(own.others[tie], size, ids, slots, sums)
        for tie in range(first_tie, first_tie + friends):
            ties, first, end = friends_row(near, tie)
            others, directions, degree = ties.others, ties.directions, max(end - first, 2)
            end, shared = min(end, first + min(MAX_NEIGHBOURS, MAX_PATHS // friends)), 0
            for onward in range(first, end):
                shared += 0 < slots[others[onward]] <= starts[k] + friends
            embedded, damping = _cosine(shared, end - first, degree, own_degree), 1 / np.sqrt(degree)
            as_fitted = near.reread_rows[tie] < 0
            out, back = damping * (own.directions[tie] & OUTGOING > 0), damping * (own.directions[tie] & INCOMING > 0)
            for onward in range(first, end):
                other = others[onward]
                if other == user or flags[other] & CLOSED:
                    continue
                if not slots[other]:
                    size = _reach(other, size, ids, slots, sums)
                slot = slots[other] - 1
                forwards, backwards = directions[onward] & OUTGOING > 0, directions[onward] & INCOMING > 0
                sums[slot, MUTUAL] += 1
                sums[slot, RESOURCE] += 1 / degree
                sums[slot, EMBEDDED] += embedded * (embeddedness[onward] if as_fitted else embedded) * damping
                sums[slot, OUT_OUT] += out * forwards
                sums[slot, OUT_IN] += out * backwards
                sums[slot, IN_OUT] += back * forwards
                sums[slot, IN_IN] += back * backwards
        for slot in range(starts[k], size):
            degree = degrees[ids[slot]] if ids[slot] < len(degrees) else 0
            sums[slot, DAMPING] = 1 / np.sqrt(max(degree, sums[slot, MUTUAL], 1))
            slots[ids[slot]] = 0
        starts[k + 1] = size
    return starts, ids[:size], sums[:size]


@numba.njit(inline="always")
def _reach(user: int, size: int, ids: Array, slots: Array, sums: Array) -> int:
    """Append a user with sums of 0, and return the new size."""
    ids[size], slots[user] = user, size + 1
    for column in range(DAMPING):
        sums[size, column] = 0
    return size + 1


@numba.njit(cache=True, nogil=True)
def count_paths(reach: TwoHops, graph: TieLists, embeddedness: Array, flags: Array, candidates: Array) -> Array:
    """(all the sums, users, candidates). The third tie is read from the candidate's end."""
    starts, ids, sums = reach
    slots = np.zeros(len(flags), np.int32)
    counts = np.zeros((FOLLOWED_BY_SIMILAR + 1, len(candidates), candidates.shape[1]), np.float32)
    for k in range(len(candidates)):
        for slot in range(starts[k], starts[k + 1]):
            slots[ids[slot]] = slot + 1
        for position, candidate in enumerate(candidates[k]):
            if candidate < 0 or flags[candidate] & CLOSED:
                continue
            for column in range(DAMPING if slots[candidate] else 0):
                counts[column, k, position] = sums[slots[candidate] - 1, column]
            first, end = row(graph, candidate)
            resource = embedded = via_similar = followed = 0.0
            for tie in range(first, min(end, first + MAX_NEIGHBOURS)):
                slot = slots[graph.others[tie]] - 1
                if slot < 0:
                    continue
                damping = sums[slot, DAMPING]
                resource += sums[slot, RESOURCE] * damping * damping
                embedded += sums[slot, EMBEDDED] * embeddedness[tie] * damping
                via_similar += (sums[slot, MUTUAL] * damping) ** 3
                followed += (sums[slot, OUT_IN] * damping) ** 2 * (graph.directions[tie] & INCOMING > 0)
            for_unread = max((end - first) / MAX_NEIGHBOURS, 1.0)
            for step, count in enumerate((resource, embedded, via_similar, followed)):
                counts[RESOURCE_3 + step, k, position] = count * for_unread
        for slot in range(starts[k], starts[k + 1]):
            slots[ids[slot]] = 0
    return counts
