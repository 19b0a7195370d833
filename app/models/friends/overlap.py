"""Scores from the friends whom two users share (Liben-Nowell and Kleinberg, 2007). Ties count in either direction.

`foaf` counts them. `jaccard` divides that by the number who are a friend of either user. `adamic_adar` (Adamic and
Adar, 2003) counts each as 1 / ln(their number of friends).
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import RecQuery, Scored, Training
from app.models.friends.graph import Neighbourhood, TieGraph, friends_row, non_friends, row

FOAF, JACCARD, ADAMIC_ADAR = range(3)


@dataclass(frozen=True, eq=False)
class Overlap:
    graph: TieGraph
    measure: int

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([query.user], np.int32))
        return non_friends(near, _score(near, self.measure), among, query.eligible)


def fit_overlap(measure: int, world: World, training: Training) -> Overlap:
    return Overlap(TieGraph.build(world), measure)


@numba.njit(cache=True, nogil=True)
def _score(near: Neighbourhood, measure: int) -> Array:
    """(users,): everybody's score for the one user of `near`."""
    user, flags, own_degree, scores = near.users[0], near.flags, len(near.own.others), np.zeros(len(near.flags))
    for tie in range(own_degree):
        ties, first, end = friends_row(near, tie)
        others, weight = ties.others[first:end], 1.0
        if measure == ADAMIC_ADAR:
            degree = 1
            for other in others:
                degree += other != user and not flags[other] & CLOSED
            weight = 1 / np.log(max(degree, 2))
        for other in others:
            if other != user and not flags[other] & CLOSED:
                scores[other] += weight
    if measure == JACCARD:
        for other in np.flatnonzero(scores):
            first, end = row(near.fitted, int(other))
            scores[other] /= own_degree + max(end - first - scores[other], 0)
    return scores
