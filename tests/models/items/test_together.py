import numpy as np
import pytest

from app.models.base import Training
from app.models.items.together import PRIOR_BASKETS, fit_together
from tests.models.scenes import ranked
from tests.worlds import make_world


def baskets(items, users, kind="buy", at=0, step=0):
    return [
        {"user": str(user), "item": item, "kind": kind, "at": None if at is None else at + k * step}
        for user in users
        for k, item in enumerate(items.split())
    ]


OTHERS = baskets("pen ink bag", range(100, 110)) + baskets("cup", range(200, 220))


def together(events, cart, kind=None, eligible=None):
    world = make_world(events=events + OTHERS)
    kind = kind and world.terms.number(kind)
    return ranked(
        world.items, fit_together(world, Training()).complete(world, world.items.numbers(cart.split()), kind, eligible)
    )


def test_a_rule_scores_its_confidence_less_the_items_support():
    world = make_world(events=baskets("torch battery", range(6)) + baskets("torch", range(6, 10)) + OTHERS)

    found = fit_together(world, Training()).complete(world, world.items.numbers(["torch"]), None, None)

    assert found.scores == pytest.approx([(6 / 10 - 6 / 40) * 10 / (10 + PRIOR_BASKETS)])


def test_a_cart_gets_what_goes_with_each_item_before_what_goes_with_all():
    events = baskets("torch battery bag", range(10))

    assert together(events, "torch pen") == ["battery", "ink", "bag"]
    assert together(events, "torch", eligible=np.array([True, False, True])) == ["bag"]


def test_a_basket_lasts_half_an_hour_and_needs_times():
    assert together(baskets("torch battery tent", range(6), step=1200), "torch") == ["battery"]
    assert together(baskets("torch battery", range(6), at=None), "torch") == []


def test_a_kind_has_baskets_of_its_own():
    events = (
        baskets("torch battery", range(6)) + baskets("torch lantern", range(6), "view") + baskets("cup", "abc", "view")
    )

    assert (together(events, "torch", "buy"), together(events, "torch", "view")) == (["battery"], ["lantern"])
    assert together(events, "torch", "rent") == together(events, "nothing") == []


@pytest.mark.parametrize("kind", ["impression", "refund"])
def test_what_was_only_shown_or_was_returned_is_in_no_basket(kind):
    bought = baskets("torch battery" if kind == "refund" else "torch", range(6))

    assert together(bought + baskets("battery", range(6), kind, at=60), "torch") == []


@pytest.mark.parametrize(("kind", "users", "found"), [("buy", 4, []), ("buy", 5, ["test"]), ("like", 2, ["test"])])
def test_private_events_make_rules_only_for_items_with_five_users(kind, users, found):
    assert together(baskets("clinic test", range(users), kind), "clinic") == found


def test_one_persons_habit_is_no_rule():
    habit = [event for day in range(9) for event in baskets("cup pen", "a", at=day * 86_400)]

    assert "cup" not in together(habit, "pen")
