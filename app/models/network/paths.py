"""Shortest paths from one node: breadth first, or by Dijkstra's method (1959) where links have lengths."""

import heapq
from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array

SAME_LENGTH = 1 + 1e-12  # Sums of lengths differ in their last digits with the order of adding.


@dataclass(frozen=True, eq=False)
class Adjacency:
    """A graph's adjacency lists, in the types that the searches read."""

    starts: NDArray[np.uint32]
    heads: NDArray[np.uint32]
    lengths: NDArray[np.float64]  # empty: every arc is one step

    @classmethod
    def build(cls, weights: csr_array, *, weighted: bool) -> "Adjacency":
        """A strong link is a short one: its length is 1 / weight."""
        lengths = 1 / weights.data if weighted else np.empty(0)
        return cls(weights.indptr.astype(np.uint32), weights.indices.astype(np.uint32), lengths)

    def search(self, source: int, goal: int = -1) -> tuple[Array, Array, Array]:
        """Each node's distance (infinite if out of reach), and the tails and heads of all arcs on shortest paths.

        Every arc into a node comes before any arc out of it. With a `goal`, the search ends once that is reached.
        """
        if len(self.lengths):
            return _dijkstra(self.starts, self.heads, self.lengths, source, goal)
        return _breadth_first(self.starts, self.heads, source, goal)

    def path(self, source: int, target: int) -> list[int] | None:
        distances, tails, heads = self.search(source, target)
        return None if np.isinf(distances[target]) else _trace(tails, heads, target)[::-1]


def choose_sources(size: int, count: float) -> Array:
    """Every node if `count` searches cover them, or else always the same random sample."""
    return np.arange(size) if count >= size else np.random.default_rng(0).choice(size, int(count), replace=False)


@numba.njit(cache=True, nogil=True)
def _breadth_first(starts: Array, neighbours: Array, source: int, goal: int) -> tuple[Array, Array, Array]:
    size = len(starts) - 1
    steps, queue = np.full(size, size, np.uint32), np.empty(size + 1, np.uint32)
    tails, heads = np.empty(len(neighbours) + 1, np.uint32), np.empty(len(neighbours) + 1, np.uint32)
    distances = np.full(size, np.inf)
    steps[source], queue[0] = 0, source
    visited, queued, found = 0, 1, 0
    while visited < queued:
        if goal >= 0 and steps[goal] < size:
            distances[goal] = steps[goal]
            break
        node, first = queue[visited], found
        visited += 1
        step = distances[node] = steps[node]
        for arc in range(starts[node], starts[node + 1]):  # No branches: the processor could not predict them.
            heads[found] = neighbours[arc]
            found += steps[neighbours[arc]] > step
        for arc in range(first, found):
            tails[arc], queue[queued] = node, heads[arc]
            queued += steps[heads[arc]] == size
            steps[heads[arc]] = step + 1
    return distances, tails[:found], heads[:found]


@numba.njit(cache=True, nogil=True)
def _dijkstra(starts: Array, neighbours: Array, lengths: Array, source: int, goal: int) -> tuple[Array, Array, Array]:
    size = len(starts) - 1
    distances, settled = np.full(size, np.inf), np.zeros(size, np.bool_)
    tails, arcs = np.empty(len(neighbours), np.uint32), np.empty(len(neighbours), np.uint32)
    distances[source], heap, offered = 0.0, [(0.0, np.int64(source))], 0
    while heap:
        distance, node = heapq.heappop(heap)
        if node == goal:
            break
        if settled[node]:
            continue
        settled[node] = True
        for arc in range(starts[node], starts[node + 1]):
            head, through = neighbours[arc], distance + lengths[arc]
            if through <= distances[head] * SAME_LENGTH and not settled[head]:
                tails[offered], arcs[offered] = node, arc
                offered += 1
                if through < distances[head]:
                    distances[head] = through
                    heapq.heappush(heap, (through, np.int64(head)))
    heads, found = np.empty(offered, np.uint32), 0
    for k in range(offered):
        tails[found], heads[found] = tails[k], neighbours[arcs[k]]
        found += distances[tails[k]] + lengths[arcs[k]] <= distances[heads[found]] * SAME_LENGTH
    return distances, tails[:found], heads[:found]


@numba.njit(cache=True, nogil=True)
def _trace(tails: Array, heads: Array, target: int) -> list[int]:
    nodes = [target]
    for arc in range(len(heads) - 1, -1, -1):
        if heads[arc] == nodes[-1]:
            nodes.append(tails[arc])
    return nodes
