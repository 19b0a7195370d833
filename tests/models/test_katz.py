import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models import katz
from app.models.shortlist import positive
from tests.worlds import make_world, write


def friends(*pairs):
    return [{"source": a, "target": b, "kind": "friend"} for a, b in pairs]


def graph_of(world, balance=0.0):
    events = world.events.rows
    blocks = katz.tie_blocks(world) | katz.item_blocks(world, events.user, events.item) | katz.community_blocks(world)
    return katz.Graph.build(blocks, balance)


def row(world, name, target=katz.USERS, graph=None, **options):
    user = world.users.number(name)
    hop = katz.first_hop(world, user, world.events.of("user", user).item)
    walks = (graph or graph_of(world)).walks(user, hop, target, closed=katz.closed_users(world), beta=0.1, **options)
    found = positive(walks)
    entities = world.users if target == katz.USERS else world.items
    return dict(zip(entities.names(found.ids), found.scores, strict=True))


def views(*pairs):
    return [{"user": user, "item": item, "kind": "view"} for user, item in pairs]


def test_the_worked_example_of_truncated_katz():
    scores = row(make_world(edges=friends("12", "13", "23", "34", "45", "46", "56")), "1")
    assert (scores["4"], scores["5"]) == pytest.approx((0.011, 0.001))


def test_the_worked_example_of_ckatz():
    world = make_world(edges=friends("12", "23"), events=views("1x", "3x", "3y", "4y"))
    pairs = ["13", "34", "24", "14"]
    assert [row(world, a, weight=0).get(b, 0) for a, b in pairs] == pytest.approx([0.01, 0, 0, 0])
    assert [row(world, a).get(b, 0) for a, b in pairs] == pytest.approx([0.02, 0.01, 0.001, 0])
    assert row(world, "1", katz.ITEMS)["y"] == pytest.approx(0.002)


def test_a_tag_leads_from_a_film_to_a_book():
    tags = [{"user": user, "item": item, "tag": "space"} for user, item in (("a", "film"), ("b", "book"))]
    world = make_world(events=views(("1", "film")), tags=tags)
    assert row(world, "1", katz.ITEMS)["book"] == pytest.approx(0.001)


def test_a_new_user_walks_from_their_current_ties():
    world = make_world(edges=friends("12", "23"))
    graph = graph_of(world)
    write(world, "edges", *friends("n1", "nm"))
    assert row(world, "n", graph=graph) == pytest.approx({"1": 0.101, "2": 0.01, "3": 0.001})


def test_no_walk_passes_a_user_who_turned_private_after_the_fit():
    world = make_world(edges=friends("12", "23", "34"))
    graph = graph_of(world)
    write(world, "users", {"id": "3", "private_ties": True})
    assert set(row(world, "1", graph=graph)) == {"2"}


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0.0, 0.5]), st.floats(0, 2), st.integers(1, 4))
def test_a_row_equals_the_powers_of_the_block_matrix(seed, balance, weight, length):
    rng = np.random.default_rng(seed)
    ties, likes = np.triu(rng.random((6, 6)) < 0.4, 1), rng.random((6, 4)) < 0.4
    world = make_world(
        users=[{"id": str(k)} for k in range(6)],
        items=[{"id": str(k)} for k in range(4)],
        edges=friends(*np.argwhere(ties).astype(str).tolist()),
        events=views(*np.argwhere(likes).astype(str).tolist()),
    )
    a, b = (x / np.outer(x.sum(1).clip(1), x.sum(0).clip(1)) ** balance for x in (ties | ties.T, likes))
    matrix = 0.1 * np.block([[a, weight * b], [weight * b.T, np.zeros((4, 4))]])
    expected = sum(np.linalg.matrix_power(matrix, steps) for steps in range(1, length + 1))[0]
    graph = graph_of(world, balance)
    users, items = (row(world, "0", mode, graph, weight=weight, length=length) for mode in (katz.USERS, katz.ITEMS))
    found = [users.get(k, 0) for k in "12345"] + [items.get(k, 0) for k in "0123"]
    assert found == pytest.approx(expected[1:], abs=1e-7)
