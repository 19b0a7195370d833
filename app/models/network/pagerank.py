"""PageRank (Brin & Page, 1998): the share of its time that a random walk along the links spends at each node."""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array

TOLERANCE = 1e-10


def pagerank(weights: csr_array, *, damping: float = 0.85, max_rounds: int = 150) -> Array:
    """(nodes,) scores that sum to 1, by power iteration on a (nodes, nodes) matrix of links from rows to columns.

    A node passes its rank on in proportion to the weights, or with no link, to everybody. The error shrinks by
    `damping` each round, so with the defaults it ends under TOLERANCE.
    """
    size = weights.shape[0]
    if not size:
        return np.empty(0)
    totals = weights.sum(axis=1)
    shares = np.divide(damping, totals, out=np.zeros(size), where=totals > 0)
    incoming, ranks = weights.T.tocsr(), np.full(size, 1 / size)
    for _ in range(max_rounds):
        passed_on = incoming @ (ranks * shares)
        previous, ranks = ranks, passed_on + (1 - passed_on.sum()) / size
        if np.abs(ranks - previous).sum() < TOLERANCE:
            break
    return ranks
