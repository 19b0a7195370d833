"""Scores from the friends whom two users share (Liben-Nowell and Kleinberg, 2007). Ties count in either direction.

`foaf` counts them. `jaccard` divides that by the number who are a friend of either user. `adamic_adar` (Adamic and
Adar, 2003) counts each as 1 / ln(their number of friends). `katz` (Katz, 1953) counts each as β², and adds β for a
walk of one tie and β³ for each of three.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import CLOSED, World
from app.models.base import RecQuery, Scored, Training
from app.models.friends.graph import OUTGOING, Surroundings, TieGraph, Ties, friends_row, row, strangers

FOAF, JACCARD, ADAMIC_ADAR, KATZ = range(4)
BETA = 0.005


@dataclass(frozen=True, eq=False)
class Overlap:
    graph: TieGraph
    measure: int

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        near = self.graph.around(world, np.array([query.user], np.int32))
        return strangers(near, _score(near, 0, self.measure), among)

    def recommend_many(self, world: World, users: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], Array]:
        ids, scores = np.full((len(users), count), NOBODY, np.int32), np.zeros((len(users), count))
        _best(self.graph.around(world, np.ascontiguousarray(users, np.int32)), self.measure, ids, scores)
        return ids, scores


def fit_overlap(measure: int, world: World, training: Training) -> Overlap:
    return Overlap(TieGraph.build(world), measure)


@numba.njit(cache=True, nogil=True)
def _score(near: Surroundings, k: int, measure: int) -> Array:
    """Everybody's score for the k-th user."""
    user, flags, scores = near.users[k], near.flags, np.zeros(len(near.flags))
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
            scores[np.uint32(other)] += worth  # An unsigned index needs no check for wrapping around.
    _stop_walks(scores, user, flags)
    if measure == JACCARD:
        for other in range(len(scores)):
            if scores[other]:
                first, end = row(near.fitted, other)
                scores[other] /= end_tie - first_tie + max(end - first - scores[other], 0)
    elif measure == KATZ:
        _count_as_katz(scores, near.fitted, near.own.others[first_tie:end_tie])
        _stop_walks(scores, user, flags)
    return scores


@numba.njit(cache=True, nogil=True)
def _stop_walks(scores: Array, user: int, flags: Array) -> None:
    for other in range(len(scores)):
        scores[other] *= (other != user) & (flags[other] & CLOSED == 0)


@numba.njit(cache=True, nogil=True)
def _count_as_katz(scores: Array, graph: Ties, friends: Array) -> None:
    """Turn counts of shared friends into Katz scores."""
    starts, others, three_ties = graph.starts, graph.others, np.zeros(len(scores), np.float32)
    for via in range(len(starts) - 1):
        if scores[via]:
            walks = np.float32(scores[via])
            for tie in range(np.uint64(starts[via]), np.uint64(starts[via + 1])):
                three_ties[np.uint32(others[tie])] += walks
    for other in range(len(scores)):
        scores[other] = BETA**2 * scores[other] + BETA**3 * three_ties[other]
    for friend in friends:
        scores[friend] += BETA + BETA**3 * len(friends)  # Straight there, or out and home first.


@numba.njit(cache=True, nogil=True)
def _best(near: Surroundings, measure: int, best_ids: Array, best_scores: Array) -> None:
    for k in range(len(near.users)):
        scores, ids, kept = _score(near, k, measure), best_ids[k], best_scores[k]
        for tie in range(near.own.starts[k], near.own.starts[k + 1]):
            if near.own.ways[tie] & OUTGOING:
                scores[near.own.others[tie]] = 0
        for other in range(len(scores)):
            score, place = scores[other], len(ids)
            while place and score > kept[place - 1]:
                place -= 1
                if place + 1 < len(ids):
                    ids[place + 1], kept[place + 1] = ids[place], kept[place]
                ids[place], kept[place] = other, score
