"""The blend: a learned ranker that turns candidates' features into scores."""

from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import World
from app.models.arrays import Mask
from app.models.base import RecQuery, Score, Scored
from app.models.blend.candidates import CandidateBatch, best

LOG_FLOOR = 0.03  # A relative feature under this is as good as absent.
MOST_RELATIVE = 3.0  # times the largest among the reference candidates
BATCH = 128  # queries that are scored together
CACHED = 8  # queries whose inputs and hidden units fit in the processor's cache together


@dataclass(frozen=True, eq=False)
class Blend:
    """A linear function of the inputs, plus one layer of rectified units, of which there may be none.

    The inputs are each feature, the logarithm of each relative one, and a 1.
    """

    features: tuple[str, ...]
    relative: Mask
    """(features,): those that are divided by the query's largest, so that their scale may differ between queries."""
    bounds: NDArray[np.float32]
    """(2, features): the range that the fit saw. Beyond it a feature is held at the edge; a relative one only below."""
    linear: NDArray[np.float32]  # (inputs,)
    hidden: NDArray[np.float32]  # (units, inputs)
    output: NDArray[np.float32]  # (units,)
    method: str
    """`fixed`, `linear`, `network`, or the name of the one feature that it follows."""
    scores: tuple[Score, ...] = ()

    @classmethod
    def fixed(cls, features: tuple[str, ...], relative: Mask, weights: Array) -> "Blend":
        """A weighted sum of the features."""
        linear = np.concatenate([weights, np.zeros(np.count_nonzero(relative) + 1)], dtype=np.float32)
        bounds = np.array([[-1e9], [1e9]], np.float32).repeat(len(features), axis=1)
        return cls(features, relative, bounds, linear, np.empty((0, len(linear)), np.float32), linear[:0], "fixed")

    def inputs_of(self, features: Sequence[str]) -> Mask:
        """(inputs,): those that these features give, and the 1."""
        given = np.isin(self.features, features)
        return np.concatenate([given, given[self.relative], [True]])

    def score(self, batch: CandidateBatch) -> NDArray[np.float32]:
        """(queries, candidates), on the scale of log odds. Finite, though meaningless where `ids` is padding."""
        return self.score_table(batch.ids, batch.table(self.features), batch.ids.shape[1])

    def score_table(self, ids: NDArray[np.int32], table: Array, reference: int) -> NDArray[np.float32]:
        """The same from a (features, queries, candidates) table.

        Relative features are measured against each query's first `reference` candidates, so that later columns change
        no other's score.
        """
        scores = np.empty(ids.shape, np.float32)
        for first in range(0, len(ids), CACHED):
            queries = slice(first, first + CACHED)
            scores[queries] = self.apply(self.inputs(ids[queries], table, reference, first))
        return scores

    def inputs(self, ids: NDArray[np.int32], table: Array, reference: int, first: int = 0) -> NDArray[np.float32]:
        """(queries, inputs, candidates), for as many of the table's queries as `ids` has, from `first` on."""
        inputs = np.empty((len(ids), len(self.linear), ids.shape[1]), np.float32)
        _scale(np.ascontiguousarray(ids), table, first, reference, self.relative, self.bounds, inputs)
        logarithms = inputs[:, len(self.features) : -1]
        np.log(logarithms, out=logarithms)
        return inputs

    def apply(self, inputs: Array) -> NDArray[np.float32]:
        units = self.hidden @ inputs
        return self.linear @ inputs + self.output @ np.maximum(units, np.float32(0), out=units)


@numba.njit(
    "void(i4[:, ::1], f4[:, :, ::1], i8, i8, b1[::1], f4[:, ::1], f4[:, :, ::1])", cache=True, nogil=True, fastmath=True
)
def _scale(ids: Array, table: Array, first: int, reference: int, relative: Array, bounds: Array, inputs: Array) -> None:
    """Fill `inputs`, with the arguments of the logarithms in their rows."""
    zero, floor, most = np.float32(0), np.float32(LOG_FLOOR), np.float32(MOST_RELATIVE)
    for query in range(len(ids)):
        real, row = inputs[query, -1], len(table)
        for k in range(len(real)):
            real[k] = ids[query, k] >= 0
        for feature in range(len(table)):
            values, scaled = table[feature, first + query], inputs[query, feature]
            low, high = bounds[0, feature], bounds[1, feature]
            if not relative[feature]:
                for k in range(len(real)):
                    scaled[k] = min(max(values[k], low), high)
                continue
            largest, floored = np.float32(1e-15), inputs[query, row]
            for k in range(reference):
                largest = max(largest, abs(values[k]) * real[k])
            factor, row = np.float32(1) / largest, row + 1
            for k in range(len(real)):
                scaled[k] = min(max(values[k] * real[k] * factor, low, -most), most)
            for k in range(len(real)):
                floored[k] = max(scaled[k], zero) + floor


def only_row(ids: Array, scores: Array) -> Scored:
    """One query's candidates, without their padding."""
    return Scored(ids[0], scores[0]).where(ids[0] >= 0)


class BlendedRecommender:
    """The answers of a BatchRecommender, for a model that can `score` a batch, usually as `blend.score(batch)`."""

    log_odds = True

    def score(
        self, world: World, users: NDArray[np.int32], query: RecQuery, among: Array | None
    ) -> tuple[Array, Array]:
        """Padded candidates and their scores, both (users, candidates).

        `users` stands in for the query's own. Several users come with no `among`, and only the query's `eligible`.
        """
        raise NotImplementedError

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        return only_row(*self.score(world, np.array([query.user], np.int32), query, among))

    def recommend_many(
        self, world: World, users: NDArray[np.int32], count: int, eligible: Mask | None = None
    ) -> tuple[NDArray[np.int32], Array]:
        ids, scores = np.empty((len(users), count), np.int32), np.empty((len(users), count), np.float32)
        for first in range(0, len(users), BATCH):
            batch = slice(first, first + BATCH)
            ids[batch], scores[batch] = best(*self.score(world, users[batch], RecQuery(eligible=eligible), None), count)
        return ids, scores
