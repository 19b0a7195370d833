"""Clusters of users with the same neighbours: Czekanowski-Dice distance and average linkage (Brun et al., 2003)."""

import numpy as np
from scipy.sparse import csr_array, eye_array

from app.data.rows import Array
from app.errors import TooLarge
from app.models.imports import importing

MAX_USERS = 5_000  # A distance for every pair: 100 MB, and the linkage copies them.
BLOCK_ROWS = 256


def dice_clusters(links: csr_array, count: int | None = None) -> Array:
    """Each node's cluster in an undirected graph of unit weights: `count` clusters, or the most modular cut."""
    with importing:
        from scipy.cluster.hierarchy import linkage

    size = links.shape[0]
    if size > MAX_USERS:
        raise TooLarge(
            f"`dice` compares every pair of users, so it takes up to {MAX_USERS:,}, and this graph has {size:,}. "
            "Use `model=auto`, or narrow the graph with `since` and `until`."
        )
    if not links.nnz:
        return np.arange(size)
    merges = linkage(dice_distances(links), "average")[:, :2].astype(np.int64)
    merged = max(size - count, 0) if count else int(np.argmax(_modularity_gains(links, merges)))
    labels = np.arange(2 * size - 1)
    for step in reversed(range(merged)):
        labels[merges[step]] = labels[size + step]
    return labels[:size]


def dice_distances(links: csr_array) -> Array:
    """The distances between all pairs, in scipy's condensed order. A node counts as its own neighbour."""
    size = links.shape[0]
    neighbourhoods = (links + eye_array(size)).tocsr()
    sizes, rows = neighbourhoods.sum(axis=1), []
    for first in range(0, size, BLOCK_ROWS):
        block = slice(first, first + BLOCK_ROWS)
        distances = 1 - 2 * (neighbourhoods[block] @ neighbourhoods).toarray() / (sizes[block, None] + sizes)
        rows.append(distances[np.arange(size)[block, None] < np.arange(size)])
    return np.concatenate(rows)


def _modularity_gains(links: csr_array, merges: Array) -> Array:
    """The modularity after 0, 1, 2 ... merges, less that of single nodes."""
    size, total = links.shape[0], links.nnz
    members, volumes = {node: [node] for node in range(size)}, np.diff(links.indptr).tolist()
    labels, gains = np.arange(size), [0.0]
    for step, pair in enumerate(merges.tolist()):
        smaller, larger = sorted((members.pop(cluster) for cluster in pair), key=len)
        between = np.count_nonzero(labels[links[smaller].indices] == labels[larger[0]])
        gains.append(2 * (between / total - volumes[pair[0]] * volumes[pair[1]] / total**2))
        labels[smaller] = labels[larger[0]]
        members[size + step] = larger + smaller
        volumes.append(volumes[pair[0]] + volumes[pair[1]])
    return np.cumsum(gains)
