"""The candidates for a batch of queries, and what is known about each."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse

RANK_OFFSET = 10


@dataclass(frozen=True, eq=False)
class CandidateBatch:
    """Signals and statistics are finite, and broadcast to the shape of `ids`. One that is left out counts as 0."""

    ids: NDArray[np.int32]
    """(queries, places): each query's distinct candidates. NOBODY pads a short row, where values do not matter."""
    signals: dict[str, Array]
    """Scores that could each rank the candidates alone. The blend sees them relative to the query's largest, so that
    their scale may differ between queries, and between the hold-out and all the data."""
    statistics: dict[str, Array] = field(default_factory=dict)
    """Facts about a candidate or a query, which the blend sees as they are. Give counts as logarithms."""


def rank_fusion(ballots: list[Sparse], count: int, without: Sparse | None = None) -> NDArray[np.int32]:
    """Each query's `count` candidates, as a CandidateBatch's `ids`, by reciprocal rank fusion (Cormack et al., 2009).

    A ballot has a row for each query, best first as from `Sparse.top`, or else a single row that serves them all.
    """
    cast = Sparse.stack(ballots)
    ranks = np.arange(len(cast.ids)) - cast.starts[:-1].repeat(cast.lengths)
    sizes = np.array([len(ballot) for ballot in ballots])
    queries = int(sizes.max()) if without is None else len(without)
    rows = sizes.cumsum() - sizes + np.arange(queries)[:, None] % sizes
    voters = Sparse.build(np.arange(queries + 1) * len(ballots), rows.ravel())
    elected = voters.times(cast.with_values(1 / (RANK_OFFSET + ranks)), without=without).top(count)
    return elected.padded(int(elected.lengths.max(initial=0)))[0]


def best(ids: NDArray[np.int32], scores: Array, count: int) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """The best `count` of each row of padded candidates, best first, as two (queries, count) arrays."""
    return Sparse.from_padded(ids, scores).top(count).padded(count)
