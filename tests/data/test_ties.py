from app.data.ties import own_ties, public_ties, tie_graph
from tests.town import edge
from tests.worlds import make_world, write


def ties_of(world, name):
    rows = own_ties(world, world.users.numbers([name])).rows
    ways = zip(rows.outgoing.tolist(), rows.incoming.tolist(), strict=True)
    return dict(zip(world.users.names(rows.other), ways, strict=True))


def test_a_friendship_runs_both_ways_and_a_follow_one():
    world = make_world(edges=[edge("ben", "ana"), edge("ana", "cy", "follow"), edge("di", "ana", "trust")])

    assert ties_of(world, "ana") == {"ben": (True, True), "cy": (True, False), "di": (False, True)}
    assert ties_of(world, "stranger") == {}


def test_ties_follow_changes_since_the_snapshot():
    world = make_world(edges=[edge("ana", "ben"), edge("ana", "cy")])

    write(world, "edges", edge("ana", "new", "follow"), edge("new", "ana", "follow"), edge("cy", "ana", "block"))
    write(world, "edges", edge("ana", "ben"), removed=True)

    assert ties_of(world, "ana") == {"new": (True, True)}


def test_private_ties_serve_only_their_owner():
    world = make_world(edges=[edge("doctor", "patient")])

    write(world, "users", {"id": "doctor", "private_ties": True})

    assert ties_of(world, "doctor") == {"patient": (True, True)}
    assert ties_of(world, "patient") == {}
    assert len(public_ties(world)) == 0


def test_a_ties_weight_is_the_users_own_not_the_other_sides():
    trusts = [edge("ana", "ben", "trust") | {"weight": 0.25, "at": 1}, edge("ben", "ana", "trust") | {"at": 2}]
    world = make_world(edges=trusts)

    rows = own_ties(world, world.users.numbers(["ana", "ben"])).rows

    assert (rows.weight.tolist(), rows.at.tolist()) == ([0.25, 1], [2, 2])


def test_the_whole_graph_has_no_tie_of_a_private_user_and_none_across_a_block():
    edges = [edge("ana", "ben"), edge("ben", "cy"), edge("ana", "di"), edge("di", "ana", "block")]
    world = make_world(edges=edges, users=[{"id": "cy", "private_ties": True}])

    graph = tie_graph(world)

    assert (world.users.names(graph.owners), world.users.names(graph.rows.other)) == (["ana", "ben"], ["ben", "ana"])


def test_a_spammer_leaves_the_training_data():
    ratings = [{"user": user, "item": "a", "value": 5, "at": 9e9} for user in ("ana", "bot")]
    world = make_world(ratings=ratings, decisions=[{"user": "bot", "verdict": "spam"}])

    kept = world.for_training().ratings.rows

    assert world.users.names(kept.user) == ["ana"]
    assert kept.at.tolist() == [world.now]
