"""The paths of two and three ties from a user, counted with several weights in one pass.

Work is bounded: a walk reads the newest `READING` ties of anybody, and `MOST_PATHS` paths of two ties in all. A tie's
closeness is the cosine of its ends' neighbourhoods. A tie's recency falls with its age.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED
from app.models.friends.graph import INCOMING, OLDEST, OUTGOING, READING, Surroundings, Ties, friends_row, row

MOST_PATHS = 45_000
RECENCY = np.exp(-np.arange(OLDEST + 1) / OLDEST / 0.15).astype(np.float32)

TWO_HOPS = ("mutual", "adamic_adar", "resource", "close", "recent", "out_out", "out_in", "in_out", "in_in")
"""`resource` is resource allocation (Zhou, Lü and Zhang, 2009). The last four go by the directions of the two ties."""
THREE_HOPS = ("walks", "spread", "alike", "close_3", "recent_3", "followed_by_alike", "inside")
"""`alike` goes through users whose friends are like the user's. `inside` counts ties into the user's two hops."""
MUTUAL, ADAMIC_ADAR, RESOURCE, CLOSE, RECENT, OUT_OUT, OUT_IN, IN_OUT, IN_IN, DAMPING = range(len(TWO_HOPS) + 1)
WALKS, SPREAD, ALIKE, CLOSE_3, RECENT_3, FOLLOWED_BY_ALIKE, INSIDE = range(DAMPING, DAMPING + len(THREE_HOPS))


class Reach(NamedTuple):
    """Everybody within two ties of each user of a batch. None of them is CLOSED."""

    starts: NDArray[np.int64]
    ids: NDArray[np.int32]
    sums: NDArray[np.float32]  # (ids, TWO_HOPS and DAMPING, which is 1 / √degree)


@numba.njit(cache=True, nogil=True)
def tie_closeness(ties: Ties) -> Array:
    """The closeness of every tie of a whole graph that a walk may read."""
    starts, others = ties.starts, ties.others
    closeness, marks = np.zeros(len(others), np.float32), np.zeros(len(starts), np.int32)
    for user in range(len(starts) - 1):
        first, end = starts[user], starts[user + 1]
        for tie in range(first, end):
            marks[others[tie]] = user + 1
        for tie in range(first, min(end, first + READING)):
            begin, degree = starts[others[tie]], starts[others[tie] + 1] - starts[others[tie]]
            shared, read = 0, min(degree, READING)
            for onward in range(begin, begin + read):
                shared += marks[others[onward]] == user + 1
            closeness[tie] = _cosine(shared, read, degree, end - first)
    return closeness


@numba.njit(cache=True, nogil=True)
def _cosine(shared: int, read: int, degree: int, own_degree: int) -> float:
    """From the friends `shared` among the `read` of `degree`. The tie itself counts as one."""
    return min((shared * degree / max(read, 1) + 1) / np.sqrt(max(degree, 1) * own_degree), 1.0)


@numba.njit(cache=True, nogil=True)
def two_hops(near: Surroundings, closeness: Array, degrees: Array) -> tuple[Array, Array, Array]:
    """The fields of a Reach."""
    own, flags, slots, room = near.own, near.flags, np.zeros(len(near.flags), np.int32), 0
    for k in range(len(near.users)):
        room += min(min(own.starts[k + 1] - own.starts[k], READING) * READING, MOST_PATHS) + READING
    starts, ids, size = np.zeros(len(near.users) + 1, np.int64), np.empty(room, np.int32), 0
    sums = np.empty((room, DAMPING + 1), np.float32)
    for k, user in enumerate(near.users):
        first_tie, own_degree = own.starts[k], own.starts[k + 1] - own.starts[k]
        friends = min(own_degree, READING)
        for tie in range(first_tie, first_tie + friends):
            ids[size], slots[own.others[tie]] = own.others[tie], size + 1
            for column in range(DAMPING):
                sums[size, column] = 0
            size += 1
        for tie in range(first_tie, first_tie + friends):
            ties, first, end = friends_row(near, tie)
            others, ways, ages, degree = ties.others, ties.ways, ties.ages, max(end - first, 2)
            end, shared = min(end, first + min(READING, MOST_PATHS // friends)), 0
            for onward in range(first, end):
                shared += 0 < slots[others[onward]] <= starts[k] + friends
            close = _cosine(shared, end - first, degree, own_degree)
            rarity, damping, fitted = 1 / np.log(degree), 1 / np.sqrt(degree), near.places[tie] < 0
            recent = RECENCY[own.ages[tie]] * damping
            out, back = damping * (own.ways[tie] & OUTGOING > 0), damping * (own.ways[tie] & INCOMING > 0)
            for onward in range(first, end):
                other = others[onward]
                if other == user or flags[other] & CLOSED:
                    continue
                if not slots[other]:
                    ids[size], slots[other] = other, size + 1
                    for column in range(DAMPING):
                        sums[size, column] = 0
                    size += 1
                slot, forwards, backwards = slots[other] - 1, ways[onward] & OUTGOING > 0, ways[onward] & INCOMING > 0
                sums[slot, MUTUAL] += 1
                sums[slot, ADAMIC_ADAR] += rarity
                sums[slot, RESOURCE] += 1 / degree
                sums[slot, CLOSE] += close * (closeness[onward] if fitted else close) * damping
                sums[slot, RECENT] += recent * RECENCY[ages[onward]]
                sums[slot, OUT_OUT] += out * forwards
                sums[slot, OUT_IN] += out * backwards
                sums[slot, IN_OUT] += back * forwards
                sums[slot, IN_IN] += back * backwards
        for slot in range(starts[k], size):
            degree = degrees[min(ids[slot], len(degrees) - 1)]
            sums[slot, DAMPING], slots[ids[slot]] = 1 / np.sqrt(max(degree, sums[slot, MUTUAL], 1)), 0
        starts[k + 1] = size
    return starts, ids[:size], sums[:size]


@numba.njit(cache=True, nogil=True)
def count_paths(reach: Reach, graph: Ties, closeness: Array, flags: Array, candidates: Array) -> Array:
    """(TWO_HOPS and THREE_HOPS, users, places). The third tie is read from the candidate's end."""
    starts, ids, sums = reach
    others, ways, ages, slots = graph.others, graph.ways, graph.ages, np.zeros(len(flags), np.int32)
    counts = np.zeros((INSIDE + 1, len(candidates), candidates.shape[1]), np.float32)
    for k in range(len(candidates)):
        for slot in range(starts[k], starts[k + 1]):
            slots[ids[slot]] = slot + 1
        for place in range(candidates.shape[1]):
            candidate = candidates[k, place]
            if candidate < 0 or flags[candidate] & CLOSED:
                continue
            for column in range(DAMPING if slots[candidate] else 0):
                counts[column, k, place] = sums[slots[candidate] - 1, column]
            first, end = row(graph, candidate)
            walks = spread = alike = close = recent = followed = inside = 0.0
            for tie in range(first, min(end, first + READING)):
                slot = slots[others[tie]] - 1
                if slot < 0:
                    continue
                damping = sums[slot, DAMPING]
                likeness = sums[slot, MUTUAL] * damping
                walks += sums[slot, MUTUAL]
                spread += sums[slot, RESOURCE] * damping * damping
                alike += likeness * likeness * likeness
                close += sums[slot, CLOSE] * closeness[tie] * damping
                recent += sums[slot, RECENT] * RECENCY[ages[tie]] * damping
                followed += (sums[slot, OUT_IN] * damping) ** 2 * (ways[tie] & INCOMING > 0)
                inside += likeness > 0
            unread = max((end - first) / READING, 1.0)
            for step, count in enumerate((walks, spread, alike, close, recent, followed, inside)):
                counts[WALKS + step, k, place] = count * unread
        for slot in range(starts[k], starts[k + 1]):
            slots[ids[slot]] = 0
    return counts
