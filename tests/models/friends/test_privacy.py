"""No private act shapes a list of people or stands in a reason."""

import pytest

from app.models.base import RecQuery
from app.models.friends.reasons import explain
from tests.models.friends.people import described, fit, scores, ties
from tests.worlds import make_world, write

CLUB = {"id": "club", "hidden": True}
ON_AN_ITEM = {
    "ratings": [{"user": user, "item": "i", "value": 5} for user in "az"],
    "tags": [{"user": user, "item": "i", "tag": "t"} for user in "az"],
    "comments": [{"id": user, "author": user, "item": "i"} for user in "az"],
    "events": [{"user": user, "item": "i", "kind": "like"} for user in "az"],
}
SHARED_AND_HIDDEN = [
    *(({kind: ON_AN_ITEM[kind]}, "event_kinds", {"id": kind[:-1], "public": False}) for kind in [*ON_AN_ITEM][:3]),
    ({"events": ON_AN_ITEM["events"]}, "event_kinds", {"id": "like", "public": False}),
    ({"memberships": [{"user": user, "community": "club"} for user in "az"]}, "communities", CLUB),
    (ON_AN_ITEM | {"items": [{"id": "i", "community": "club"}]}, "communities", CLUB),
]


@pytest.mark.parametrize("name", ["auto", "ckatz"])
@pytest.mark.parametrize("after_the_fit", [False, True])
@pytest.mark.parametrize(("shared", "kind", "hiding"), SHARED_AND_HIDDEN)
def test_what_two_people_share_in_private_does_not_lead_from_one_to_the_other(
    name, after_the_fit, shared, kind, hiding
):
    world = make_world(edges=ties("ab", "bc"), **shared, **({} if after_the_fit else {kind: [hiding]}))
    model = fit(name, world)
    assert ("z" in scores(model, world, "a")) == after_the_fit
    write(world, kind, hiding)
    assert "z" not in scores(model, world, "a")
    assert explain(world, RecQuery(world.users.number("a")), world.users.numbers("z")) == [[]]


def test_no_walk_passes_through_a_friends_community_once_it_is_hidden():
    world = make_world(edges=ties("ab"), memberships=[{"user": user, "community": "club"} for user in "bz"])
    model = fit("ckatz", world)
    assert "z" in scores(model, world, "a")
    write(world, "communities", CLUB)
    assert "z" not in scores(model, world, "a")


def test_how_much_somebody_writes_to_others_changes_no_third_persons_list():
    def third_persons_list(messages):
        world = make_world(
            edges=ties(*((k, (k * k + step) % 60) for k in range(60) for step in (1, 2, 5))), messages=messages
        )
        signals = described(fit("auto", world).index, world, "7", "3", "4")
        return {name: values.tolist() for name, values in (signals.signals | signals.statistics).items()}

    quiet = [{"sender": "3", "recipient": "4", "at": 0}]
    assert third_persons_list(quiet) == third_persons_list([quiet[0] | {"at": k} for k in range(50)])
