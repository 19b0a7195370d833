"""Scores from the friends whom two users share (Liben-Nowell and Kleinberg, 2007). Ties count in either direction.

`foaf` counts them. `jaccard` divides that by the number who are a friend of either user. `adamic_adar` (Adamic and
Adar, 2003) counts each as 1 / ln(their number of friends).
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import Scored, Seeker, Training
from app.models.friends.graph import OUTGOING, Surroundings, TieGraph, friends_row, row, strangers

FOAF, JACCARD, ADAMIC_ADAR = range(3)


@dataclass(frozen=True, eq=False)
class Overlap:
    graph: TieGraph
    measure: int

    def recommend(self, world: World, seeker: Seeker, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([seeker.user], np.int32))
        scores = np.zeros(len(near.flags))
        _score(near, 0, self.measure, scores, np.empty(len(scores) + 1, np.int32))
        return strangers(near, scores, among)

    def recommend_many(self, world: World, users: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], Array]:
        ids, scores = np.full((len(users), count), NOBODY, np.int32), np.zeros((len(users), count))
        _best(self.graph.around(world, np.ascontiguousarray(users, np.int32)), self.measure, ids, scores)
        return ids, scores


def fit_overlap(measure: int, world: World, training: Training) -> Overlap:
    return Overlap(TieGraph.build(world), measure)


@numba.njit(cache=True, nogil=True)
def _score(near: Surroundings, k: int, measure: int, scores: Array, reached: Array) -> int:
    """Fill in `scores`, which start at zero, for the k-th user. List who has one in `reached`, and return how many."""
    user, flags, count = near.users[k], near.flags, 0
    first_tie, end_tie = row(near.own, k)
    for tie in range(first_tie, end_tie):
        ties, first, end = friends_row(near, tie)
        others, worth = ties.others[first:end], 1.0
        if measure == ADAMIC_ADAR:
            degree = 1
            for other in others:
                degree += other != user and not flags[other] & CLOSED
            worth = 1 / np.log(max(degree, 2))
        for other in others:
            if other != user and not flags[other] & CLOSED:
                reached[count] = other
                count += scores[other] == 0
                scores[other] += worth
    if measure == JACCARD:
        for other in reached[:count]:
            first, end = row(near.fitted, other)
            scores[other] /= end_tie - first_tie + max(end - first - scores[other], 0)
    return count


@numba.njit(cache=True, nogil=True)
def _best(near: Surroundings, measure: int, best_ids: Array, best_scores: Array) -> None:
    scores, reached = np.zeros(len(near.flags)), np.empty(len(near.flags) + 1, np.int32)
    for k in range(len(near.users)):
        count = _score(near, k, measure, scores, reached)
        for tie in range(near.own.starts[k], near.own.starts[k + 1]):
            if near.own.ways[tie] & OUTGOING:
                scores[near.own.others[tie]] = 0
        ids, kept = best_ids[k], best_scores[k]
        for other in reached[:count]:
            score, scores[other] = scores[other], 0
            place = len(ids)
            while place and (score > kept[place - 1] or (score == kept[place - 1] and other < ids[place - 1])):
                place -= 1
                if place + 1 < len(ids):
                    ids[place + 1], kept[place + 1] = ids[place], kept[place]
                ids[place], kept[place] = other, score
