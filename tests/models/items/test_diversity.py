import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import Scored
from app.models.items.diversity import diversify
from tests.models.scenes import scene_world
from tests.worlds import make_world

SCENES = scene_world()


def in_order(count):
    return Scored(np.arange(count, dtype=np.int32), np.linspace(1, 0.5, count))


@pytest.mark.parametrize("shared", ["categories", "creators", "author", "title", "fans"])
def test_anything_that_the_best_items_share_lets_another_in(shared):
    groups = ["jazz"] * 5 + ["punk"] * 5
    items, ratings = [{"id": str(k)} for k in range(10)], []
    for item, group in zip(items, groups, strict=True):
        if shared == "fans":
            ratings += [{"user": f"{group}-{k}", "item": item["id"], "value": 5} for k in range(5)]
        else:
            item[shared] = [group] if shared in ("categories", "creators") else group
    assert diversify(make_world(items=items, ratings=ratings), in_order(10), 0.6, 3).ids.tolist() == [0, 5, 1]


def test_items_with_nothing_in_common_keep_their_order():
    world = make_world(items=[{"id": str(k)} for k in range(6)])
    assert diversify(world, in_order(6), 1.0, 6).ids.tolist() == list(range(6))


def test_more_strength_reaches_further_down_the_list():
    depths = [diversify(SCENES, in_order(80), strength, 5).ids.max() for strength in (0, 0.1, 0.9)]
    assert depths[0] == 4
    assert depths[1] < 40 <= depths[2]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 80), st.floats(0, 1), st.integers(1, 90))
def test_the_list_stays_full_starts_with_the_best_and_keeps_its_scores(size, strength, count):
    scored = in_order(size)
    shown = diversify(SCENES, scored, strength, count)
    assert len(set(shown.ids)) == len(shown.ids) == min(size, count)
    assert np.array_equal(shown.ids[:1], scored.ids[:1])
    assert np.array_equal(shown.scores, scored.scores[shown.ids])
