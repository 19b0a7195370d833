"""What can be asked about a graph. Each function takes a world, and returns a value that can be saved."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.network.brandes import path_centralities
from app.models.network.bridges import edge_betweenness
from app.models.network.dice import dice_clusters
from app.models.network.extraction import GraphName, extract_links
from app.models.network.graph import Graph, Links
from app.models.network.graphml import write_graphml
from app.models.network.hits import hits
from app.models.network.leiden import leiden, modularity
from app.models.network.pagerank import pagerank
from app.models.network.paths import Adjacency
from app.models.network.periods import Period, period_starts
from app.models.network.sampling import sample_graph
from app.models.network.spectral import spectral_clusters
from app.models.network.summary import ARC_VISITS, Summary, summarise
from app.models.public import Withheld, with_public_posts

Measure = Literal["degree", "pagerank", "authority", "hub", "betweenness", "stress", "closeness"]
COMPUTED_WITH: dict[Measure, Measure] = {"hub": "authority", "stress": "betweenness", "closeness": "betweenness"}
"""Measures that come out of another's computation."""
EVOLUTION_ARCS = 6e7
"""The arcs that one page of evolution may go through, over all its periods."""


@dataclass(frozen=True)
class Selection:
    """Which graph, over which time, and without which users and posts."""

    name: GraphName = "ties"
    since: float = -math.inf
    until: float = math.inf
    left_out: tuple[int, ...] = ()
    withheld: Withheld = ()

    def links(self, world: World) -> Links:
        return extract_links(with_public_posts(world, self.withheld), self.name, self.left_out)

    def graph(self, world: World, *, weighted: bool = True) -> Graph:
        graph = self.links(world).graph(self.since, self.until)
        return graph if weighted else graph.unweighted()


@dataclass(frozen=True)
class Overview:
    summary: Summary
    isolated: int


def overview(world: World, selection: Selection) -> Overview:
    links = selection.links(world)
    graph = links.graph(selection.since, selection.until)
    return Overview(summarise(graph), isolated=len(links.users) - len(graph))


@dataclass(frozen=True)
class Evolution:
    summaries: list[tuple[float, float, Summary]]  # a period's start, its end, and the graph then
    periods: int  # on all pages


def evolve(world: World, selection: Selection, period: Period, cumulative: bool, first: int, count: int) -> Evolution:
    """From the `first` of the periods in which a link was made: `count` of them, or fewer on a large graph."""
    links = selection.links(world)
    times = links.arcs.at
    dated = np.isfinite(times) & (times >= selection.since) & (times < selection.until)
    starts = np.unique(period_starts(times[dated], period))
    page = starts[first : first + min(count, max(1, int(EVOLUTION_ARCS / max(len(times), 1))))]
    summaries = []
    for start, end in zip(page.tolist(), period_starts(page, period, later=1).tolist(), strict=True):
        graph = links.graph(selection.since if cumulative else max(start, selection.since), min(end, selection.until))
        summaries.append((start, end, summarise(graph, ARC_VISITS / len(page))))
    return Evolution(summaries, len(starts))


@dataclass(frozen=True, eq=False)
class Centralities:
    rankings: dict[str, Rows]  # by measure: user and score, best first
    weighted: bool
    sources: int | None  # of the searches, if they were a sample
    converged: bool


def rank_users(world: World, selection: Selection, measure: Measure, weighted: bool) -> Centralities:
    """Every user of the graph by `measure`, and by the measures that are COMPUTED_WITH it."""
    graph, sources, converged = selection.graph(world, weighted=weighted), None, True
    scores: dict[str, Array] = {}
    if measure == "degree":
        scores["degree"] = graph.undirected().weights.sum(axis=1)
    elif measure == "pagerank":
        scores["pagerank"] = pagerank(graph.weights)
    elif measure in ("authority", "hub"):
        scores["authority"], scores["hub"], converged = hits(graph.capped().weights)
    else:
        scores["betweenness"], scores["stress"], scores["closeness"], searched = path_centralities(graph)
        sources = searched if searched < len(graph) else None
    rankings = {name: _best_first(Rows(user=graph.users, score=values)) for name, values in scores.items()}
    return Centralities(rankings, graph.weighted, sources, converged)


@dataclass(frozen=True, eq=False)
class Bridges:
    links: Rows  # source and target (users) and score, best first
    weighted: bool
    sources: int | None  # of the searches, if they were a sample


def rank_links(world: World, selection: Selection, weighted: bool) -> Bridges:
    graph = selection.graph(world, weighted=weighted)
    links, searched = edge_betweenness(graph)
    links = links.replace(source=graph.users[links.source], target=graph.users[links.target])
    return Bridges(_best_first(links), graph.weighted, searched if searched < len(graph) else None)


def _best_first(rows: Rows) -> Rows:
    """In single precision, scores that differ only by rounding tie, and so stay in the order of the ids."""
    return rows[np.argsort(-np.log1p(rows.score).astype(np.float32), kind="stable")]


@dataclass(frozen=True, eq=False)
class Clusters:
    """The k-th largest cluster is `members[starts[k] : starts[k + 1]]`, its best-linked users first."""

    starts: NDArray[np.int64]
    members: NDArray[np.int32]
    modularity: float
    resolution: float | None = None


def cluster_by_leiden(world: World, selection: Selection, resolution: float | None) -> Clusters:
    graph = selection.graph(world).undirected().capped()
    return _arrange(graph, *leiden(graph.weights, resolution))


def cluster_by_dice(world: World, selection: Selection, count: int | None) -> Clusters:
    graph = selection.graph(world).undirected().unweighted()
    return _arrange(graph, dice_clusters(graph.weights, count))


def cluster_by_spectrum(world: World, selection: Selection, count: int) -> Clusters:
    graph = selection.graph(world).undirected().capped()
    return _arrange(graph, spectral_clusters(graph.weights, count))


def _arrange(graph: Graph, labels: Array, resolution: float | None = None) -> Clusters:
    _, first, labels, sizes = np.unique(labels, return_index=True, return_inverse=True, return_counts=True)
    order = np.lexsort((-graph.weights.sum(axis=1), first[labels], -sizes[labels]))
    starts = np.append(0, np.cumsum(np.sort(sizes)[::-1]))
    return Clusters(starts, graph.users[order], modularity(graph.weights, labels), resolution)


@dataclass(frozen=True, eq=False)
class PathIndex:
    users: NDArray[np.int32]
    adjacency: Adjacency

    def path(self, source: int, target: int) -> Array | None:
        """The users on a shortest path between two different users, both included."""
        ends = [np.flatnonzero(self.users == user).tolist() for user in (source, target)]
        nodes = self.adjacency.path(ends[0][0], ends[1][0]) if all(ends) else None
        return None if nodes is None else self.users[nodes]


def index_paths(world: World, selection: Selection, weighted: bool) -> PathIndex:
    graph = selection.graph(world, weighted=weighted)
    adjacency = Adjacency.build(graph.weights, weighted=graph.weighted)
    if len(graph):
        adjacency.path(0, 0)  # Compiles the search here, so that no request has to.
    return PathIndex(graph.users, adjacency)


def export(world: World, selection: Selection, sample: int | None) -> NDArray[np.uint8]:
    """The bytes of a GraphML document."""
    graph, document = selection.graph(world), bytearray()
    for line in write_graphml(world, sample_graph(graph, sample or len(graph))):
        document += line.encode()
    return np.frombuffer(document, np.uint8)
