"""HITS (Kleinberg, 1999): good hubs point to good authorities."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array
from app.models.arrays import unit_length

TOLERANCE = 1e-10
MAX_ROUNDS = 1_000
ARC_VISITS = 3e9  # a few seconds


class Hits(NamedTuple):
    authority: Array
    hub: Array
    converged: bool


def hits(weights: csr_array, parts: Array | None = None) -> Hits:
    """Scores of unit length. `parts` labels the nodes of separate graphs held in one matrix, each scaled by itself."""
    labels = np.zeros(weights.shape[0], np.int64) if parts is None else parts
    incoming, hub, authority = weights.T.tocsr(), np.ones(len(labels)), np.zeros(len(labels))
    for _ in range(int(np.clip(ARC_VISITS / (2 * weights.nnz + 10 * len(labels) + 1), 20, MAX_ROUNDS))):
        previous, authority = authority, unit_length(labels, incoming @ hub)
        hub = unit_length(labels, weights @ authority)
        if np.abs(authority - previous).max(initial=0) < TOLERANCE:
            return Hits(authority, hub, converged=True)
    return Hits(authority, hub, converged=False)
