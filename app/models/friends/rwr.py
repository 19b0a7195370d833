"""Random walk with restart (Tong, Faloutsos and Pan, 2006): how often a walk that keeps returning home visits a user.

It is computed by pushing mass outwards from the user (Andersen, Chung and Lang, 2006), so the work goes where the mass
is. A small graph is solved to `TOLERANCE`. A large one stops once `MOST_STEPS` ties have been read, and then every
score is a little low.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import Scored, Seeker, Training
from app.models.friends.graph import Surroundings, TieGraph, friends_row, row, strangers

RESTART = 0.15
TOLERANCE = 1e-8
"""The mass that may be left unsettled, which bounds the sum of all errors."""
MOST_STEPS = 2_000_000


@dataclass(frozen=True, eq=False)
class RestartingWalk:
    graph: TieGraph

    def recommend(self, world: World, seeker: Seeker, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([seeker.user], np.int32))
        return strangers(near, visits(near), among)


def fit_rwr(world: World, training: Training) -> RestartingWalk:
    return RestartingWalk(TieGraph.build(world))


@numba.njit(cache=True, nogil=True)
def visits(near: Surroundings) -> Array:
    """Every user's share of the walk from the first of `near.users`."""
    home, size = near.users[0], len(near.flags)
    settled, moving, own_tie = np.zeros(size), np.zeros(size), np.zeros(size, np.int32)
    if not len(near.own.others):
        return settled
    for tie, friend in enumerate(near.own.others):
        own_tie[friend] = tie + 1
    moving[home] = 1.0
    left, steps, threshold = 1.0, 0, 0.1
    while left > TOLERANCE and steps < MOST_STEPS:
        for user in range(size):
            if moving[user] <= threshold:
                continue
            first, end = row(near.fitted, user)
            if moving[user] > threshold * (end - first) and steps < MOST_STEPS:
                mass, moving[user] = moving[user], 0.0
                settled[user] += RESTART * mass
                left -= RESTART * mass
                steps += _push(near, user, own_tie[user] - 1, (1 - RESTART) * mass, moving)
        threshold *= 0.75
    for user in range(size):
        settled[user] += RESTART * moving[user]
    return settled


@numba.njit(cache=True, nogil=True)
def _push(near: Surroundings, user: int, own_tie: int, mass: float, moving: Array) -> int:
    """Share mass among a user's neighbours. Only the current ties lead home, whatever the fit saw."""
    home, flags = near.users[0], near.flags
    if user == home:
        others = near.own.others
    elif own_tie >= 0:
        ties, first, end = friends_row(near, own_tie)
        others = ties.others[first:end]
    else:
        first, end = row(near.fitted, user)
        others = near.fitted.others[first:end]
    degree = int(own_tie >= 0)
    for other in others:
        degree += other != home and not flags[other] & CLOSED
    share = mass / max(degree, 1)
    for other in others:
        if other != home and not flags[other] & CLOSED:
            moving[other] += share
    if own_tie >= 0 or not degree:
        moving[home] += share
    return len(others) + 1
