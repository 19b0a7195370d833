from types import SimpleNamespace

import numpy as np
import pytest

from app.data.world import World
from app.models.base import RecQuery
from app.models.items.reasons import explain
from tests.models.items.test_content import fit_similar
from tests.worlds import NOW, make_world, write

TITLES = {"a": "Blue Train", "b": "Kind of Green", "c": "Green Street", "d": "Unheard", "x": "Giant Steps"}
LIKES = {"ana": "ab", "dee": "y", "eve": "y"} | {f"fan-{k}": "ax" for k in range(6)}
FITTED = make_world(
    items=[{"id": item, "title": title} for item, title in TITLES.items()],
    ratings=[{"user": user, "item": item, "value": 5} for user, items in LIKES.items() for item in items],
)
POPULAR = ("popular", "Popular with other people", [])


@pytest.fixture
def world():
    return World(FITTED.snapshot)


def reasons(world, item, user="ana", model="auto", filler=False):
    auto = SimpleNamespace(similar_items=fit_similar(World(world.snapshot)))
    query = RecQuery(world.users.number(user))
    (found,) = explain(world, query, world.items.numbers([item]), model, auto, np.array([filler]))
    return [tuple(reason) for reason in found]


def tie(world, kind, *others):
    write(world, "edges", *({"source": "ana", "target": other, "kind": kind} for other in others))


def test_only_the_liked_item_that_shares_users_is_named(world):
    assert reasons(world, "x") == [("liked_together", "Because you liked Blue Train", ["a"])]


def test_an_item_without_users_is_related_by_its_words(world):
    assert reasons(world, "c") == [("similar_words", "Similar to Kind of Green, which you liked", ["b"])]


@pytest.mark.parametrize("kind", ["view", "share"])
def test_other_interest_is_not_called_a_like(world, kind):
    write(world, "events", *({"user": "guest", "item": item, "kind": kind} for item in "ab"))

    assert reasons(world, "x", "guest") == [("used_together", "Because of your interest in Blue Train", ["a"])]
    assert reasons(world, "c", "guest") == [("similar_words", "Similar to Kind of Green", ["b"])]
    assert reasons(world, "a", "guest") == [("repeat", "You showed interest in this before", [])]


def test_an_item_that_shares_users_but_is_far_from_the_nearest_is_not_named():
    series = [f"part-{k}" for k in range(12)]
    likes = [(user, item) for user in range(9) for item in series] + [(0, "cookbook"), ("ana", "cookbook")]
    world = make_world(ratings=[{"user": str(user), "item": item, "value": 5} for user, item in likes])

    assert reasons(world, "part-0") == [POPULAR]


@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("ratings", {"user": "ana", "item": "a", "value": 1}),
        ("items", {"id": "a", "hidden": True}),
        ("items", {"id": "a", "community": "secret"}),
        ("post_decisions", {"kind": "item", "post": "a", "verdict": "abuse"}),
    ],
)
def test_an_item_that_is_now_disliked_or_withdrawn_is_not_named(world, kind, record):
    write(world, "communities", {"id": "secret", "hidden": True})
    write(world, kind, record)

    assert reasons(world, "x") == [POPULAR]


@pytest.mark.parametrize(
    ("model", "codes"),
    [
        ("auto", ["liked_together", "friends_liked", "similar_words"]),
        ("ckatz", ["liked_together", "friends_liked"]),
        ("als", ["liked_together"]),
        ("content", ["similar_words"]),
        ("popular", ["popular"]),
        ("trending", ["popular"]),
    ],
)
def test_a_model_gives_only_reasons_that_it_goes_by(world, model, codes):
    tie(world, "friend", "fan-0")

    assert [code for item in "xc" for code, *_ in reasons(world, item, model=model)] == codes
    assert reasons(world, "x", model=model, filler=True) == [POPULAR]


@pytest.mark.parametrize(("kind", "text"), [("friend", "2 friends"), ("follow", "2 people you follow")])
def test_ties_who_liked_it_are_counted(world, kind, text):
    tie(world, kind, "fan-0", "dee", "eve")

    assert reasons(world, "y") == [("friends_liked", f"{text} liked this", ["dee", "eve"])]


@pytest.mark.parametrize(
    ("kinds", "codes"),
    [(["like"], ["friends_liked"]), (["share"], ["friends_interested"]), (["view"], []), (["like", "unlike"], [])],
)
def test_only_a_ties_standing_public_acts_are_reasons(world, kinds, codes):
    tie(world, "follow", "idol")
    write(world, "events", *({"user": "idol", "item": "d", "kind": kind, "at": at} for at, kind in enumerate(kinds)))

    assert [code for code, *_ in reasons(world, "d")] == codes


@pytest.mark.parametrize(
    "user",
    [{"id": "ana", "private_ties": True}, {"id": "dee", "private_ties": True}, {"id": "dee", "discoverable": False}],
)
def test_a_private_tie_or_an_undiscoverable_user_is_no_reason(world, user):
    tie(world, "friend", "dee")
    write(world, "users", user)

    assert reasons(world, "y") == []


def test_nothing_is_made_up(world):
    write(world, "items", {"id": "fresh", "at": NOW})

    assert reasons(world, "d", "nobody") == []
    assert reasons(world, "fresh", "nobody") == [("new", "New this week", [])]
    assert explain(world, RecQuery(), world.items.numbers([])) == []


def test_an_item_that_the_request_names_is_not_called_a_like(world):
    auto, query = SimpleNamespace(similar_items=fit_similar(world)), RecQuery(liked=world.items.numbers(["a"]))

    ((reason,),) = explain(world, query, world.items.numbers(["x"]), "auto", auto)

    assert reason.code == "used_together"
