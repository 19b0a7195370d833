"""Random walk with restart (Tong, Faloutsos and Pan, 2006): how often a walk that keeps returning home visits a user.

It is computed by pushing mass outwards from the user (Andersen, Chung and Lang, 2006), so the work goes where the mass
is. A small graph is solved to `TOLERANCE`. A large one stops after the round in which it has read `MOST_STEPS`
ties, and then every score is a little low.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import RecQuery, Scored, Training
from app.models.friends.graph import Surroundings, TieGraph, friends_row, strangers

RESTART = 0.15
TOLERANCE = 1e-7
"""The mass that may be left unsettled, which bounds the sum of all errors."""
MOST_STEPS = 2_000_000


@dataclass(frozen=True, eq=False)
class RestartingWalk:
    graph: TieGraph

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([query.user], np.int32))
        return strangers(near, visits(near), among)


def fit_rwr(world: World, training: Training) -> RestartingWalk:
    return RestartingWalk(TieGraph.build(world))


@numba.njit(cache=True, nogil=True)
def visits(near: Surroundings) -> Array:
    """Every user's share of the walk from the first of `near.users`."""
    home, size, starts, others = near.users[0], len(near.flags), near.fitted.starts, near.fitted.others
    settled, moving, friends = np.zeros(size), np.zeros(size), near.own.others
    if not len(friends):
        return settled
    enters, far = np.empty(size, np.uint8), np.ones(size, np.bool_)
    for user in range(size):
        enters[user] = user != home and not near.flags[user] & CLOSED
    for friend in friends:
        far[friend] = False
    fitted, left, steps, threshold, at_home = len(starts) - 1, 1.0, 0, 0.1, 1.0
    while left > TOLERANCE and steps < MOST_STEPS:
        settled[home] += RESTART * at_home
        left -= RESTART * at_home
        share, at_home = (1 - RESTART) * at_home / len(friends), 0.0
        for tie, friend in enumerate(friends):  # Only these lead home, whatever the fit saw.
            ties, first, end = friends_row(near, tie)
            mass, moving[friend] = moving[friend] + share, 0.0
            settled[friend] += RESTART * mass
            left -= RESTART * mass
            at_home += _push(ties.others, first, end, 1, enters, mass, moving)
            steps += end - first + 1
        for user in range(size):  # One who is new since the fit is a dead end.
            mass, first, end = moving[user], starts[min(user, fitted)], starts[min(user + 1, fitted)]
            if mass > threshold * (end - first) and far[user]:
                moving[user] = 0.0
                settled[user] += RESTART * mass
                left -= RESTART * mass
                at_home += _push(others, first, end, 0, enters, mass, moving)
                steps += end - first
        threshold *= 0.6
    for user in range(size):
        settled[user] += RESTART * moving[user]
    return settled


@numba.njit(cache=True, nogil=True)
def _push(others: Array, first: int, end: int, ties_home: int, enters: Array, mass: float, moving: Array) -> float:
    """Share what does not restart among a user's neighbours, and return the part that goes home."""
    degree = ties_home
    for tie in range(first, end):
        degree += enters[others[tie]]
    share = (1 - RESTART) * mass / max(degree, 1)
    for tie in range(first, end):
        moving[others[tie]] += share * enters[others[tie]]
    return share if ties_home or not degree else 0.0
