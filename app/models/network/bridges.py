"""Edge betweenness (Girvan & Newman, 2002): over all pairs of nodes, the share of shortest paths that use a link.

The links that score highest are the bridges between groups. It is accumulated as in Brandes (2008).
"""

import numba
import numpy as np

from app.data.rows import Array, Rows
from app.models.network.brandes import MAX_PATHS, count_paths, sample_sources
from app.models.network.graph import Graph
from app.models.network.paths import Adjacency


def edge_betweenness(graph: Graph, searches: float | None = None) -> tuple[Rows, int]:
    """Each link's `source` and `target` nodes and its `score`, and how many nodes the searches started from."""
    weights = graph.weights.sorted_indices()
    adjacency, sources = Adjacency.build(weights, weighted=graph.weighted), sample_sources(graph, searches)
    scores = weights.copy()
    scores.data[:] = 0
    for source in sources.tolist():
        _, tails, heads = adjacency.search(source)
        _accumulate(scores.data, adjacency.starts, adjacency.heads, source, tails, heads)
    scores.data *= len(graph) / max(len(sources), 1)
    arcs = scores.tocoo()
    links = Rows(source=arcs.row, target=arcs.col, score=arcs.data)
    if not graph.directed:  # Each pair was searched from both ends, and each link is two arcs.
        reverse = np.lexsort((arcs.row, arcs.col))
        links = links.replace(score=(arcs.data + arcs.data[reverse]) / 2)[arcs.row < arcs.col]
    return links, len(sources)


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _accumulate(scores: Array, starts: Array, neighbours: Array, source: int, tails: Array, heads: Array) -> None:
    """Add one source's dependencies to the (arcs,) `scores`. A tail's arcs come together, in the graph's order."""
    paths, dependency = count_paths(len(starts) - 1, source, tails, heads), np.zeros(len(starts) - 1)
    arc = 0
    for k in range(len(tails) - 1, -1, -1):
        tail, head = tails[k], heads[k]
        if k == len(tails) - 1 or tail != tails[k + 1]:
            arc = int(starts[tail + 1]) - 1
        while neighbours[arc] != head:
            arc -= 1
        flow = min(paths[tail], MAX_PATHS) / paths[head] * (1 + dependency[head])
        dependency[tail] += flow
        scores[arc] += flow
