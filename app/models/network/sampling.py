"""Forest-fire sampling (Leskovec & Faloutsos, 2006), which keeps a graph's hubs, triangles and short paths."""

from collections import deque

import numpy as np

from app.models.network.graph import Graph

SPREAD = 0.7
FEWEST_FIRES = 10  # One fire alone would stay in the cluster where it began.
SMALL_FIRE = 10


def sample_graph(graph: Graph, size: int) -> Graph:
    """`size` of the nodes, always the same ones, with all links between them."""
    if size >= len(graph):
        return graph
    rng, links = np.random.default_rng(0), graph.undirected().weights
    burnt, left = np.zeros(len(graph), bool), size
    for spark in rng.permutation(len(graph)):
        if not left:
            break
        fuel, burning = min(left, max(SMALL_FIRE, size // FEWEST_FIRES)), deque([spark])
        while burning and fuel:
            node = burning.popleft()
            if not burnt[node]:
                burnt[node], fuel, left = True, fuel - 1, left - 1
                neighbours = links.indices[links.indptr[node] : links.indptr[node + 1]]
                burning.extend(rng.permutation(neighbours[~burnt[neighbours]])[: rng.geometric(1 - SPREAD)])
    return graph.among(np.flatnonzero(burnt))
