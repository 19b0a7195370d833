"""From queries to scored candidates: the signals propose, their lists are fused, and the blend scores the best."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.models.arrays import Mask, fitted
from app.models.blend.candidates import RANK_OFFSET, score_fusion
from app.models.blend.model import Blend
from app.models.blend.sparse import Sparse
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Signal, TrainingData

POOL = 2000  # the most popular items that pass a filter, which are searched besides the signals' own candidates
POOL_WEIGHT = 0.3  # of popularity in that search, beside 1 for a signal's search and 2 for the signals' own candidates
MANY_WITHHELD = 0.1  # of the items. With fewer, the rules drop the odd candidate, and lifting a ban needs no refresh.
TUNING_ROUNDS, TUNING_STEP = 2, 2.5  # so a weight can move by a factor of about 6
KEPT_RECALL = 0.99  # The answers that are lost stood last among the candidates, and would seldom have been shown.
_POOL_SCORES = 1 / (RANK_OFFSET + np.arange(POOL))
RetrievalWeights = dict[type[Signal], float]


class Candidates(NamedTuple):
    ids: NDArray[np.int32]
    """(queries, candidates), distinct in a row and padded with NOBODY."""
    table: Array
    """(features, queries, candidates)."""
    reference: int
    """So many leading columns are the best unseen items, whatever the filter. All scores are measured against them."""


@dataclass(frozen=True, eq=False)
class Retriever:
    """A set of fitted signals."""

    signals: tuple[Signal, ...]
    first_features: tuple[int, ...]
    """Each signal's first row in the table. One that had nothing to fit leaves its rows 0."""
    feature_count: int
    weights: tuple[float, ...]
    """The say of each signal's candidates."""
    count: int
    """Of the candidates for a list."""
    by_popularity: NDArray[np.int32]
    """All items."""
    offered: Mask | None
    """Which items may be candidates, if many may not."""

    @classmethod
    def fit(cls, kinds: tuple[type[Signal], ...], data: TrainingData, weights: RetrievalWeights) -> "Retriever":
        firsts = np.cumsum([0, *(len(kind.features) for kind in kinds)]).tolist()
        found = {first: signal for first, kind in zip(firsts, kinds, strict=False) if (signal := data.signal(kind))}
        counts = np.bincount(data.profiles.plain.ids, data.profiles.plain.values, data.size)
        withheld = np.count_nonzero(~data.offered) > MANY_WITHHELD * data.size
        order = np.argsort(-counts, kind="stable").astype(np.int32)
        own_weights = tuple(weights.get(type(signal), signal.retrieval_weight) for signal in found.values())
        offered = data.offered if withheld else None
        return cls(tuple(found.values()), tuple(found), firsts[-1], own_weights, data.config.candidates, order, offered)

    def tune(self, queries: Queries, answers: Sparse) -> RetrievalWeights:
        """The weights under which the most unseen answers are candidates, by coordinate ascent."""
        found, weights = [signal.candidates(queries) for signal in self.signals], np.array(self.weights)
        best = self._recalls(found, weights, queries, answers)
        for signal in np.tile(np.flatnonzero([len(own) for own in found]), TUNING_ROUNDS):
            for factor in (TUNING_STEP, 1 / TUNING_STEP):
                tried = weights * np.where(np.arange(len(weights)) == signal, factor, 1)
                gains = self._recalls(found, tried, queries, answers) - best
                if gains.sum() > np.linalg.norm(gains):  # by more than a standard error
                    weights, best = tried, best + gains
                    break
        return dict(zip(map(type, self.signals), weights.tolist(), strict=True))

    def dispensable(self, queries: Queries, answers: Sparse) -> list[type[Signal]]:
        """The signals that are not essential, and without which, all together, about as many answers are candidates."""
        found, weights = [signal.candidates(queries) for signal in self.signals], np.array(self.weights)
        enough, kinds = KEPT_RECALL * self._recalls(found, weights, queries, answers).sum(), []
        for number, signal in reversed(list(enumerate(self.signals))):
            tried = [[] if other == number else own for other, own in enumerate(found)]
            if not signal.essential and self._recalls(tried, weights, queries, answers).sum() >= enough:
                found = tried
                kinds.append(type(signal))
        return kinds

    def retrieve(self, queries: Queries, eligible: Mask | None = None, extra: Sparse | None = None) -> Candidates:
        """The best unseen items, then the best of those that are `eligible`, then the (queries, items) in `extra`."""
        found = [signal.candidates(queries) for signal in self.signals]
        fused = _fuse(found, self.weights, queries)
        ids = (fused if self.offered is None else fused.where(self.offered[fused.ids])).top_ids(self.count)
        reference = ids.shape[1]
        if eligible is not None:
            ids = _extended(ids, self._search(queries, fused, eligible))
        if extra is not None:
            ids = _extended(ids, extra)
        table = np.zeros((self.feature_count, *ids.shape), np.float32)
        for signal, first, own in zip(self.signals, self.first_features, found, strict=True):
            signal.score(queries, own, ids, table[first : first + len(signal.features)])
        return Candidates(ids, table, reference)

    def _recalls(self, found: list[list[Sparse]], weights: Array, queries: Queries, answers: Sparse) -> Array:
        """(queries,): how many answers are candidates. A query with many answers counts more, a little."""
        ids = _fuse(found, weights.tolist(), queries).top_ids(self.count)
        return answers.at(ids).sum(axis=1) / np.sqrt(np.maximum(answers.lengths, 1))

    def _search(self, queries: Queries, fused: Sparse, eligible: Mask) -> Sparse:
        pool = _first_eligible(self.by_popularity, eligible, POOL)
        searched = [items for signal in self.signals for items in signal.search(queries, pool)]
        popular = Sparse.row(pool, _POOL_SCORES[: len(pool)])
        proposed = fused.where(fitted(eligible, fused.ids, False))
        lists = [proposed.with_values(proposed.values**2), popular, *searched]  # The fusion takes roots.
        return score_fusion(lists, [2, POOL_WEIGHT, *[1] * len(searched)], queries.seen).top(self.count)


def prior_blend(kinds: tuple[type[Signal], ...], newcomers: bool = False) -> Blend:
    features = [feature for kind in kinds for feature in kind.features]
    weights = np.array([feature.newcomer_prior if newcomers else feature.prior for feature in features])
    relative = np.array([feature.relative for feature in features])
    return Blend.fixed(tuple(feature.name for feature in features), relative, weights)


def log_odds(blend: Blend, candidates: Candidates) -> NDArray[np.float32]:
    """(queries, candidates): the log odds of each candidate being chosen next, against all the reference candidates."""
    scores = blend.score_table(*candidates)
    _subtract_log_total(candidates.ids, scores, candidates.reference)
    return scores


def _fuse(found: list[list[Sparse]], weights: Sequence[float], queries: Queries) -> Sparse:
    lists = [items for own in found for items in own]
    return score_fusion(lists, [weight for weight, own in zip(weights, found, strict=True) for _ in own], queries.seen)


def _extended(ids: NDArray[np.int32], more: Sparse) -> NDArray[np.int32]:
    more = more.summed(without=Sparse.from_padded(ids))
    return np.hstack([ids, more.padded(int(more.lengths.max(initial=0)))[0]])


@numba.njit("i4[::1](i4[::1], b1[:], i8)", cache=True, nogil=True)
def _first_eligible(items: Array, eligible: Array, count: int) -> Array:
    found, size = np.empty(count, np.int32), 0
    for item in items:
        found[size] = item
        size += item < len(eligible) and eligible[np.uint32(item)]
        if size == count:
            break
    return found[:size]


@numba.njit("void(i4[:, ::1], f4[:, ::1], i8)", cache=True, nogil=True, fastmath=True)
def _subtract_log_total(ids: Array, scores: Array, reference: int) -> None:
    for query in range(len(ids)):
        best, total = np.float32(-1e9), np.float32(0)
        for k in range(reference):
            if ids[query, k] != NOBODY:
                best = max(best, scores[query, k])
        for k in range(reference):
            if ids[query, k] != NOBODY:
                total += np.exp(scores[query, k] - best)
        if total:
            scores[query] -= best + np.log(total)
