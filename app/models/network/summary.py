"""A graph's size and small-world statistics (Watts & Strogatz, 1998; Leskovec, Kleinberg & Faloutsos, 2005)."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse import csgraph

from app.data.rows import Array
from app.models.network.graph import Graph
from app.models.network.paths import choose_sources

ARC_VISITS = 1e9  # a few seconds
WORD_BITS = 64
DIAMETER_SHARE = 0.9


@dataclass(frozen=True)
class Summary:
    """Distances are in steps along the links' directions. Components and clustering ignore direction."""

    users: int
    links: int
    pairs: int  # of users who are linked, whichever way
    directed: bool
    weighted: bool
    density: float
    mean_degree: float
    components: int
    largest_component: int
    clustering: float
    transitivity: float
    connected_share: float
    mean_path_length: float | None
    effective_diameter: float | None
    effective_diameter_steps: int | None
    sampled: bool
    sources: int | None  # of the searches, if they were a sample


def summarise(graph: Graph, arc_visits: float = ARC_VISITS) -> Summary:
    """Distances come from as many sources as `arc_visits` pay for. All else is exact."""
    size, arcs, undirected = len(graph), graph.weights.nnz, graph.undirected()
    component_sizes = np.bincount(csgraph.connected_components(graph.weights, connection="weak")[1])
    sources = choose_sources(size, max(WORD_BITS, arc_visits / max(arcs + size, 1)))
    pairs = np.trim_zeros(_count_pairs(graph.weights.indptr, graph.weights.indices, sources), "b")
    within = np.cumsum(pairs) / pairs.sum()
    steps = int(np.searchsorted(within, DIAMETER_SHARE))
    return Summary(
        size,
        graph.link_count,
        undirected.link_count,
        graph.directed,
        graph.weighted,
        arcs / max(size * (size - 1), 1),
        2 * graph.link_count / max(size, 1),
        len(component_sizes),
        int(component_sizes.max(initial=0)),
        *_clustering(undirected),
        connected_share=float(pairs.sum() / max(len(sources) * (size - 1), 1)),
        mean_path_length=float(np.average(np.arange(len(pairs)), weights=pairs)) if steps else None,
        effective_diameter=float(np.interp(DIAMETER_SHARE, within, np.arange(len(pairs)))) if steps else None,
        effective_diameter_steps=steps or None,
        sampled=len(sources) < size,
        sources=len(sources) if len(sources) < size else None,
    )


def _clustering(graph: Graph) -> tuple[float, float]:
    """The mean of the local clustering coefficients, and the transitivity."""
    degrees, heads = np.diff(graph.weights.indptr).astype(np.int64), graph.weights.indices
    rank = degrees << 32 | np.arange(len(graph))
    upward = np.repeat(rank, degrees) < rank[heads]
    triangles = _count_triangles(np.append(0, np.cumsum(upward))[graph.weights.indptr], heads[upward])
    possible = degrees * (degrees - 1) // 2
    local = triangles / np.maximum(possible, 1)
    return float(local.sum() / max(len(graph), 1)), float(triangles.sum() / max(possible.sum(), 1))


@numba.njit(cache=True, nogil=True)
def _count_triangles(starts: Array, heads: Array) -> Array:
    """Triangles at each node. Arcs lead to the end with more links, which keeps hubs cheap (Schank & Wagner, 2005)."""
    size = len(starts) - 1
    triangles, marked_by = np.zeros(size, np.int64), np.full(size, -1, np.int32)
    for first in range(size):
        for arc in range(starts[first], starts[first + 1]):
            marked_by[heads[arc]] = first
        for arc in range(starts[first], starts[first + 1]):
            second = heads[arc]
            for onward in range(starts[second], starts[second + 1]):
                if marked_by[heads[onward]] == first:
                    triangles[first] += 1
                    triangles[second] += 1
                    triangles[heads[onward]] += 1
    return triangles


@numba.njit(cache=True, nogil=True)
def _count_pairs(starts: Array, heads: Array, sources: Array) -> Array:
    """How many (source, node) pairs lie at each distance. 64 searches run at once, a bit each (Then et al., 2014)."""
    size = len(starts) - 1
    pairs, arrived, arriving = np.zeros(size + 1, np.int64), np.zeros(size, np.int64), np.zeros(size, np.int64)
    frontier, reached = np.empty(size, np.int64), np.empty(size, np.int64)
    for first in range(0, len(sources), WORD_BITS):
        seen, width, distance = np.zeros(size, np.int64), min(WORD_BITS, len(sources) - first), 0
        for bit in range(width):
            frontier[bit] = sources[first + bit]
            seen[frontier[bit]] = arrived[frontier[bit]] = 1 << bit
        while width:
            count, distance = 0, distance + 1
            for node in frontier[:width]:
                for head in heads[starts[node] : starts[node + 1]]:
                    new = arrived[node] & ~seen[head]
                    if new:
                        if not arriving[head]:
                            reached[count], count = head, count + 1
                        arriving[head] |= new
            for node in reached[:count]:
                seen[node] |= arriving[node]
                arrived[node] = arriving[node]
                while arriving[node]:
                    arriving[node] &= arriving[node] - 1
                    pairs[distance] += 1
            frontier, reached, width = reached, frontier, count
    return pairs
