import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import RecQuery, Training
from app.models.friends import katz, rwr
from app.models.friends.registry import MODELS
from tests.models.friends.people import fit, scores, ties
from tests.worlds import make_world, write

G = ("12", "13", "23", "34", "45", "46", "56")
FROM_TIES = ("foaf", "jaccard", "adamic_adar", "katz", "rwr")
pairs = st.sets(st.tuples(*[st.sampled_from("abcdefghij")] * 2).map(sorted).map("".join), min_size=1, max_size=25)


def textbook(name, graph, user):
    """networkx's scores, and powers of the matrix for Katz."""
    strangers = [(user, other) for other in nx.non_neighbors(graph, user)]
    if name == "foaf":
        found = {other: len(nx.common_neighbors(graph, user, other)) for _, other in strangers}
    elif name == "rwr":
        found = nx.pagerank(graph, 0.85, {user: 1}, tol=1e-12, max_iter=1000, nstart={user: 1})
    elif name == "katz":
        step = 0.005 * nx.to_numpy_array(graph)
        found = dict(zip(graph, (step @ step + step @ step @ step)[list(graph).index(user)], strict=True))
    else:
        index = nx.jaccard_coefficient if name == "jaccard" else nx.adamic_adar_index
        found = {other: score for _, other, score in index(graph, strangers)}
    return pytest.approx(
        {other: found[other] for _, other in strangers if found[other]}, abs=1e-6 * (name == "rwr"), rel=1e-6
    )


def graph_of(links):
    graph = nx.Graph(map(tuple, links))
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    return graph


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("foaf", {"4": 1}),
        ("jaccard", {"4": 0.25}),
        ("adamic_adar", {"4": 0.910239}),
        ("katz", {"4": 0.005**2 + 0.005**3, "5": 0.005**3, "6": 0.005**3}),
        ("rwr", {"4": 0.122007, "5": 0.060120, "6": 0.060120}),
    ],
)
def test_the_worked_examples(name, expected):
    world = make_world(edges=ties(*G))
    assert scores(fit(name, world), world, "1") == pytest.approx(expected, rel=1e-5)


def test_the_whole_walk_of_the_worked_example():
    world = make_world(edges=ties(*G))
    visits = rwr.visits(fit("rwr", world).graph.around(world, world.users.numbers("1")))
    assert visits == pytest.approx([0.306381, 0.201117, 0.250255, 0.122007, 0.060120, 0.060120], abs=1e-6)


@pytest.mark.parametrize("name", FROM_TIES)
@settings(derandomize=True, deadline=None, max_examples=20)
@given(links=pairs)
def test_random_graphs_agree_with_networkx(name, links):
    world, graph = make_world(edges=ties(*sorted(links))), graph_of(links)
    model = fit(name, world)
    for user in graph:
        assert scores(model, world, user) == textbook(name, graph, user)


@pytest.mark.parametrize("name", ["foaf", "adamic_adar", "katz", "rwr"])
@settings(derandomize=True, deadline=None, max_examples=20)
@given(links=pairs, private=st.sampled_from("abcdefghij"))
def test_one_who_turns_private_is_as_good_as_gone_except_to_themselves(name, links, private):
    world, graph = make_world(edges=ties(*sorted(links))), graph_of(links)
    model = fit(name, world)
    write(world, "users", {"id": private, "private_ties": True})
    for user in graph:
        seen = graph.subgraph({*graph} - {private} | {user})
        assert scores(model, world, user) == textbook(name, seen, user)


@pytest.mark.parametrize("name", ["foaf", "adamic_adar"])
@settings(derandomize=True, deadline=None, max_examples=20)
@given(before=pairs, after=pairs)
def test_ties_made_and_deleted_since_the_fit_count_for_friends_too(name, before, after):
    world, graph = make_world(edges=ties(*sorted(before))), graph_of(after)
    model = fit(name, world)
    write(world, "edges", *ties(*sorted(before - after)), removed=True)
    write(world, "edges", *ties(*sorted(after - before)))
    for user in graph:
        assert scores(model, world, user) == textbook(name, graph, user)


@pytest.mark.parametrize("name", MODELS)
def test_candidates_are_drawn_from_the_eligible(name):
    world = make_world(edges=ties(*nx.gnm_random_graph(40, 120, seed=1).edges, kind="follow"))
    found = fit(name, world).recommend(world, RecQuery(0, eligible=np.arange(30) % 2 == 1)).ids
    assert len(found)
    assert all(user % 2 and user < 30 for user in found)


@pytest.mark.parametrize("name", ["auto", "foaf"])
def test_an_account_that_is_cleared_of_spam_is_suggested_again_at_once(name):
    world = make_world(edges=ties("ab", "bx", "bc"), decisions=[{"user": "x", "verdict": "spam"}])
    model = fit(name, world)
    assert "x" not in scores(model, world, "a")
    write(world, "decisions", {"user": "x", "verdict": "ok"})
    assert "x" in scores(model, world, "a")


def test_katz_counts_the_walks_that_come_home_on_their_way_to_a_follower():
    world = make_world(edges=ties("ab") + ties("ca", kind="follow"))
    assert scores(fit("katz", world), world, "a") == pytest.approx({"c": 0.005 + 2 * 0.005**3})


def test_a_walk_settles_beyond_users_who_are_new_since_the_fit():
    world = make_world(edges=ties("ab"))
    model = fit("rwr", world)
    write(world, "edges", *ties("bc"))
    assert rwr.visits(model.graph.around(world, world.users.numbers("a"))).sum() == pytest.approx(1)


def test_a_walk_that_stops_early_still_finds_the_nearest():
    graph = nx.powerlaw_cluster_graph(6_000, 8, 0.5, seed=1)
    world = make_world(edges=ties(*graph.edges))
    found = scores(fit("rwr", world), world, "3000")
    exact = nx.pagerank(graph, 0.85, {3000: 1}, tol=1e-12)
    best = sorted(nx.non_neighbors(graph, 3000), key=exact.get)[-10:]
    assert [found[str(user)] for user in best] == pytest.approx([exact[user] for user in best], rel=0.05)


@pytest.mark.parametrize(
    "shared",
    [
        {"ratings": [{"user": user, "item": "x", "value": 5} for user in "az"]},
        {"comments": [{"id": user, "author": user, "item": "x"} for user in "az"]},
        {"tags": [{"user": user, "item": user, "tag": "jazz"} for user in "az"]},
        {"memberships": [{"user": user, "community": "club"} for user in "az"]},
    ],
    ids=lambda shared: next(iter(shared)),
)
def test_ckatz_reaches_people_through_what_they_share(shared):
    world = make_world(edges=ties("ab", "bc"), **shared)
    assert set(scores(fit("ckatz", world), world, "a")) == {"c", "z"}
    assert set(scores(fit("katz", world), world, "a")) == {"c"}


def test_ckatz_weighs_communities_by_what_they_say_about_ties():
    graph = nx.planted_partition_graph(10, 20, 0.25, 0.0, seed=1)
    rng = np.random.default_rng(1)

    def weight(club):
        joined = [{"user": str(user), "community": f"{club(user)}-{k}"} for user in graph for k in range(5)]
        return MODELS["ckatz"].fit(make_world(edges=ties(*graph.edges), memberships=joined), Training()).weight

    assert weight(lambda _: rng.integers(10)) <= 0.2 < weight(lambda user: user // 20)


def test_the_trial_of_ckatz_gives_the_lists_of_each_weight():
    rng = np.random.default_rng(1)
    tags = [
        {"user": str(user), "item": f"i{item}", "tag": f"t{tag}"} for user, item, tag in rng.integers(30, size=(90, 3))
    ]
    world = make_world(edges=ties(*nx.gnm_random_graph(30, 60, seed=1).edges), tags=tags)
    graph = katz.whole_graph(world)
    for weight, found in zip(katz.WEIGHTS, katz._trial(graph, world, 0), strict=True):
        assert found.tolist() == katz.CKatz(graph, weight).recommend(world, RecQuery(0)).best(10).ids.tolist()
