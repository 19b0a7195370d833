import io
from collections import Counter
from fractions import Fraction
from itertools import chain, combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.errors import TooLarge
from app.models.network import dice, spectral
from app.models.network.analysis import (
    Selection,
    cluster_by_dice,
    cluster_by_leiden,
    cluster_by_spectrum,
    export,
    index_paths,
    overview,
    rank_links,
    rank_users,
)
from app.models.network.brandes import path_centralities
from app.models.network.bridges import edge_betweenness
from app.models.network.sampling import sample_graph
from app.models.network.summary import summarise
from tests.worlds import make_world

TIES = Selection()
TRIANGLES = nx.Graph(["12", "13", "23", "34", "45", "46", "56"])
quick = settings(derandomize=True, deadline=None, max_examples=40)


@st.composite
def graphs(draw):
    """Directed or not, weighted or not, often in several parts."""
    graph, weights = draw(st.sampled_from([nx.Graph, nx.DiGraph]))(), st.integers(1, draw(st.sampled_from([1, 6])))
    pairs = draw(st.lists(st.sampled_from(list(permutations("abcdefghi", 2))), min_size=1, max_size=18))
    for pair in pairs:
        weight = draw(weights)
        graph.add_edge(*pair, weight=weight, length=Fraction(1, weight))
    return graph


def world_of(graph, **more):
    kind, edges = "follow" if graph.is_directed() else "friend", graph.edges(data="weight", default=1)
    return make_world(
        **more, edges=[{"source": str(a), "target": str(b), "kind": kind, "weight": w} for a, b, w in edges]
    )


def scores(graph, measure, weighted=True):
    world = world_of(graph)
    ranking = rank_users(world, TIES, measure, weighted).rankings[measure]
    return dict(zip(world.users.names(ranking.user), ranking.score, strict=True))


def clusters(graph, method, setting=None, **more):
    world = world_of(graph, **more)
    found = method(world, TIES, setting)
    return [world.users.names(members) for members in np.split(found.members, found.starts[1:-1])], found


@quick
@given(graphs(), st.booleans())
def test_centralities_agree_with_networkx(graph, weighted):
    weight, length = ("weight", "length") if weighted else (None, None)
    pairs = (permutations if graph.is_directed() else combinations)(graph, 2)
    paths = [path for a, b in pairs if nx.has_path(graph, a, b) for path in nx.all_shortest_paths(graph, a, b, length)]
    expected = {
        "degree": dict(graph.degree(weight=weight)),
        "pagerank": nx.pagerank(graph, weight=weight, tol=1e-12, max_iter=500),
        "betweenness": nx.betweenness_centrality(graph, normalized=False, weight=length),
        "stress": {node: sum(node in path[1:-1] for path in paths) for node in graph},
        "closeness": nx.closeness_centrality(graph.reverse() if graph.is_directed() else graph, distance=length),
    }
    for measure, values in expected.items():
        assert scores(graph, measure, weighted) == pytest.approx(values, abs=1e-8), measure


@quick
@given(graphs(), st.booleans())
def test_edge_betweenness_agrees_with_networkx(graph, weighted):
    world, key = world_of(graph), tuple if graph.is_directed() else frozenset
    expected = nx.edge_betweenness_centrality(graph, normalized=False, weight="length" if weighted else None)

    links = rank_links(world, TIES, weighted).links

    pairs = zip(world.users.names(links.source), world.users.names(links.target), strict=True)
    assert dict(zip(map(key, pairs), links.score, strict=True)) == pytest.approx(
        {key(k): v for k, v in expected.items()}
    )


def test_sampled_edge_betweenness_estimates_the_bridge():
    links, searched = edge_betweenness(TIES.graph(world_of(nx.barbell_graph(30, 0))), searches=20)

    assert (searched, links.score.max()) == (20, pytest.approx(30 * 30))


def test_spectral_clusters_are_not_led_astray_by_stray_pairs():
    graph = nx.planted_partition_graph(3, 40, 0.3, 0.01, seed=1)
    graph.add_edges_from((k, k + 1) for k in range(200, 210, 2))

    found, _ = clusters(graph, cluster_by_spectrum, 3)

    assert sorted(sorted({int(user) // 40 for user in members} - {5}) for members in found) == [[0], [1], [2]]


@quick
@given(graphs(), st.integers(1, 10))
def test_spectral_clusters_hold_every_user_once(graph, count):
    found, _ = clusters(graph, cluster_by_spectrum, count)

    assert (sorted(chain(*found)), len(found) <= count) == (sorted(graph), True)


def test_too_large_a_spectral_embedding_is_refused(monkeypatch):
    monkeypatch.setattr(spectral, "MAX_EMBEDDING_SIZE", 11)

    with pytest.raises(TooLarge, match="Lower `count`"):
        clusters(TRIANGLES, cluster_by_spectrum, 2)


@quick
@given(graphs())
def test_hits_agrees_with_networkx_where_the_answer_is_unique(graph):
    first, second = np.linalg.svd(nx.to_numpy_array(graph), compute_uv=False)[:2]
    if second < 0.98 * first:
        for measure, values in zip(("hub", "authority"), nx.hits(graph, tol=1e-12), strict=True):
            length = np.linalg.norm(list(values.values()))
            assert scores(graph, measure) == pytest.approx({k: v / length for k, v in values.items()}, abs=1e-6)


@quick
@given(graphs())
@example(nx.gnm_random_graph(150, 600, seed=1))
def test_the_summary_agrees_with_networkx(graph):
    plain = nx.Graph(graph)
    steps = [step for _, found in nx.all_pairs_shortest_path_length(graph) for step in found.values() if step]
    parts = [len(part) for part in nx.connected_components(plain)]

    summary = overview(world_of(graph), TIES).summary

    assert (summary.users, summary.links, summary.sampled) == (len(graph), graph.size(), False)
    assert summary.pairs == plain.size()
    assert (summary.components, summary.largest_component) == (len(parts), max(parts))
    assert (summary.density, summary.clustering, summary.transitivity) == pytest.approx(
        (nx.density(graph), nx.average_clustering(plain), nx.transitivity(plain))
    )
    assert summary.mean_path_length == pytest.approx(np.mean(steps))
    assert summary.connected_share == pytest.approx(len(steps) / len(graph) / (len(graph) - 1))
    assert summary.effective_diameter_steps == np.quantile(steps, 0.9, method="inverted_cdf")


@quick
@given(graphs(), st.booleans())
def test_paths_are_as_short_as_those_of_networkx(graph, weighted):
    world, length = world_of(graph), "length" if weighted else None
    index = index_paths(world, TIES, weighted)
    for pair in permutations(graph, 2):
        path = index.path(*world.users.numbers(pair))
        if nx.has_path(graph, *pair):
            assert world.users.names(path) in list(nx.all_shortest_paths(graph, *pair, length))
        else:
            assert path is None


@quick
@given(graphs())
def test_networkx_reads_the_export_back(graph):
    read = nx.read_graphml(io.BytesIO(export(world_of(graph), TIES, None)))

    assert read.is_directed() == graph.is_directed()
    assert nx.to_dict_of_dicts(read, edge_data=1) == nx.to_dict_of_dicts(graph, edge_data=1)
    assert all(read.edges[a, b]["weight"] == weight for a, b, weight in graph.edges(data="weight"))


def test_the_export_keeps_markup_as_text():
    odd = """<a href="x">&'é"""
    world = world_of(nx.Graph([(odd, "b")]), users=[{"id": "b", "name": "</data>\x00"}])

    read = nx.read_graphml(io.BytesIO(export(world, TIES, None)))

    assert dict(read.nodes(data="label")) == {odd: odd, "b": "</data>\ufffd"}


@quick
@given(graphs())
def test_clusters_are_connected_and_do_not_depend_on_the_numbering(graph):
    plain = nx.Graph(graph.to_undirected().edges)
    for method in (cluster_by_dice, cluster_by_leiden):
        found, details = clusters(plain, method)
        assert found == clusters(plain, method, users=[{"id": user} for user in "ihgfedcba"])[0]
        assert details.modularity == pytest.approx(nx.community.modularity(plain, found))
    assert all(nx.is_connected(plain.subgraph(members)) for members in found)


def test_the_worked_example_of_path_centralities():
    square = nx.Graph(["12", "23", "34", "41", "45"])
    expected = {
        "betweenness": (1, 0.5, 1, 3.5, 0),
        "stress": (2, 1, 2, 5, 0),
        "closeness": (2 / 3, 4 / 7, 2 / 3, 0.8, 0.5),
    }

    for measure, values in expected.items():
        assert scores(square, measure) == pytest.approx(dict(zip("12345", values, strict=True)))
    assert list(scores(square, "betweenness")) == list("41325")


def test_the_worked_examples_of_pagerank_and_hits():
    busy_asker = nx.DiGraph([(k, 1) for k in range(2, 8)] + [(8, k) for k in range(9, 16)])

    ranks, authority = scores(nx.DiGraph(["ab", "bc"]), "pagerank"), scores(busy_asker, "authority")

    assert ranks == pytest.approx({"a": 0.184417, "b": 0.341171, "c": 0.474412}, abs=1e-6)
    assert (authority["9"], authority["1"]) == pytest.approx((0.377964, 0), abs=1e-6)


def test_the_worked_example_of_small_world_statistics():
    found = overview(world_of(TRIANGLES, users=[{"id": "loner"}]), TIES)
    summary = found.summary

    assert (found.isolated, summary.effective_diameter_steps) == (1, 3)
    assert (summary.mean_path_length, summary.effective_diameter) == pytest.approx((1.8, 2.625))
    assert (summary.clustering, summary.transitivity) == pytest.approx((7 / 9, 0.6))


def test_the_worked_example_of_dice_clusters():
    distances = dice.dice_distances(TIES.graph(world_of(TRIANGLES)).weights)
    found, details = clusters(TRIANGLES, cluster_by_dice)

    assert distances[[0, 1, 2, 3, 9]] == pytest.approx([0, 1 / 7, 5 / 7, 1, 0.5])
    assert (found, details.modularity) == ([list("312"), list("456")], pytest.approx(5 / 14))
    assert [len(clusters(TRIANGLES, cluster_by_dice, count)[0]) for count in (1, 4, 99)] == [1, 4, 6]


def test_dice_refuses_a_graph_that_is_too_large(monkeypatch):
    monkeypatch.setattr(dice, "MAX_USERS", 5)

    with pytest.raises(TooLarge, match="up to 5, and this graph has 6"):
        clusters(TRIANGLES, cluster_by_dice)


def test_leiden_parts_small_groups_that_plain_modularity_merges_despite_a_huge_weight():
    ring = nx.ring_of_cliques(40, 5)
    assert len(clusters(ring, cluster_by_leiden, 1.0)[0]) < 40

    ring.add_edge("x", "y", weight=1e15)

    assert Counter(map(len, clusters(ring, cluster_by_leiden)[0])) == {5: 40, 2: 1}


def test_an_empty_graph_has_empty_answers():
    world = world_of(nx.Graph(["aa"]))

    found = overview(world, TIES)

    assert (found.isolated, found.summary.users, found.summary.mean_path_length) == (1, 0, None)
    for measure in ("degree", "pagerank", "hub", "closeness"):
        assert len(rank_users(world, TIES, measure, True).rankings[measure]) == 0
    for method in (cluster_by_leiden, cluster_by_dice):
        assert method(world, TIES, None).starts.tolist() == [0]
    assert index_paths(world, TIES, False).path(0, 1) is None
    assert len(nx.read_graphml(io.BytesIO(export(world, TIES, 5)))) == 0


def test_estimates_from_a_sample_of_sources_are_close():
    graph = TIES.graph(world_of(nx.powerlaw_cluster_graph(600, 3, 0.5, seed=1)))

    exact, sampled, summary = path_centralities(graph), path_centralities(graph, 150), summarise(graph, 0)

    assert (exact.sources, sampled.sources, summary.sources, summary.sampled) == (600, 150, 64, True)
    assert summary.mean_path_length == pytest.approx(summarise(graph).mean_path_length, rel=0.05)
    assert sampled.closeness == pytest.approx(exact.closeness, rel=0.1)
    assert sampled.betweenness.max() == pytest.approx(exact.betweenness.max(), rel=0.1)


def test_astronomically_many_paths_leave_the_scores_finite():
    ladder = nx.DiGraph([((k, a), (k + 1, b)) for k in range(1100) for a in "lr" for b in "lr"])

    found = path_centralities(TIES.graph(world_of(ladder)))

    assert np.isfinite(found.stress).all()
    assert found.betweenness.max() == pytest.approx(1100 * 1100 / 2)


def test_a_sample_keeps_the_triangles_that_random_users_would_lose():
    graph = TIES.graph(world_of(nx.relaxed_caveman_graph(200, 10, 0.1, seed=1)))

    sample = sample_graph(graph, 200)
    at_random = graph.among(np.sort(np.random.default_rng(1).choice(len(graph), 200, replace=False)))

    assert len(sample) == 200
    assert summarise(sample).clustering > 0.8 * summarise(graph).clustering > 2 * summarise(at_random).clustering
