"""A graph of users, and the dated links that it is built from."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array, Rows

OUTLIER_FACTOR = 20
"""Times the 90th percentile of the weights. Message counts reach this; a weight in the wrong unit is far past it."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Nodes are in the order of their users' ids, so no result depends on the order in which records arrived."""

    users: NDArray[np.int32]  # node -> user
    weights: csr_array  # positive, no self-loops; symmetric unless directed
    directed: bool

    def __len__(self) -> int:
        return len(self.users)

    @property
    def link_count(self) -> int:
        return self.weights.nnz if self.directed else self.weights.nnz // 2

    @property
    def weighted(self) -> bool:
        return bool(self.weights.nnz and np.ptp(self.weights.data))

    def undirected(self) -> "Graph":
        """Links in opposite directions become one, with the sum of their weights."""
        return Graph(self.users, self.weights + self.weights.T.tocsr(), directed=False) if self.directed else self

    def unweighted(self) -> "Graph":
        return self._with_weights(np.ones(self.weights.nnz))

    def capped(self) -> "Graph":
        """With outlying weights capped, for the measures in which one huge weight would drown all the others."""
        if not self.weighted:
            return self
        heavy = np.quantile(self.weights.data, 0.9, method="lower")
        return self._with_weights(np.minimum(self.weights.data, OUTLIER_FACTOR * heavy))

    def among(self, nodes: Array) -> "Graph":
        """These nodes, given in ascending order, with the links between them."""
        return Graph(self.users[nodes], self.weights[nodes][:, nodes], self.directed)

    def _with_weights(self, values: Array) -> "Graph":
        return replace(self, weights=csr_array((values, self.weights.indices, self.weights.indptr), self.weights.shape))


@dataclass(frozen=True, eq=False)
class Links:
    """Everything that ever linked two users. An undirected link is an arc each way."""

    users: NDArray[np.int32]  # in the order of their ids
    arcs: Rows  # source and target (indexes into `users`), weight, at; sorted by source, then target
    directed: bool
    combine: np.ufunc  # of the weights of one pair's arcs

    def graph(self, since: float = -math.inf, until: float = math.inf) -> Graph:
        """The links made from `since` to just before `until`, and the users who have one."""
        arcs = self.arcs[(self.arcs.at >= since) & (self.arcs.at < until)]
        first = np.flatnonzero(np.diff(arcs.source, prepend=-1) | np.diff(arcs.target, prepend=-1))
        source, target = arcs.source[first], arcs.target[first]
        linked = np.zeros(len(self.users), bool)
        linked[source] = linked[target] = True
        node, size = np.cumsum(linked, dtype=np.int32) - 1, int(linked.sum())
        starts = np.searchsorted(node[source], np.arange(size + 1, dtype=np.int32)).astype(np.int32)
        weights = self.combine.reduceat(arcs.weight, first, dtype=np.float64)
        return Graph(self.users[linked], csr_array((weights, node[target], starts), (size, size)), self.directed)
