import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import RecQuery
from app.models.items.feedback import EventWeights, all_histories, histories, history, strength_matrix
from tests.worlds import make_world, write


def event(item, kind, **fields):
    return {"user": "ana", "item": item, "kind": kind, **fields}


def rating(item, value, **fields):
    return {"user": "ana", "item": item, "value": value, **fields}


def column(world, name, **options):
    rows = histories(world, world.users.numbers(["ana"]), **options).rows
    return dict(zip(world.items.names(rows.item), vars(rows)[name].tolist(), strict=True))


def test_a_rating_is_liked_near_the_top_and_disliked_under_the_midpoint():
    world = make_world(ratings=[rating(str(stars), stars) for stars in (2, 3, 4, 5)])

    assert column(world, "liked") == {"2": False, "3": False, "4": True, "5": True}
    assert column(world, "disliked") == {"2": True, "3": False, "4": False, "5": False}
    assert column(world, "strength") == {"2": 0, "3": 0.25, "4": 0.5625, "5": 1}


def test_a_dislike_stands_until_a_later_rating():
    world = make_world(
        events=[event("a", "dislike", at=2), event("a", "play", at=3), event("b", "dislike", at=2)],
        ratings=[rating("a", 5, at=1), rating("b", 5, at=3)],
    )

    assert column(world, "disliked") == {"a": True, "b": False}


def test_impressions_are_in_no_history():
    shown = [event(item, "impression", at=at) for item in "ab" for at in (1, 2, 9)]
    world = make_world(events=[*shown, event("b", "click", at=3)])

    assert column(world, "at") == {"b": 3}


def test_a_busy_account_is_read_from_its_latest_records_however_many_impressions_follow(monkeypatch):
    monkeypatch.setattr("app.models.items.feedback.MOST_RECORDS", 2)

    def visit(first):
        clicks = [event(str(at), "click", at=at) for at in (first + 2, first, first + 1)]
        return clicks + [event("shown", "impression", at=first + at) for at in range(3, 9)]

    world = make_world(events=[*visit(0), event("a", "click", at=0, user="ben")])
    write(world, "events", event("2", "click", at=2), removed=True)
    write(world, "events", *visit(10))

    found = histories(world, world.users.numbers(["ben", "ana"]))

    assert (found.starts.tolist(), sorted(found.rows.at)) == ([0, 1, 4], [0, 1, 11, 12])


def test_a_kind_is_read_by_its_name_or_as_declared():
    kinds = ["view", "Like", "share", "Not-Interested", "remove_from_cart", "peek"]
    world = make_world(events=[event(kind, kind) for kind in kinds], event_kinds=[{"id": "peek", "consumes": False}])

    def flagged(name, **options):
        return {item for item, value in column(world, name, **options).items() if value}

    assert flagged("positive") == {"view", "Like", "share", "peek"}
    assert flagged("liked") == {"Like"}
    assert flagged("disliked") == {"Not-Interested"}
    assert flagged("consumed") == {"view", "Like", "share", "Not-Interested"}
    assert flagged("private") == {"view", "peek"}
    assert flagged("seen", public=True) == {"Like", "share"}


def test_private_acts_leave_no_trace_in_a_public_history():
    world = make_world(
        ratings=[rating("a", 4, at=1), rating("inside", 5)],
        events=[event("a", "play", weight=30, at=2), event("a", "hide", at=3)],
        items=[{"id": "inside", "community": "secret"}],
        communities=[{"id": "secret", "hidden": True}],
    )

    assert column(world, "strength", public=True) == {"a": 0.5625}
    assert column(world, "at", public=True) == {"a": 1}


def test_an_undo_withdraws_only_earlier_public_events():
    earlier = [event(item, "like", at=1) for item in "abc"] + [event("b", "view", at=1)]
    world = make_world(events=[*earlier, *(event(item, "unlike", at=2) for item in "abc"), event("c", "like", at=3)])

    assert column(world, "liked") == {"b": False, "c": True}
    assert column(world, "count", public=True) == {"c": 1}


def test_an_item_with_few_users_is_not_linked_to_their_private_acts():
    views = [
        {"user": f"u{k}", "item": item, "kind": "view"} for item, n in (("five", 5), ("four", 4)) for k in range(n)
    ]
    world = make_world(events=views, ratings=[rating("open", 5), rating("bait", 5, user="u0")])

    linked = np.flatnonzero(strength_matrix(world).sum(axis=0))

    assert set(world.items.names(linked)) == {"five", "open"}


def test_named_items_follow_the_history_in_their_order():
    world = make_world(ratings=[rating("a", 5, at=3e9)], items=[{"id": "b"}, {"id": "c"}])

    rows = history(world, RecQuery(0, world.items.numbers("bcb")))

    assert world.items.names(rows.item[rows.at.argsort()]) == ["a", "c", "b"]
    assert rows.count.tolist() == [1, 2, 1]


def test_weights_add_up_within_a_kind_and_count_by_their_logarithm():
    plays = [event("a", "play", weight=3, at=1), event("a", "play", weight=4, at=2), event("b", "play", weight=1e15)]
    world = make_world(events=plays)
    weights = EventWeights(*np.full((2, len(world.terms)), [[0.5], [7]], np.float32))

    assert column(world, "strength") == {"a": 3, "b": 16}
    assert column(world, "strength", weights=weights)["a"] == column(world, "intent", weights=weights)["a"] == 0.5


def test_a_named_item_is_liked_whatever_its_rating():
    world = make_world(ratings=[rating("a", 1)], items=[{"id": "b"}])

    assert history(world, RecQuery(0, world.items.numbers("ab"))).liked.tolist() == [True, True]


def test_a_comment_on_no_item_is_no_feedback():
    world = make_world(comments=[{"id": "1", "author": "ana"}, {"id": "2", "author": "ana", "item": "a"}, {"id": "3"}])

    assert column(world, "strength") == {"a": 0.5}
    assert strength_matrix(world).toarray().tolist() == [[0.5]]


pairs = {"user": st.sampled_from("uvw"), "item": st.sampled_from("abcd"), "at": st.integers(0, 3)}
kinds = st.sampled_from(["play", "buy", "dislike", "impression", "like", "unlike"])


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.lists(st.fixed_dictionaries(pairs | {"value": st.integers(2, 5)}), min_size=1, max_size=8),
    st.lists(st.fixed_dictionaries(pairs | {"kind": kinds}), min_size=1, max_size=8),
)
def test_writes_since_the_snapshot_give_the_histories_that_a_new_snapshot_would(ratings, events):
    named = {"users": [{"id": user} for user in "uvw"], "items": [{"id": item} for item in "abcd"]}
    named["terms"] = [{"id": kind} for kind in ("play", "buy", "like", "unlike")]
    live = make_world(**named)
    write(live, "ratings", *ratings)
    write(live, "events", *events)

    found, expected = histories(live, np.arange(3)), all_histories(make_world(**named, ratings=ratings, events=events))

    assert found.starts.tolist() == expected.starts.tolist()
    for name, values in vars(expected.rows).items():
        assert vars(found.rows)[name].tolist() == pytest.approx(values.tolist())
