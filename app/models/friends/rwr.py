"""Random walk with restart, or personalised PageRank (Tong, Faloutsos and Pan, 2006): how often a walk that restarts
at the user visits each other one.

It is computed by pushing mass outwards from the user (Andersen, Chung and Lang, 2006), so the work goes where the mass
is. A small graph is solved to `TOLERANCE`. A large one stops after the round in which it has read `MAX_STEPS`
ties, and then every score is a little low.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import RecQuery, Scored, Training
from app.models.friends.graph import Neighbourhood, TieGraph, friends_row, non_friends

RESTART = 0.15
TOLERANCE = 1e-7
"""The mass that may be left as residual, which bounds the sum of all errors."""
MAX_STEPS = 2_000_000


@dataclass(frozen=True, eq=False)
class RandomWalkWithRestart:
    graph: TieGraph

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([query.user], np.int32))
        return non_friends(near, visits(near), among, query.eligible)


def fit_rwr(world: World, training: Training) -> RandomWalkWithRestart:
    return RandomWalkWithRestart(TieGraph.build(world))


@numba.njit(cache=True, nogil=True)
def visits(near: Neighbourhood) -> Array:
    """Every user's share of the walk from the first of `near.users`."""
    source, size, starts, others = near.users[0], len(near.flags), near.fitted.starts, near.fitted.others
    estimates, residuals, friends = np.zeros(size), np.zeros(size), near.own.others
    if not len(friends):
        return estimates
    enters, far = np.empty(size, np.uint8), np.ones(size, np.bool_)
    for user in range(size):
        enters[user] = user != source and not near.flags[user] & CLOSED
    for friend in friends:
        far[friend] = False
    fitted, left, steps, threshold, at_source = len(starts) - 1, 1.0, 0, 0.1, 1.0
    while left > TOLERANCE and steps < MAX_STEPS:
        estimates[source] += RESTART * at_source
        left -= RESTART * at_source
        share, at_source = (1 - RESTART) * at_source / len(friends), 0.0
        for tie, friend in enumerate(friends):  # Only these lead to the source, whatever the fit saw.
            ties, first, end = friends_row(near, tie)
            mass, residuals[friend] = residuals[friend] + share, 0.0
            estimates[friend] += RESTART * mass
            left -= RESTART * mass
            at_source += _push(ties.others, first, end, 1, enters, mass, residuals)
            steps += end - first + 1
        for user in range(size):  # One who is new since the fit is a dead end.
            mass, first, end = residuals[user], starts[min(user, fitted)], starts[min(user + 1, fitted)]
            if mass > threshold * (end - first) and far[user]:
                residuals[user] = 0.0
                estimates[user] += RESTART * mass
                left -= RESTART * mass
                at_source += _push(others, first, end, 0, enters, mass, residuals)
                steps += end - first
        threshold *= 0.6
    for user in range(size):
        estimates[user] += RESTART * residuals[user]
    return estimates


@numba.njit(cache=True, nogil=True)
def _push(
    others: Array, first: int, end: int, ties_to_source: int, enters: Array, mass: float, residuals: Array
) -> float:
    """Share what does not restart among a user's neighbours, and return the part that goes to the source."""
    degree = ties_to_source
    for tie in range(first, end):
        degree += enters[others[tie]]
    share = (1 - RESTART) * mass / max(degree, 1)
    for tie in range(first, end):
        residuals[others[tie]] += share * enters[others[tie]]
    return share if ties_to_source or not degree else 0.0
