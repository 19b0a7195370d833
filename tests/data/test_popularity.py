import gc
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data import pacing
from app.data.live_counts import HOUR
from app.data.popularity import community_popularity, item_popularity, people_popularity
from tests.worlds import NOW, make_world, write

USERS, ITEMS = ["ana", "ben", "cy"], ["a", "b"]


@pytest.fixture(autouse=True, scope="module")
def _no_batching():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pacing, "MAX_LAG_SECONDS", 0)
        yield


def event(user, item, kind="like", hours_ago=0):
    return {"user": user, "item": item, "kind": kind, "at": NOW - hours_ago * HOUR}


def totals(world, *items):
    return item_popularity(world).total(world.items.numbers(items)).tolist()


def test_thirty_plays_by_one_user_count_once():
    plays = [event("ana", "a", "play", hours) for hours in range(30)]
    world = make_world(events=[*plays[:15], event("ben", "b", "play"), event("cy", "b", "play")])
    write(world, "events", *plays[15:])

    assert totals(world, "a", "b", "unknown") == [1, 2, 0]
    assert world.items.names(item_popularity(world).top()) == ["b", "a"]


def test_a_spammer_stops_counting_and_counts_again_when_cleared():
    world = make_world(events=[event("ana", "a"), event("bot", "a")], decisions=[{"user": "bot", "verdict": "spam"}])
    assert totals(world, "a") == [1]

    write(world, "decisions", {"user": "bot", "verdict": "ok"})
    assert totals(world, "a") == [2]

    write(world, "decisions", {"user": "ana", "verdict": "spam"}, {"user": "bot", "verdict": "spam"})
    assert totals(world, "a") == [0]


def test_a_comment_counts_for_the_item_that_it_names_now_unless_it_is_removed():
    world = make_world(comments=[{"id": "c", "author": "ana", "item": "a"}], items=[{"id": "b"}])
    assert totals(world, "a", "b") == [1, 0]

    write(world, "comments", {"id": "c", "author": "ana", "item": "b"})
    assert totals(world, "a", "b") == [0, 1]

    write(world, "post_decisions", {"kind": "comment", "post": "c", "verdict": "spam"})
    assert totals(world, "a", "b") == [0, 0]


def test_a_new_reading_of_an_event_kind_holds_at_once():
    world = make_world(events=[event("ana", "a", "hover")])
    assert totals(world, "a") == [1]

    write(world, "event_kinds", {"id": "hover", "meaning": "impression"})
    assert totals(world, "a") == [0]


def test_thirty_users_now_trend_above_a_hundred_yesterday():
    world = make_world(events=[event(f"u{k}", "old", "view", 24) for k in range(100)])
    write(world, "events", *(event(f"u{k}", "new", "view", 0.1) for k in range(30)))
    popularity = item_popularity(world)

    assert world.items.names(popularity.top_trending(NOW)) == ["new", "old"]
    assert world.items.names(popularity.top_within(1, NOW)) == ["new"]
    assert world.items.names(popularity.top_gained()) == ["new"]
    assert popularity.decayed(world.items.numbers(["old"]), NOW)[0, 1] == pytest.approx(100 / 8)


def test_a_time_in_the_future_does_not_trend_for_ever():
    world = make_world(events=[event("ana", "a", hours_ago=-10_000)])
    write(world, "events", event("ben", "a", hours_ago=-10_000))

    assert item_popularity(world).within(world.items.numbers(["a"]), 1, NOW + 2 * HOUR) == [0]


def test_following_many_does_not_make_an_account_popular():
    follows = [{"source": "bot", "target": user, "kind": "follow"} for user in USERS]
    ties = [{"source": "ana", "target": "ben", "kind": kind} for kind in ("friend", "follow", "trust")]
    world = make_world(edges=[*follows, *ties])
    people = world.users.numbers(["bot", *USERS])
    assert people_popularity(world).total(people).tolist() == [0, 2, 2, 1]

    write(world, "users", {"id": "ana", "private_ties": True})
    assert people_popularity(world).total(people).tolist() == [0, 0, 1, 1]


def test_a_member_who_leaves_is_not_counted():
    members = [{"user": user, "community": "club"} for user in USERS]
    world = make_world(memberships=members)
    write(world, "memberships", members[0], removed=True)

    assert community_popularity(world).total(np.array([0, -1])).tolist() == [2, 0]


def test_the_counts_do_not_keep_their_world_alive():
    world = make_world(events=[event("ana", "a")])
    item_popularity(world)
    alive = weakref.ref(world)
    del world
    gc.collect()

    assert alive() is None


pairs = {"user": st.sampled_from(USERS), "item": st.sampled_from(ITEMS)}
times = st.sampled_from([NOW - hours * HOUR for hours in (0, 2, 50)])
kinds = st.sampled_from(["like", "view", "unlike", "dislike", "impression"])
records = st.one_of(
    st.tuples(st.just("events"), st.fixed_dictionaries(pairs | {"kind": kinds, "at": times})),
    st.tuples(st.just("ratings"), st.fixed_dictionaries(pairs | {"value": st.sampled_from([2, 5]), "at": times})),
)


def key_of(name, record):
    return (name, record["user"], record["item"], *((record["kind"], record["at"]) if name == "events" else ()))


def plain_counts(stored, since):
    counts = Counter()
    for user, item in {(record["user"], record["item"]) for record in stored.values()}:
        at = {}
        for record in stored.values():
            if (record["user"], record["item"]) == (user, item):
                what = record.get("kind", record.get("value"))
                at[what] = max(at.get(what, 0), record["at"])
        if at.get("unlike", 0) >= at.get("like", 0):
            at.pop("like", None)
        if 2 not in at and not ("dislike" in at and at["dislike"] >= at.get(5, 0)):
            counts[item] += max(at.get(what, 0) for what in ("like", "view", 5)) >= since
    return [counts[item] for item in ITEMS]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(records, max_size=8), st.lists(st.tuples(records, st.booleans()), max_size=8))
def test_live_counts_equal_a_plain_count_of_the_current_records(snapshot, changes):
    stored = {key_of(*record): record[1] for record in snapshot}
    tables = {name: [record for key, record in stored.items() if key[0] == name] for name in ("events", "ratings")}
    world = make_world(items=[{"id": item} for item in ITEMS], **tables)
    for (name, record), removed in changes:
        write(world, name, record, removed=removed)
        stored[key_of(name, record)] = record
        if removed:
            del stored[key_of(name, record)]
        popularity, items = item_popularity(world), world.items.numbers(ITEMS)

        assert popularity.total(items).tolist() == plain_counts(stored, 1)
        assert popularity.within(items, 3, NOW).tolist() == plain_counts(stored, NOW - 3 * HOUR)
