"""Leiden clusters (Traag, Waltman & van Eck, 2019): the most modular groups that are each connected.

Modularity's usual resolution of 1 merges small groups, so the resolution is estimated from the graph (Newman, 2016).
scikit-network's Leiden draws from C's `rand()`, which no seed reaches, so its clusters differ from call to call.
"""

import numba
import numpy as np
from scipy.sparse import csgraph, csr_array

from app.data.rows import Array

RESOLUTIONS = (1.0, 4.0)
MAX_ESTIMATES = 4
ARC_VISITS = 4e6  # Smaller graphs get more restarts and more estimates of the resolution.
MIN_GAIN = 1e-9


def leiden(weights: csr_array, resolution: float | None = None) -> tuple[Array, float]:
    """Each node's cluster in an undirected graph, and the resolution used."""
    rng, singletons = np.random.default_rng(0), np.arange(weights.shape[0])
    if not weights.nnz:
        return singletons, resolution or 1.0
    chosen = resolution or _choose_resolution(weights, rng)
    restarts = int(np.clip(ARC_VISITS / weights.nnz, 1, 4))
    trials = []
    for _ in range(restarts):
        labels = singletons
        for _ in range(max(restarts, 2)):
            labels = _improve(weights, labels, chosen, rng)
        trials.append(labels)
    best = max(trials, key=lambda labels: modularity(weights, labels, chosen))
    return csgraph.connected_components(_within(weights, best), directed=False)[1], chosen


def modularity(weights: csr_array, labels: Array, resolution: float = 1.0) -> float:
    if not weights.nnz:
        return 0.0
    inside, expected = _inner_shares(weights, labels)
    return inside - resolution * expected


def _within(weights: csr_array, labels: Array) -> csr_array:
    inner = weights.copy()
    inner.data *= np.repeat(labels, np.diff(weights.indptr)) == labels[weights.indices]
    inner.eliminate_zeros()
    return inner


def _inner_shares(weights: csr_array, labels: Array) -> tuple[float, float]:
    """The share of the weight that lies inside clusters, and the share that chance would put there."""
    volumes = np.bincount(labels, weights.sum(axis=1))
    return float(_within(weights, labels).sum() / volumes.sum()), float(((volumes / volumes.sum()) ** 2).sum())


def _choose_resolution(weights: csr_array, rng: np.random.Generator) -> float:
    """The resolution at which modularity is the likelihood of a planted partition with the densities found."""
    resolution = RESOLUTIONS[0]
    for _ in range(int(np.clip(MAX_ESTIMATES * ARC_VISITS / weights.nnz, 1, MAX_ESTIMATES))):
        inside, expected = _inner_shares(weights, _improve(weights, np.arange(weights.shape[0]), resolution, rng))
        if not expected + MIN_GAIN < inside < 1 - MIN_GAIN:
            break
        inner, outer = inside / expected, (1 - inside) / (1 - expected)
        previous, resolution = resolution, float(np.clip((inner - outer) / np.log(inner / outer), *RESOLUTIONS))
        if abs(resolution - previous) < 0.05 * previous:
            break
    return resolution


def _improve(weights: csr_array, labels: Array, resolution: float, rng: np.random.Generator) -> Array:
    """One iteration: move nodes, split each cluster into well-knit parts, and go on with those parts as nodes."""
    node_of, labels, penalty = np.arange(len(labels)), labels.copy(), resolution / weights.sum()
    while True:
        size, volumes = len(labels), weights.sum(axis=1)
        graph = (weights.indptr.astype(np.int64), weights.indices.astype(np.int32), weights.data, volumes, penalty)
        _move(*graph, rng.permutation(size), labels, np.zeros(size, np.int64), False)
        parts = np.arange(size)
        _move(*graph, rng.permutation(size), parts, labels, True)
        _, first, parts = np.unique(parts, return_index=True, return_inverse=True)
        if len(first) == size:
            return labels[node_of]
        members = csr_array((np.ones(size), parts, np.arange(size + 1)))
        weights = members.T.tocsr() @ (weights @ members)
        node_of, labels = parts[node_of], np.unique(labels[first], return_inverse=True)[1]


@numba.njit(cache=True, nogil=True)
def _move(
    starts: Array,
    heads: Array,
    weights: Array,
    volumes: Array,
    penalty: float,
    queue: Array,
    labels: Array,
    bounds: Array,
    refining: bool,
) -> None:
    """Give each node the best of the `labels` of its neighbours within the same `bounds`, until none would move.

    When `refining`, only a node that is still alone moves, so that every part stays connected.
    """
    size = len(labels)
    totals, link_weights, members = np.zeros(size), np.zeros(size), np.zeros(size, np.int64)
    queued, nearby = np.ones(size, np.bool_), np.empty(size, np.int64)
    for node in range(size):
        totals[labels[node]] += volumes[node]
        members[labels[node]] += 1
    front, back = 0, size
    while front < back:
        node, front, count = queue[front % size], front + 1, 0
        queued[node], own = False, labels[node]
        if refining and members[own] > 1:
            continue
        for arc in range(starts[node], starts[node + 1]):
            if heads[arc] != node and bounds[heads[arc]] == bounds[node]:
                label = labels[heads[arc]]
                nearby[count] = label
                count += link_weights[label] == 0
                link_weights[label] += weights[arc]
        totals[own] -= volumes[node]
        best, best_gain = own, link_weights[own] - volumes[node] * (penalty * totals[own] - MIN_GAIN)
        for label in nearby[:count]:
            gain, link_weights[label] = link_weights[label] - volumes[node] * penalty * totals[label], 0
            if gain > best_gain:
                best, best_gain = label, gain
        labels[node] = best
        totals[best] += volumes[node]
        members[own] -= 1
        members[best] += 1
        if best != own and not refining:
            for head in heads[starts[node] : starts[node + 1]]:
                if labels[head] != best and not queued[head]:
                    queue[back % size], queued[head], back = head, True, back + 1
