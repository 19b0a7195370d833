"""PageRank (Brin & Page, 1998): the share of its time that a random walk along the links spends at each node."""

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array

DAMPING = 0.85
TOLERANCE = 1e-10
ROUNDS = 150  # The change shrinks by DAMPING each round, so it is under TOLERANCE by then.


def pagerank(weights: csr_array) -> Array:
    """Scores that sum to 1. A node passes its rank on in proportion to the weights, or with no link, to everybody."""
    size = weights.shape[0]
    if not size:
        return np.empty(0)
    totals = weights.sum(axis=1)
    shares = np.divide(DAMPING, totals, out=np.zeros(size), where=totals > 0)
    incoming, ranks = weights.T.tocsr(), np.full(size, 1 / size)
    for _ in range(ROUNDS):
        passed_on = incoming @ (ranks * shares)
        previous, ranks = ranks, passed_on + (1 - passed_on.sum()) / size
        if np.abs(ranks - previous).sum() < TOLERANCE:
            break
    return ranks
