from functools import cache

import networkx as nx
import numpy as np
import pytest

from app.data.world import World
from app.lists.evaluation import evaluate_lists
from app.models.base import Training
from app.models.friends import paths
from app.models.friends.candidates import SocialIndex
from app.models.friends.graph import MAX_NEIGHBOURS
from app.models.friends.holdout import hold_outs
from app.models.friends.interests import fit_interests
from app.models.friends.registry import MODELS
from tests.models.friends.people import described, fit, scores, ties, top
from tests.models.scenes import scene_records, share_of
from tests.worlds import NOW, make_world, write

DAY = 86_400


@cache
def fitted_scenes():
    records = scene_records()
    records["edges"] += ties(("doctor", "patient-1"), ("doctor", "patient-2"), ("patient-2", "spouse"))
    records["ratings"] += [{"user": user, "item": "rare", "value": 5} for user in ("doctor", "reader")]
    world = make_world(**records)
    return world.snapshot, fit("auto", world)


@pytest.fixture
def scenes():
    snapshot, model = fitted_scenes()
    return World(snapshot), model


def signals_of(index, world, user, other):
    """The signals that speak for a candidate, beside their popularity."""
    batch = described(index, world, user, other)
    return {name: values.item() for name, values in batch.signals.items() if values.item() and name != "popular"}


def ndcg_of(figures):
    return {score.model: next(iter(score.metrics.values())) for score in figures if score.group == "all"}


def test_paths_are_counted_as_defined():
    graph = nx.gnm_random_graph(30, 90, seed=2)
    world = make_world(edges=ties(*graph.edges))
    index = SocialIndex.build(world, {})
    for other in nx.non_neighbors(graph, 0):
        found = signals_of(index, world, "0", str(other))
        mutual = len(nx.common_neighbors(graph, 0, other))
        assert found.get("mutual", 0) == mutual
        assert found.get("resource", 0) == pytest.approx(next(nx.resource_allocation_index(graph, [(0, other)]))[2])
        walks = [(b, c) for b in graph[0] for c in graph[b] if c != 0 and other in graph[c]]
        expected = sum(1 / (max(graph.degree[b], 2) * graph.degree[c]) for b, c in walks)
        assert found.get("resource_3", 0) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("first", "second", "name"),
    [("ab", "bc", "out_out"), ("ab", "cb", "out_in"), ("ba", "bc", "in_out"), ("ba", "cb", "in_in")],
)
def test_the_directions_of_a_path_are_told_apart(first, second, name):
    world = make_world(edges=ties(first, second, kind="follow"))
    found = signals_of(SocialIndex.build(world, {}), world, "a", "c")

    assert found.keys() & {"out_out", "out_in", "in_out", "in_in"} == {name}


def test_nothing_comes_through_one_who_turns_private(scenes):
    world, model = scenes
    pairs = [("patient-1", "patient-2"), ("patient-1", "spouse"), ("spouse", "doctor"), ("reader", "patient-1")]
    assert all(signals_of(model.index, world, *pair) for pair in pairs)
    write(world, "users", {"id": "doctor", "private_ties": True})
    assert not any(signals_of(model.index, world, *pair) for pair in pairs)
    assert "patient-2" not in top(model, world, "patient-1", 10)
    assert signals_of(model.index, world, "doctor", "spouse")["mutual"] == 1


def test_a_friends_new_and_deleted_ties_count_at_once(scenes):
    world, model = scenes
    write(world, "edges", *ties(("doctor", "patient-2")), removed=True)
    write(world, "edges", *ties(("doctor", "locum")))
    assert "locum" in scores(model, world, "patient-1")
    assert signals_of(model.index, world, "patient-1", "locum")["mutual"] == 1
    assert not signals_of(model.index, world, "patient-1", "patient-2")


@pytest.mark.parametrize("scene", ["jazz", "punk"])
@pytest.mark.parametrize("kind", ["ratings", "memberships"])
def test_a_user_with_no_ties_gets_people_of_like_taste(scenes, scene, kind):
    world, model = scenes
    records = [{"user": "new", "item": f"{scene}-{k}", "value": 5, "community": f"{scene}-club-{k}"} for k in range(3)]
    write(world, kind, *records)
    assert share_of(scene, top(model, world, "new")) == 1


def test_a_user_of_whom_nothing_is_known_gets_the_popular():
    world = make_world(edges=ties("ab", "ac", "ad", "bc"), users=[{"id": "new"}])
    assert top(fit("auto", world), world, "new", 1) == ["a"]


def follows(count, seed):
    rng = np.random.default_rng(seed)
    pairs = rng.integers(count, size=(5 * count, 2)).tolist()
    return [tie for pair in pairs for tie in ties(pair, kind="follow", at=NOW - rng.uniform(1, 1400) * DAY)]


def test_a_bot_that_follows_everybody_is_suggested_neither_to_newcomers_nor_as_a_friend_of_friends():
    bot = ties(*(("bot", k) for k in range(1, 120)), kind="follow", at=NOW)
    world = make_world(edges=follows(120, seed=2) + bot)
    model = fit("auto", world)
    assert "bot" not in top(model, world, "newcomer", 100) + top(model, world, "0", 3)


@pytest.mark.parametrize(
    ("kind", "record", "counts"),
    [
        ("items", {}, True),
        ("comments", {"item": "lobby"}, True),
        ("answers", {}, True),
        ("events", {"kind": "like"}, True),
        ("events", {"kind": "view"}, False),
    ],
)
def test_an_account_that_is_silent_in_public_for_years_ranks_under_its_active_twin(kind, record, counts):
    edges = follows(30, seed=1) + ties(
        *((k, twin) for k in range(1, 20) for twin in ("away", "here")), kind="follow", at=NOW - DAY
    )
    acts = [
        {"id": twin, "author": twin, "user": twin, "item": twin, "at": NOW - days * DAY} | record
        for twin, days in (("away", 1450), ("here", 1))
    ]
    world = make_world(edges=edges, **{kind: acts})
    found = scores(fit("auto", world), world, "0")
    assert found["here"] - found["away"] == pytest.approx(0.4 * counts, abs=0.02)


def test_messages_count_for_the_two_people_alone(scenes):
    world, model = scenes
    others = ["jazz-fan-1", "punk-fan-1"]
    before = [scores(model, world, user) for user in others]
    write(world, "messages", {"sender": "jazz-fan-0", "recipient": "punk-fan-0", "at": NOW})
    assert set(signals_of(model.index, world, "jazz-fan-0", "punk-fan-0")) == {"wrote_to"}
    assert set(signals_of(model.index, world, "punk-fan-0", "jazz-fan-0")) == {"heard_from"}
    assert [scores(model, world, user) for user in others] == before


def test_no_candidate_is_wasted_on_those_whom_the_rules_strike_out(scenes):
    world, model = scenes
    user, (dismissed, blocker, shy) = "jazz-fan-0", top(model, world, "jazz-fan-0", 3)
    write(world, "edges", *ties((user, dismissed), kind="dismiss"), *ties((blocker, user), kind="block"))
    write(world, "users", {"id": shy, "discoverable": False})
    assert not {user, "jazz-fan-1", "jazz-fan-39", dismissed, blocker, shy} & scores(model, world, user).keys()


def test_the_work_beside_a_hub_is_bounded_and_reads_the_newest_ties():
    fans = [tie for k in range(3_000) for tie in ties(("hub", k), at=NOW - k * DAY)]
    world = make_world(edges=fans)
    index = SocialIndex.build(world, {})
    near = index.graph.around(world, world.users.numbers(["hub", "2999"]))
    starts, ids, _ = paths.two_hops(near, index.embeddedness, index.graph.degrees)
    assert np.diff(starts).tolist() == [MAX_NEIGHBOURS, MAX_NEIGHBOURS + 1]
    assert max(int(name) for name in world.users.names(ids) if name != "hub") < 1.1 * MAX_NEIGHBOURS


def test_following_back_is_learned_where_it_happens():
    follows = list(nx.gnm_random_graph(200, 900, seed=1, directed=True).edges)
    world = make_world(edges=ties(*follows, *(pair[::-1] for pair in follows), kind="follow"))
    model = fit("auto", world)
    write(world, "edges", *ties(("admirer", "7"), kind="follow"))
    assert top(model, world, "7", 1) == ["admirer"]


def test_where_new_ties_go_to_the_famous_auto_does_as_well_as_popularity():
    rng = np.random.default_rng(1)
    follows = zip(rng.integers(40, 400, 1_500), (40 * rng.random(1_500) ** 3).astype(int), strict=True)
    figures = ndcg_of(fit("auto", make_world(edges=ties(*follows, kind="follow"))).scores)
    assert figures["auto"] > 0.95 * figures["popular"] > 0.3


def test_a_dated_hold_out_knows_nothing_of_the_future():
    edges = [tie for k, pair in enumerate(nx.gnm_random_graph(50, 200, seed=1).edges) for tie in ties(pair, at=k * DAY)]
    ratings = [{"user": "1", "item": item, "value": 5, "at": at} for item, at in (("old", 0), ("late", 199 * DAY))]
    fold = next(hold_outs(make_world(edges=edges, ratings=ratings), np.random.default_rng(0), 100))
    assert (len(fold.known.edges), len(fold.answers.ids)) == (169, 2 * 31)
    assert fold.known.items.names(fit_interests(fold.known)["items"].profiles.ids) == ["old"]


def test_a_random_hold_out_hides_every_record_of_a_friendship():
    links = list(nx.gnm_random_graph(50, 200, seed=1).edges)
    edges = ties(*links, *(pair[::-1] for pair in links), at=NOW) + ties(*links, kind="request", at=NOW)
    fold = next(hold_outs(make_world(edges=edges), np.random.default_rng(0), 100))
    assert len(fold.answers.ids) == 400 - len(fold.known.edges) == pytest.approx(40, abs=2)


def test_the_evaluation_measures_every_model(scenes):
    figures = ndcg_of(evaluate_lists("friends", scenes[0], Training()))
    assert list(figures) == list(MODELS)
    assert min(figures.values()) > 0.4
    assert evaluate_lists("friends", make_world(edges=ties("ab")), Training()) == []
