import pytest

from app.data import rules
from app.data.consumption import consumption_of, disliked_by
from app.data.visitors import are_visitors
from tests.worlds import NOW, make_world, write


def event(item, kind, at=NOW, user="ana"):
    return {"user": user, "item": item, "kind": kind, "at": at}


def both_ways(**records):
    """The same records in a snapshot, and as changes since one."""
    later = make_world(users=[{"id": "first", "attributes": {"lang": "en"}}])
    for name, rows in records.items():
        for row in rows:
            write(later, name, row)
    return make_world(**records), later


def allowed(rule, world, user):
    return set(world.items.names(rule(world, world.users.number(user), world.items.rows.n, NOW).nonzero()[0]))


def test_what_is_consumed_goes_by_the_meaning_of_each_kind():
    events = [event(kind, kind) for kind in ("buy", "view", "skip", "remove_from_cart", "Not interested")]
    events += [event("undone", "like", 1), event("undone", "unlike", 2)]
    events += [event("liked again", "unlike", 1), event("liked again", "like", 2)]
    events += [event("bought", "buy", 1), event("bought", "unlike", 2)]
    kinds = [{"id": "view", "consumes": False}, {"id": "tag", "consumes": False}]
    ratings = [{"user": "ana", "item": item, "value": value} for item, value in (("good", 5), ("bad", 1))]
    for world in both_ways(
        event_kinds=kinds, events=events, ratings=ratings, tags=[event("tagged", "") | {"tag": "t"}]
    ):
        ana, names = world.users.number("ana"), world.items.names
        consumed = {"buy", "Not interested", "liked again", "bought", "good", "bad"}

        assert set(names(consumption_of(world, ana, NOW).consumed)) == consumed
        assert names(consumption_of(world, ana, NOW).ignored) == ["skip"]
        assert set(names(disliked_by(world, ana))) == {"Not interested", "bad"}

        write(world, "events", event("buy", "buy"), removed=True)
        assert set(names(consumption_of(world, ana, NOW).consumed)) == consumed - {"buy"}


@pytest.mark.parametrize("rule", [rules.allowed_items, rules.allowed_posts, rules.rankable_items])
def test_hidden_communities_and_removed_posts(rule):
    for world in both_ways(
        communities=[{"id": "secret", "hidden": True}, {"id": "open"}],
        items=[{"id": name, "author": "cy", "community": name} for name in ("secret", "open")]
        + [{"id": "abuse", "author": "cy"}],
        memberships=[{"user": "member", "community": "secret"}],
        post_decisions=[{"kind": "item", "post": "abuse", "verdict": "abuse"}],
    ):
        assert allowed(rule, world, "member") == {"secret", "open"}
        assert allowed(rule, world, "nobody") == {"open"}


def test_an_unlisted_post_reaches_followers_and_friends_only():
    ties = (("fan", "cy", "follow"), ("cy", "pal", "friend"), ("cy", "idol", "follow"), ("foe", "cy", "follow"))
    edges = [
        {"source": source, "target": target, "kind": kind} for source, target, kind in (*ties, ("cy", "foe", "block"))
    ]
    for world in both_ways(items=[{"id": "post", "author": "cy", "listed": False}, {"id": "product"}], edges=edges):
        readers = [user for user in ("fan", "pal", "idol", "foe", "cy") if allowed(rules.allowed_posts, world, user)]

        assert readers == ["fan", "pal"]
        assert allowed(rules.allowed_items, world, "fan") == {"product"}


def test_a_visitor_has_only_private_events():
    users = ["cookie", "speaker", "named", "liker", "rater", "followed", "blocked"]
    for world in both_ways(
        users=[{"id": "silent"}, {"id": "named", "name": "N"}, {"id": "speaker", "attributes": {"lang": "de"}}],
        events=[event("a", "view", user=user) for user in users] + [event("a", "like", user="liker")],
        ratings=[{"user": "rater", "item": "a", "value": 5}],
        edges=[{"source": "x", "target": f"{kind}ed", "kind": kind} for kind in ("follow", "block")],
    ):

        def visitors(world=world):
            return set(world.users.names(are_visitors(world, world.users.rows.n).nonzero()[0]))

        assert visitors() == {"cookie", "speaker", "blocked"}
        write(world, "events", event("b", "like", user="cookie"), event("b", "view", user="silent"))
        write(world, "ratings", {"user": "rater", "item": "a", "value": 5}, removed=True)
        assert visitors() == {"speaker", "blocked", "silent", "rater"}
        write(world, "event_kinds", {"id": "view", "public": True})
        assert visitors() == set()
