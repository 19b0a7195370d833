"""A blend turns a slate's signals and statistics into scores; a blended recommender answers with one."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.base import RecQuery, Score, Scored
from app.models.blend.candidates import CandidateBatch, best

LOG_FLOOR = 0.03
BATCH = 128  # queries that are scored together
CACHED = 8  # queries whose units fit in the processor's cache together


@dataclass(frozen=True, eq=False)
class Blend:
    """A linear function of the features, plus one layer of rectified units, of which there may be none."""

    signals: tuple[str, ...]
    statistics: tuple[str, ...]
    bounds: NDArray[np.float32]
    """(2, statistics): the range that the fit saw. Beyond it, a statistic is held at the edge."""
    linear: NDArray[np.float32]  # (features,)
    hidden: NDArray[np.float32]  # (units, features)
    output: NDArray[np.float32]  # (units,)
    method: str
    """`fixed`, `linear`, `network`, or the name of the one signal that it follows."""
    scores: tuple[Score, ...] = ()

    def score(self, slate: CandidateBatch) -> NDArray[np.float32]:
        """(queries, places), on the scale of log odds. Finite, though meaningless where `ids` is padding."""
        return self.apply(features(slate, self.signals, self.statistics, self.bounds))

    def apply(self, table: Array) -> NDArray[np.float32]:
        scores = self.linear @ table
        for first in range(0, len(table), CACHED):
            units = self.hidden @ table[first : first + CACHED]
            scores[first : first + CACHED] += self.output @ np.maximum(units, np.float32(0), out=units)
        return scores


def features(
    slate: CandidateBatch, signals: tuple[str, ...], statistics: tuple[str, ...], bounds: Array | None = None
) -> Array:
    """(queries, features, places): each signal over its largest, the logarithms of those, the statistics, and a 1."""
    count = len(signals)
    table = np.empty((len(slate.ids), 2 * count + len(statistics) + 1, slate.ids.shape[1]), np.float32)
    relative, logarithms, facts = table[:, :count], table[:, count : 2 * count], table[:, 2 * count : -1]
    for part, names, values in ((relative, signals, slate.signals), (facts, statistics, slate.statistics)):
        for row, name in enumerate(names):
            part[:, row] = values.get(name, 0)
    table[:, -1] = slate.ids >= 0
    relative *= table[:, -1:]
    relative /= np.abs(relative).max(axis=2, keepdims=True, initial=1e-30)
    np.log(np.maximum(relative, 0) + LOG_FLOOR, out=logarithms)
    if bounds is not None:
        facts.clip(bounds[0, :, None], bounds[1, :, None], out=facts)
    return table


def only_row(ids: Array, scores: Array) -> Scored:
    """One query's candidates, without their padding."""
    return Scored(ids[0], scores[0]).where(ids[0] >= 0)


class BlendedRecommender:
    """The answers of a BatchRecommender, for a model that can `score` a batch, usually as `blend.score(slate)`."""

    def score(self, world: World, users: NDArray[np.int32], liked: Array, among: Array | None) -> tuple[Array, Array]:
        """Padded candidates and their scores, both (users, places). `liked` and `among` come with a single user."""
        raise NotImplementedError

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        return only_row(*self.score(world, np.array([query.user], np.int32), query.liked, among))

    def recommend_many(self, world: World, users: NDArray[np.int32], count: int) -> tuple[NDArray[np.int32], Array]:
        ids, scores = np.empty((len(users), count), np.int32), np.empty((len(users), count), np.float32)
        for first in range(0, len(users), BATCH):
            batch = slice(first, first + BATCH)
            ids[batch], scores[batch] = best(*self.score(world, users[batch], RecQuery().liked, None), count)
        return ids, scores
