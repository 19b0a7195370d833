"""Boosts, fatigue, arrangement and paging, on a model whose scores are known."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.lists import arrangement, candidates, pipeline
from app.lists.building import Asked, RequestBuilder
from app.lists.parameters import ItemBody
from app.lists.request import FIRST_PAGE, ITEMS, Quota
from app.models.base import Scored
from tests.worlds import NOW, make_world, write

SIZE = 120


class Descending:
    """Item k scores -k/10. It retrieves its best 20, and has no basis for those from 100 on."""

    log_odds = True
    calls = 0

    def recommend(self, world, query, among=None):
        self.calls += 1
        everything = np.arange(SIZE, dtype=np.int32)
        ids = everything[query.admits(everything)][:20] if among is None else among
        return Scored(ids, -ids.astype(np.float32) / 10).where(ids < 100)


def shop():
    items = [
        {"id": str(k), "categories": [f"c{k // 10}"], "creators": [f"a{k % 3}", f"b{k // 4}"], "attributes": {"k": k}}
        for k in range(SIZE)
    ]
    return make_world(users=[{"id": "ana"}], items=items)


WORLD = shop()


def request_for(world=WORLD, **parameters):
    query = ItemBody.model_validate(parameters)
    return RequestBuilder(world).build(ITEMS, Asked(query, (query.filter,), "ana"), FIRST_PAGE, NOW)


def first_page(world=WORLD, **parameters):
    return pipeline.recommended_page(world, request_for(world, **parameters), Descending()).results.ids.tolist()


def all_pages(**parameters):
    request, pages = request_for(**parameters), []
    while request.cursor is not None:
        page = pipeline.recommended_page(WORLD, request, Descending())
        pages.append(page.results)
        request = replace(request, cursor=page.next)
    return pages


def flat(pages, column="ids"):
    return np.concatenate([getattr(page, column) for page in pages]).tolist()


def test_a_page_that_the_first_tier_fills_is_scored_once():
    model = Descending()

    page = pipeline.recommended_page(WORLD, request_for(n=19), model)

    assert (page.results.ids.tolist(), model.calls) == (list(range(19)), 1)


def test_a_filtered_list_is_the_best_that_pass():
    assert first_page(filter="k > 90", n=12) == list(range(91, 103))


def test_a_boost_multiplies_the_odds():
    boost = [{"if": "k == 12", "by": np.exp(1.05)}, {"if": "k == 0", "by": np.exp(-0.35)}]

    assert first_page(boost=boost, n=6) == [1, 12, 2, 3, 0, 4]


def test_a_boost_reaches_what_no_tier_would_score(monkeypatch):
    monkeypatch.setattr(candidates, "RANKED_RESULTS", 30)

    assert first_page(boost=[{"if": "k in [80, 110]", "by": 1e9}], n=3) == [80, 110, 0]
    assert first_page(boost=[{"if": "k < 70", "by": 1e-9}], n=2) == [70, 71]


def test_impressions_lower_an_item_until_it_is_opened_or_they_are_old():
    world = shop()
    write(world, "event_kinds", {"id": "view", "consumes": False})
    shown = [{"user": "ana", "item": item, "kind": "impression", "at": NOW - k} for item in "01" for k in (5, 6)]
    write(world, "events", *shown, {"user": "ana", "item": "2", "kind": "impression", "at": NOW - 15 * 86_400})
    write(world, "events", *shown, {"user": "ana", "item": "1", "kind": "view", "at": NOW})

    assert first_page(world, n=8) == [1, 2, 3, 4, 5, 6, 0, 7]
    assert 0 in first_page(world, max_impressions=3)
    assert first_page(world, max_impressions=2, n=8) == [1, 2, 3, 4, 5, 6, 7, 8]


def test_pins_keep_the_rules_and_count_towards_caps():
    pins = [{"id": id_, "position": position} for id_, position in (("50", 2), ("3", 1), ("?", 3), ("60", 9))]

    assert first_page(pin=pins, exclude=["3"], n=4) == [0, 50, 1, 2]
    assert first_page(pin=pins, filter="k < 5") == [3, 0, 1, 2, 4]
    assert first_page(pin=pins, max_per={"categories": 1}, n=4) == [3, 50, 10, 20]


def test_a_quota_has_its_share_of_each_page_while_it_lasts():
    reserved = Scored(np.arange(60, 70, dtype=np.int32), np.full(10, -6, np.float32))
    request = request_for()
    request.arrangement = request.arrangement._replace(quota=Quota(reserved, 0.7))

    first = pipeline.recommended_page(WORLD, request, Descending())
    second = pipeline.recommended_page(WORLD, replace(request, cursor=first.next), Descending())

    assert [np.isin(page.results.ids, reserved.ids).sum() for page in (first, second)] == [7, 3]


def test_diversity_mixes_the_categories():
    assert len({k // 10 for k in first_page(diversity=0.7, n=4)}) >= 3


SHELVES = st.fixed_dictionaries(
    {"n": st.integers(7, 50)},
    optional={
        "filter": st.sampled_from(["k > 30", "'a1' in creators"]),
        "boost": st.sampled_from([[{"if": "'a2' in creators", "by": by}] for by in (0.01, 3, 1e6)]),
        "diversity": st.just(0.6),
    },
)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(SHELVES)
def test_a_position_does_not_depend_on_the_size_of_the_pages(shelf):
    assert flat(all_pages(**shelf)) == first_page(**shelf | {"n": 1000})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(SHELVES, st.sampled_from([None, 3, 9]), st.sampled_from([40, 1000]))
def test_everything_together_pages_to_the_end_and_scores_never_rise(shelf, cap, ranked):
    arranged = {"pin": [{"id": "115", "position": 2}], "max_per": cap and {"creators": cap}}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pipeline, "RANKED_RESULTS", ranked)
        pages = all_pages(**shelf, **arranged)

    assert sorted(flat(pages)) == sorted(first_page(filter=shelf.get("filter", ""), n=1000))
    assert pages[0].ids[1] == 115
    assert flat(pages, "scores") == sorted(flat(pages, "scores"), reverse=True)
    assert np.isfinite(flat(pages, "scores")).all()
    assert max(max(Counter(page.ids % 3).values()) for page in pages) <= (cap or SIZE)


def test_caps_read_a_bounded_number_of_candidates(monkeypatch):
    monkeypatch.setattr(arrangement.limits, "CAPPED_CANDIDATES", 25)

    assert first_page(max_per={"categories": 1}) == [0, 10, 20]
