import numpy as np
import pytest

from app.models.items.diversity import likeness
from tests.models.scenes import scene_world
from tests.worlds import make_world


def used(items, users, kind):
    return [{"user": user, "item": item, "kind": kind} for item in items for user in users]


@pytest.mark.parametrize(
    ("fields", "events", "expected"),
    [
        ({"creators": ["Ann"]}, [], 0.7),
        ({"author": "ann"}, [], 0.7),
        ({"title": "The Jazz"}, [], 0.7),
        ({"categories": ["jazz"]}, [], 1 - 0.3**2),
        ({}, used("ab", "vwxyz", "view"), 0.9),
        ({}, used("ab", "wxyz", "view"), 0),
        ({}, used("ab", "vwxyz", "impression"), 0),
    ],
)
def test_what_two_items_share_makes_them_alike(fields, events, expected):
    items = [{"id": "a", **fields}, {"id": "b", **fields}, {"id": "c", "title": "The Punk"}]

    assert likeness(make_world(items=items, events=events), np.arange(3))[0, 1:] == pytest.approx([expected, 0])


def test_a_pair_does_not_depend_on_the_other_items():
    world = scene_world()

    assert likeness(world, np.arange(3)) == pytest.approx(likeness(world, np.arange(80))[:3, :3])
