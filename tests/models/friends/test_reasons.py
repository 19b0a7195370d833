import pytest

from app.models.base import Reason, RecQuery
from app.models.friends.reasons import explain
from tests.models.friends.people import ties
from tests.worlds import make_world, write


def reasons(world, user, *others):
    return explain(world, RecQuery(world.users.number(user)), world.users.numbers(others))


def test_mutual_friends_are_named():
    world = make_world(users=[{"id": "b", "name": "Ben"}], edges=ties("ab", "ac", "bx", "cx", "cy", "yz"))
    assert reasons(world, "a", "x", "z", "y") == [
        [Reason("mutual_friends", "You are both friends with Ben and c", ["b", "c"])],
        [],
        [Reason("mutual_friends", "You are both friends with c", ["c"])],
    ]


def test_a_long_reason_counts_the_rest():
    world = make_world(edges=ties(*((user, k) for user in "ax" for k in range(12))))
    ((reason,),) = reasons(world, "a", "x")
    assert (reason.text, len(reason.ids)) == ("You are both friends with 0, 1, 2 and 9 more", 10)


def test_a_tie_that_runs_one_way_is_not_called_a_friendship():
    world = make_world(edges=ties("ab", "xb", "ya", kind="follow") + ties("za", kind="trust"))
    texts = [reason.text for (reason,) in reasons(world, "a", "x", "y", "z")]
    assert texts == ["You are both connected to b", "Follows you", "Trusts you"]


@pytest.mark.parametrize("private", "abx")
def test_no_private_tie_is_a_reason(private):
    world = make_world(edges=ties("ab", "bx") + ties("xa", kind="follow"))
    write(world, "users", {"id": private, "private_ties": True})
    assert [reason.code for reason in reasons(world, "a", "x")[0]] == (["follows_you"] if private == "b" else [])


def test_reasons_hold_now():
    world = make_world(edges=ties("ab", "bx"))
    write(world, "edges", *ties("bx"), removed=True)
    write(world, "edges", *ties("an", "nx"))
    assert reasons(world, "a", "x")[0][0].ids == ["n"]


def test_shared_interests_are_those_that_both_like_and_may_see():
    rated = {"good": (5, 4), "split": (1, 5), "bad": (1, 1), "secret": (5, 5)}
    world = make_world(
        items=[{"id": "good", "title": "Blue Train"}, {"id": "secret", "hidden": True}],
        communities=[{"id": "closed", "hidden": True}],
        ratings=[
            {"user": user, "item": item, "value": rated[item][k]} for item in rated for k, user in enumerate("ax")
        ],
        tags=[{"user": user, "item": user, "tag": "bop"} for user in "ax"],
        memberships=[{"user": user, "community": club} for user in "ax" for club in ("club", "closed")],
        messages=[{"sender": "x", "recipient": "a"}],
    )
    assert reasons(world, "a", "x")[0] == [
        Reason("shared_communities", "You are both in club", ["club"]),
        Reason("shared_items", "You both like Blue Train", ["good"]),
        Reason("shared_tags", "You have both tagged items with bop", ["bop"]),
    ]


def test_an_unknown_user_and_an_empty_list_have_no_reasons():
    world = make_world(edges=ties("ab"))
    assert reasons(world, "nobody", "a", "b") == [[], []]
    assert reasons(world, "a") == []


def test_an_undiscoverable_mutual_friend_is_not_named():
    world = make_world(users=[{"id": "b", "discoverable": False}], edges=ties("ab", "ac", "bx", "cx", "by"))
    assert reasons(world, "a", "x", "y") == [[Reason("mutual_friends", "You are both friends with c", ["c"])], []]


def test_only_a_like_is_called_one_and_a_model_of_ties_gives_no_interest_as_a_reason():
    world = make_world(
        events=[{"user": user, "item": "i", "kind": kind} for user, kind in (("a", "like"), ("x", "share"))]
    )
    assert reasons(world, "a", "x") == [[Reason("shared_items", "You are both interested in i", ["i"])]]
    assert explain(world, RecQuery(world.users.number("a")), world.users.numbers("x"), "foaf") == [[]]
