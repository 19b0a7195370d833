import numpy as np
import pytest

from app.data import pacing
from app.data.trials import items_on_trial
from app.lists import exploration
from app.lists.pipeline import recommended_page
from app.lists.request import ITEMS, Arrangement, ListRequest
from app.models.base import RecQuery
from app.models.items.popular import Popular
from tests.worlds import NOW, make_world, write


def events(kind, item, users):
    return [{"user": f"u{user}", "item": item, "kind": kind, "at": NOW} for user in users]


@pytest.fixture
def world(monkeypatch):
    """Twenty established items, and five new ones by two authors."""
    monkeypatch.setattr(pacing, "MAX_LAG_SECONDS", 0)
    monkeypatch.setattr(exploration, "rng", np.random.default_rng(0))
    new = [{"id": f"new-{k}", "author": f"author-{k % 2}", "at": NOW} for k in range(5)]
    return make_world(items=new, events=[event for k in range(20) for event in events("view", f"old-{k}", range(30))])


def page(world, count=10, query=RecQuery(), **arrangement):  # noqa: B008
    request = ListRequest(ITEMS, query, count, NOW, arrangement=Arrangement(**arrangement))
    return world.items.names(recommended_page(world, request, Popular()).results.ids)


def new_among(names):
    return [name for name in names if name.startswith("new")]


def test_new_items_get_their_share_of_positions_even_under_one_a_page(world):
    assert [len(new_among(page(world, explore=share))) for share in (0, 0.3, 1)] == [0, 3, 5]
    assert len(set(page(world, 25, explore=0.5))) == 25
    assert np.mean([len(new_among(page(world, 2, explore=0.1))) for _ in range(200)]) == pytest.approx(0.2, abs=0.08)


def test_exploration_keeps_rules_filters_caps_and_pins(world):
    write(world, "items", {"id": "new-0", "hidden": True})
    eligible = world.items.rows.n != world.items.number("new-1")
    pin = (0, world.items.number("old-19"))

    names = page(world, query=RecQuery(eligible=eligible), explore=1, caps=(("author", 1),), pins=(pin,))

    assert names[0] == "old-19"
    assert sorted(new_among(names)) in (["new-2", "new-3"], ["new-3", "new-4"])


def test_a_trial_ends_early_for_a_poor_item_and_when_enough_is_known(world):
    write(world, "events", *events("impression", "old-0", range(500)), *events("impression", "new-0", range(150)))
    write(world, "events", *events("impression", "new-1", range(150)), *events("view", "new-1", range(10)))
    write(world, "events", *events("view", "new-2", range(20)))
    write(world, "events", *({"user": "u0", "item": "new-3", "kind": "impression", "at": NOW - k} for k in range(500)))

    assert sorted(world.items.names(items_on_trial(world).item)) == ["new-1", "new-3", "new-4"]


def test_a_winner_stays_until_it_has_users_enough_to_compete(world):
    write(world, "events", *events("impression", "old-0", range(1000)))
    write(world, "events", *events("impression", "new-0", range(100)), *events("view", "new-0", range(30)))
    assert "new-0" in world.items.names(items_on_trial(world).item)

    write(world, "events", *events("impression", "new-0", range(500)), *events("view", "new-0", range(200)))
    assert "new-0" not in world.items.names(items_on_trial(world).item)


def test_a_promising_item_gets_more_of_the_share(world):
    write(world, "events", *events("view", "new-1", range(5)))

    assert sum(page(world, 1, explore=1) == ["new-1"] for _ in range(50)) > 35


def test_explore_is_a_parameter_of_lists_and_of_the_feed(kith):
    kith.write("items", *({"id": f"old-{k}", "author": f"a{k}"} for k in range(12)), {"id": "new", "author": "b"})
    kith.write("events", *({"user": f"u{u}", "item": f"old-{k}", "kind": "like"} for u in range(20) for k in range(12)))

    for route in ("recommendations/items", "feed"):
        assert "new" not in kith.ids(route)
        assert "new" in kith.ids(route, explore=0.1)
