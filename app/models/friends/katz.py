"""Friends by truncated Katz (Katz, 1953): the walks of up to three ties that lead to them, in either direction."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.ties import own_ties
from app.data.world import World
from app.models.base import Scored, Seeker, Training
from app.models.katz import USERS, Graph, closed_users, tie_blocks
from app.models.shortlist import shortlist, within

BETA = 0.005


@dataclass(frozen=True, eq=False)
class TieWalks:
    graph: Graph

    def recommend(self, world: World, seeker: Seeker, among: NDArray[np.int32] | None = None) -> Scored:
        return shortlist(next(self._scores(world, np.array([seeker.user], np.int32))), among)

    def recommend_many(self, world: World, users: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], Array]:
        ids, scores = np.full((len(users), count), NOBODY, np.int32), np.zeros((len(users), count))
        for k, found in enumerate(self._scores(world, users)):
            reached = np.flatnonzero(found > 0).astype(np.int32)
            best = Scored(reached, found[reached]).best(count)
            ids[k, : len(best.ids)], scores[k, : len(best.ids)] = best
        return ids, scores

    def _scores(self, world: World, users: NDArray[np.int32]) -> Iterator[Array]:
        """Everybody's score for each user in turn: 0 for those to whom they have a tie."""
        ties, closed = own_ties(world, users), closed_users(world)
        for user, first, end in zip(users.tolist(), ties.starts[:-1], ties.starts[1:], strict=True):
            others = ties.rows.other[first:end]
            scores = self.graph.walks(user, {USERS: Scored(others, np.ones(len(others)))}, closed=closed, beta=BETA)
            scores[others[ties.rows.outgoing[first:end] & within(others, len(scores))]] = 0
            yield scores


def fit_katz(world: World, training: Training) -> TieWalks:
    return TieWalks(Graph.build(tie_blocks(world)))
