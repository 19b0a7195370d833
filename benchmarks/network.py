"""Clusters beside networkx's Louvain, betweenness beside networkx and rustworkx, and the accuracy of sentiment."""

import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import networkx as nx
import numpy as np
import rustworkx
from sklearn.metrics import normalized_mutual_info_score

from app.data.world import World
from app.models.network.analysis import (
    Selection,
    cluster_by_dice,
    cluster_by_leiden,
    cluster_by_spectrum,
    rank_links,
    rank_users,
)
from app.models.opinions.sentiment import label, polarity
from benchmarks.datasets import SETS, table
from benchmarks.harness import parser_with_data, print_table, timed
from tests.worlds import make_world

LOUVAIN_SEEDS = 10
NETWORKX_SOURCES = 200
Table = Iterator[Sequence[object]]


def as_world(graph: nx.Graph) -> World:
    return make_world(edges=[{"source": a, "target": b, "kind": "friend"} for a, b in graph.edges])


def labelled_graphs(data: Path) -> Iterator[tuple[str, nx.Graph, dict[str, object]]]:
    departments = table(data / "email-eu-core/email-Eu-core-department-labels.txt", "user department")
    mail = nx.from_pandas_edgelist(SETS["eu-core"](data)["messages"], "sender", "recipient")
    yield "email-eu-core", mail, dict(departments.to_numpy())
    football = nx.parse_gml((data / "football/football.gml").read_text())
    yield "football", football, dict(football.nodes(data="value"))


def agreement(clusters: Sequence[Sequence[str]], truth: dict[str, object]) -> float:
    pairs = [(truth[user], number) for number, members in enumerate(clusters) for user in members]
    return normalized_mutual_info_score(*zip(*pairs, strict=True))


def clusters(data: Path) -> Table:
    for name, graph, truth in labelled_graphs(data):
        world = as_world(graph)
        ours = [cluster_by_leiden(world, Selection(), resolution) for resolution in (None, 1.0)]
        ours.append(cluster_by_dice(world, Selection(), None))
        ours.append(cluster_by_spectrum(world, Selection(), len(set(truth.values()))))
        named = [[world.users.names(part) for part in np.split(found.members, found.starts[1:-1])] for found in ours]
        louvain = [
            agreement(nx.community.louvain_communities(graph, seed=seed), truth) for seed in range(LOUVAIN_SEEDS)
        ]
        figures = [*(agreement(found, truth) for found in named), np.mean(louvain), max(louvain)]
        yield name, *(f"{figure:.3f}" for figure in figures)


def betweenness(data: Path) -> Table:
    graph = nx.from_pandas_edgelist(SETS["facebook"](data)["edges"])
    world, converted = as_world(graph), rustworkx.networkx_converter(graph)

    def ours() -> dict[str, float]:
        found = rank_users(world, Selection(), "betweenness", weighted=False)
        assert found.sources is None, "the scores were sampled"
        ranking = found.rankings["betweenness"]
        return dict(zip(world.users.names(ranking.user), ranking.score, strict=True))

    scores, theirs = ours(), {}  # This also compiles.
    runs: list[tuple[str, Callable[[], object], float]] = [
        ("Kith, with stress and closeness", ours, 1),
        ("rustworkx", lambda: theirs.update(rustworkx.betweenness_centrality(converted, normalized=False)), 1),
        (
            f"networkx, scaled up from {NETWORKX_SOURCES} sources",
            lambda: nx.betweenness_centrality(graph, k=NETWORKX_SOURCES, seed=0),
            len(graph) / NETWORKX_SOURCES,
        ),
    ]
    for name, run, scale in runs:
        started = time.process_time()
        elapsed = timed(run)
        yield name, f"{(time.process_time() - started) * scale:.2f}", f"{elapsed * scale:.2f}"
    assert np.allclose([scores[converted[node]] for node in theirs], list(theirs.values())), "the scores differ"


def bridges(data: Path) -> Table:
    for name, graph, _ in labelled_graphs(data):
        world = as_world(graph)
        rank_links(world, Selection(), weighted=False)  # This compiles.
        started = time.process_time()
        links = rank_links(world, Selection(), weighted=False).links
        between = time.process_time()
        theirs = nx.edge_betweenness_centrality(graph, normalized=False)
        seconds = between - started, time.process_time() - between
        pairs = zip(world.users.names(links.source), world.users.names(links.target), strict=True)
        expected = [theirs[pair if pair in theirs else pair[::-1]] for pair in pairs]
        yield name, *(f"{figure:.3f}" for figure in seconds), f"{np.abs(links.score / expected - 1).max():.0e}"


def sentiment(data: Path) -> Table:
    for path in sorted((data / "uci-sentiment-sentences").glob("*_labelled.txt")):
        rows = table(path, "text positive", "\t", quoting=3)
        values = [polarity(text) for text in rows.text]
        labels = np.array([label(value) for value in values])
        right = labels == np.where(rows.positive == "1", "positive", "negative")
        shares = right, right[labels != "neutral"], [value is None for value in values]
        yield path.name.partition("_")[0], len(rows), *(f"{np.mean(share):.1%}" for share in shares)


if __name__ == "__main__":
    folder = parser_with_data(__doc__).parse_args().data
    print_table(
        ["NMI", "auto", "auto, resolution=1", "dice", "spectral", "Louvain, mean", "Louvain, best"], clusters(folder)
    )
    print_table(["Betweenness", "Processor seconds", "Elapsed seconds"], betweenness(folder))
    print_table(["Edge betweenness", "Kith, s", "networkx, s", "Largest relative difference"], bridges(folder))
    print_table(["Reviews", "Sentences", "Right", "Right, of those not neutral", "Not recognised"], sentiment(folder))
