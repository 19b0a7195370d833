"""Betweenness (Freeman, 1977), stress (Shimbel, 1953) and closeness, in one pass (Brandes, 2001).

On a large graph they are estimated from a sample of sources (Brandes & Pich, 2007).
"""

from typing import NamedTuple

import numba
import numpy as np

from app.data.rows import Array
from app.models.network.graph import Graph
from app.models.network.paths import Adjacency, choose_sources

ARC_VISITS = 1e9  # a few seconds
MIN_SOURCES = 32
MAX_PATHS = 1e140  # Counts of paths can grow exponentially, and stress multiplies two of them.


class PathCentralities(NamedTuple):
    betweenness: Array
    stress: Array
    closeness: Array
    sources: int


def path_centralities(graph: Graph, searches: float | None = None) -> PathCentralities:
    """(nodes,) arrays of each measure."""
    size, sources = len(graph), sample_sources(graph, searches)
    # Against the links: the paths are the same, and a search tells how far every node is *from* reaching its source.
    adjacency = Adjacency.build(graph.weights.T.tocsr(), weighted=graph.weighted)
    totals = np.zeros((size, 4))
    for source in sources.tolist():
        _accumulate(totals, source, *adjacency.search(source))
    betweenness, stress, reached, distance = totals.T
    others = len(sources) - np.bincount(sources, minlength=size)
    closeness = np.divide(reached * reached, distance * others, out=np.zeros(size), where=reached > 0)
    if graph.weights.nnz and not graph.weighted:
        closeness *= graph.weights.data[0]  # Steps were counted, and each is 1 / weight long.
    scale = size / max(len(sources), 1) / (1 if graph.directed else 2)
    return PathCentralities(betweenness * scale, stress * scale, closeness, len(sources))


def sample_sources(graph: Graph, searches: float | None) -> Array:
    """The nodes to search from: all, and the result is exact, if `searches` or else ARC_VISITS pay for that many."""
    if searches is None:
        cost = graph.weights.nnz + len(graph) * (80 if graph.weighted else 5)  # A heap makes a node dear.
        searches = max(MIN_SOURCES, ARC_VISITS / max(cost, 1))
    return choose_sources(len(graph), searches)


@numba.njit(cache=True, nogil=True)
def count_paths(size: int, source: int, tails: Array, heads: Array) -> Array:
    """(nodes,): how many shortest paths lead to each, given the arcs of `Adjacency.search`."""
    paths = np.zeros(size)
    paths[source] = 1
    for arc in range(len(tails)):
        paths[heads[arc]] += min(paths[tails[arc]], MAX_PATHS)
    return paths


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _accumulate(totals: Array, source: int, distances: Array, tails: Array, heads: Array) -> None:
    paths = count_paths(len(totals), source, tails, heads)
    dependency, onward = np.zeros(len(totals)), np.zeros(len(totals))
    for arc in range(len(tails) - 1, -1, -1):
        tail, head = tails[arc], heads[arc]
        dependency[tail] += min(paths[tail], MAX_PATHS) / paths[head] * (1 + dependency[head])
        onward[tail] += 1 + min(onward[head], MAX_PATHS)
    for node in range(len(totals)):
        if paths[node] > 0 and node != source:
            totals[node, 0] += dependency[node]
            totals[node, 1] += paths[node] * onward[node]
            totals[node, 2] += 1
            totals[node, 3] += distances[node]
