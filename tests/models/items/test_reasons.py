import pytest

from app.models.base import RecQuery
from app.models.items.reasons import explain
from tests.worlds import NOW, make_world, write

LIKES = {"ana": "ab", "ben": "ax", "cal": "ax", "dee": "xy", "eve": "y"}


@pytest.fixture
def world():
    titles = {"a": "Blue Train", "b": "Kind of Green", "c": "Green Street", "d": "Unheard"}
    return make_world(
        items=[{"id": item, "title": title} for item, title in titles.items()],
        ratings=[{"user": user, "item": item, "value": 5} for user, items in LIKES.items() for item in items],
    )


def reasons(world, item, user="ana"):
    (found,) = explain(world, RecQuery(world.users.number(user)), world.items.numbers([item]))
    return [tuple(reason) for reason in found]


def tie(world, kind, *others):
    write(world, "edges", *({"source": "ana", "target": other, "kind": kind} for other in others))


def test_only_the_liked_item_that_shares_fans_is_named(world):
    assert reasons(world, "x") == [("liked_together", "Because you liked Blue Train", ["a"])]


def test_an_item_without_fans_is_related_by_its_words(world):
    assert reasons(world, "c") == [("similar_words", "Similar to Kind of Green, which you liked", ["b"])]


@pytest.mark.parametrize(
    ("kind", "record"), [("ratings", {"user": "ana", "item": "a", "value": 1}), ("items", {"id": "a", "hidden": True})]
)
def test_an_item_that_is_now_disliked_or_hidden_is_not_named(world, kind, record):
    write(world, kind, record)

    assert reasons(world, "x") == [("popular", "Other people like this", [])]


def test_feedback_since_the_snapshot_is_a_reason(world):
    write(world, "ratings", *({"user": "fay", "item": item, "value": 5} for item in "bd"))

    assert reasons(world, "d") == [("liked_together", "Because you liked Kind of Green", ["b"])]


@pytest.mark.parametrize(("kind", "text"), [("friend", "2 friends"), ("follow", "2 people you follow")])
def test_ties_who_liked_it_are_counted(world, kind, text):
    tie(world, kind, "ben", "dee", "eve")

    assert reasons(world, "y") == [("friends_liked", f"{text} liked this", ["dee", "eve"])]


@pytest.mark.parametrize("private", ["ana", "dee"])
def test_a_private_tie_is_no_reason(world, private):
    tie(world, "friend", "dee")
    write(world, "users", {"id": private, "private_ties": True})

    assert [code for code, *_ in reasons(world, "y")] == ["popular"]


def test_nothing_is_made_up(world):
    write(world, "items", {"id": "fresh", "at": NOW})

    assert reasons(world, "d", "nobody") == []
    assert reasons(world, "fresh", "nobody") == [("new", "New this week", [])]
    assert explain(world, RecQuery(), world.items.numbers([])) == []
