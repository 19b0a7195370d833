"""The candidates for a batch of queries, and what is known about each."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend import kernels
from app.models.blend.sparse import Sparse, slots

RANK_OFFSET = 10  # The paper's 60 suits lists of a thousand; these hold about a hundred.


@dataclass(frozen=True, eq=False)
class CandidateBatch:
    """Signals and statistics are finite, and broadcast to the shape of `ids`. One that is left out counts as 0."""

    ids: NDArray[np.int32]
    """(queries, candidates): each query's distinct candidates. NOBODY pads a short row, where values do not matter."""
    signals: dict[str, Array]
    """Scores that could each rank the candidates alone. The blend sees them relative to the query's largest, so that
    their scale may differ between queries, and between the hold-out and all the data."""
    statistics: dict[str, Array] = field(default_factory=dict)
    """Facts about a candidate or a query, which the blend sees as they are. Give counts as logarithms."""

    def table(self, features: tuple[str, ...]) -> NDArray[np.float32]:
        """(features, queries, candidates)."""
        table, columns = np.empty((len(features), *self.ids.shape), np.float32), self.signals | self.statistics
        for row, name in enumerate(features):
            table[row] = columns.get(name, 0)
        return table


def rank_fusion(rankings: list[Sparse], count: int, without: Sparse | None = None) -> NDArray[np.int32]:
    """Each query's `count` candidates, as a CandidateBatch's `ids`, by reciprocal rank fusion (Cormack et al., 2009).

    A ranking has a row for each query, best first as from `Sparse.top`, or else a single row that serves them all.
    """
    stacked = Sparse.stack(rankings)
    ranks = np.arange(len(stacked.ids)) - stacked.starts[:-1].repeat(stacked.lengths)
    sizes = np.array([len(ranking) for ranking in rankings])
    queries = int(sizes.max()) if without is None else len(without)
    rows = sizes.cumsum() - sizes + np.arange(queries)[:, None] % sizes
    own_rows = Sparse.build(np.arange(queries + 1) * len(rankings), rows.ravel())
    return own_rows.times(stacked.with_values(1 / (RANK_OFFSET + ranks)), without=without).top_ids(count)


def score_fusion(lists: list[Sparse], weights: list[float], without: Sparse) -> Sparse:
    """(queries, ids): the weighted sum of the square roots of scores, each over its row's largest (CombSUM).

    Unlike `rank_fusion` it sorts nothing. A list has a row for each query of `without`, or a single row for them all.
    """
    totals = np.concatenate([[0], *(part.starts[1:] for part in lists)])
    ids, values = np.concatenate([part.ids for part in lists]), np.concatenate([part.values for part in lists])
    sizes, width = np.array([len(part) for part in lists]), max(part.width for part in lists)
    fused = kernels.fuse(totals, ids, values, sizes, np.array(weights), without.starts, without.ids, slots(width))
    return Sparse(fused[0], fused[1], fused[2], width)


def best(ids: NDArray[np.int32], scores: Array, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The best `count` of each row of padded candidates, best first, as two (queries, count) arrays."""
    return Sparse.from_padded(ids, scores).top(count).padded(count)
