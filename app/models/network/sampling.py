"""Forest-fire sampling (Leskovec & Faloutsos, 2006), which keeps a graph's hubs, triangles and short paths."""

from collections import deque

import numpy as np

from app.models.network.graph import Graph

BURN_PROBABILITY = 0.7  # the paper's
MIN_FIRES = 10  # One fire alone would stay in the cluster where it began.
MIN_FIRE_NODES = 10


def sample_graph(graph: Graph, size: int) -> Graph:
    """`size` of the nodes, always the same ones, with all links between them."""
    if size >= len(graph):
        return graph
    rng, links = np.random.default_rng(0), graph.undirected().weights
    burnt, left = np.zeros(len(graph), bool), size
    for seed in rng.permutation(len(graph)):
        if not left:
            break
        budget, burning = min(left, max(MIN_FIRE_NODES, size // MIN_FIRES)), deque([seed])
        while burning and budget:
            node = burning.popleft()
            if not burnt[node]:
                burnt[node], budget, left = True, budget - 1, left - 1
                neighbours = links.indices[links.indptr[node] : links.indptr[node + 1]]
                burning.extend(rng.permutation(neighbours[~burnt[neighbours]])[: rng.geometric(1 - BURN_PROBABILITY)])
    return graph.among(np.flatnonzero(burnt))
