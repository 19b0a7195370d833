"""Force-directed graph layout (Fruchterman & Reingold, 1991), with stronger attraction within a cluster."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, triu

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.network.analysis import Selection, cluster_by_leiden
from app.models.network.sampling import sample_graph

DRAWN_USERS = 1_000
DRAWN_LINKS = 5_000
COLOURS = 12
"""The stylesheet has this many, for the largest clusters. The others share one more."""
RESOLUTION = 1.0  # The estimated one often gives far more clusters than there are colours.
NAMED_MEMBERS = 3
WIDTH, HEIGHT, MARGIN = 1000, 760, 24
ITERATIONS = 150
OUTER_ATTRACTION = 0.04  # of a link between clusters, against 1 within; chosen by eye
GRAVITY = 1.0  # keeps unconnected components in the frame


@dataclass(frozen=True, eq=False)
class Picture:
    nodes: Rows
    """user, x, y, radius and colour; the best-linked last, so that they are drawn on top."""
    paths: list[str]
    """SVG path data: the links within the cluster of each colour, and last all the others."""
    legend: list[tuple[int, int, list[int]]]
    """For each colour: its cluster's rank by size, from 1; its size; and its best-linked members."""
    clusters: int
    modularity: float
    size: tuple[int, int] = (WIDTH, HEIGHT)


def draw(world: World, selection: Selection) -> Picture:
    """The clusters are those of the whole graph, as /v1/network/clusters gives them, also where a sample is drawn."""
    found = cluster_by_leiden(world, selection, RESOLUTION)
    sizes, cluster_of = np.diff(found.starts), np.zeros(len(world.users), np.int64)
    cluster_of[found.members] = np.repeat(np.arange(len(sizes)), sizes)
    graph = sample_graph(selection.graph(world), DRAWN_USERS).undirected().unweighted()
    clusters, degrees = cluster_of[graph.users], graph.weights.sum(axis=1)

    drawn, counts = np.unique(clusters, return_counts=True)
    coloured = np.sort(drawn[np.argsort(-counts, kind="stable")[:COLOURS]])
    colours = np.where(np.isin(clusters, coloured), np.searchsorted(coloured, clusters), COLOURS)
    points = _fit_to_frame(lay_out(graph.weights.tocoo(), clusters))
    radii = np.clip(110 / np.sqrt(len(graph)), 3, 9) * (0.6 + 1.6 * np.sqrt(degrees / max(degrees.max(), 1)))
    nodes = Rows(user=graph.users, x=points[:, 0], y=points[:, 1], radius=radii.round(1), colour=colours)
    legend = [
        (k + 1, int(sizes[k]), found.members[found.starts[k] :][: min(sizes[k], NAMED_MEMBERS)].tolist())
        for k in coloured.tolist()
    ]
    paths = _paths(triu(graph.weights, format="coo"), points, colours)
    return Picture(nodes[np.argsort(degrees, kind="stable")], paths, legend, len(sizes), found.modularity)


def lay_out(links: coo_array, clusters: Array) -> Array:
    """Deterministic positions, (nodes, 2). All pairs repel, so an iteration takes quadratic time."""
    rng, size = np.random.default_rng(0), len(clusters)
    _, clusters = np.unique(clusters, return_inverse=True)
    span, degrees = np.sqrt(size), np.bincount(links.row, minlength=size)
    points = span * (rng.normal(0, 0.5, (size, 2))[clusters] + rng.normal(0, 0.05, (size, 2)))
    attraction = np.where(clusters[links.row] == clusters[links.col], 1, OUTER_ATTRACTION)
    attraction /= (degrees[links.row] * degrees[links.col]) ** 0.25
    for max_step in np.geomspace(span / 8, 0.02, ITERATIONS):
        squares = (points**2).sum(axis=1)
        repulsion = 1 / (squares[:, None] + squares - 2 * points @ points.T + 0.01)
        forces = points * repulsion.sum(axis=1, keepdims=True) - repulsion @ points - GRAVITY * points
        along = points[links.col] - points[links.row]
        np.add.at(forces, links.row, along * (attraction * np.linalg.norm(along, axis=1))[:, None])
        points += forces * max_step / np.maximum(np.linalg.norm(forces, axis=1, keepdims=True), max_step)
    return points


def _fit_to_frame(points: Array) -> Array:
    frame, middle = np.array([WIDTH, HEIGHT]), (points.min(axis=0) + points.max(axis=0)) / 2
    scale = (frame - 2 * MARGIN) / np.maximum(np.ptp(points, axis=0), 8)
    return np.rint(frame / 2 + (points - middle) * scale).astype(np.int32)


def _paths(links: coo_array, points: Array, colours: Array) -> list[str]:
    chosen = np.random.default_rng(0).permutation(links.nnz)[:DRAWN_LINKS]
    sources, targets = links.row[chosen], links.col[chosen]
    ends = np.hstack([points[sources], points[targets]])
    link_colours = np.where(colours[sources] == colours[targets], colours[sources], COLOURS)
    by_colour = (ends[link_colours == colour].tolist() for colour in range(COLOURS + 1))
    return ["".join("M{} {}L{} {}".format(*line) for line in lines) for lines in by_colour]
