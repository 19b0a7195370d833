import numpy as np
import pytest

from app.models.base import RecQuery, Training
from app.models.items import content
from app.models.items.als import CONFIDENCE, fit_als
from app.models.items.profile import MAX_ITEMS, Profile
from app.models.items.registry import MODELS
from tests.models.scenes import ranked, scene_records, scene_world, share_of
from tests.worlds import NOW, make_world, write

DAY = 86_400


def likes(item, users, **fields):
    return [{"user": str(user), "item": item, "value": 5, **fields} for user in users]


def fit(name, world):
    return MODELS[name].fit(world.for_training(), Training())


def listed(model, world, user="nobody"):
    return ranked(world.items, model.recommend(world, RecQuery(world.users.number(user))))


def test_popular_counts_users_who_like_an_item_not_their_plays():
    plays = [{"user": "a", "item": "looped", "kind": "play", "weight": 1e9, "at": at} for at in range(5)]
    world = make_world(ratings=likes("hit", "ab") + likes("flop", "abc", value=1), events=plays)
    assert listed(fit("popular", world), world) == ["hit", "looped"]


def test_trending_prefers_the_recent_and_is_not_fooled_by_a_future_date():
    ratings = likes("classic", range(50), at=NOW - 365 * DAY) + likes("fresh", range(5), at=NOW - DAY / 2)
    world = make_world(ratings=ratings + likes("future", "a", at=NOW + 9999 * DAY) + likes("undated", "ab"))
    assert listed(fit("trending", world), world) == ["fresh", "future", "classic", "undated"]


def test_als_folds_a_user_in_by_the_normal_equations():
    world = scene_world()
    model, profile = fit_als(world, Training()), Profile.of(world, RecQuery(3), len(world.items))
    confidence, preference = np.ones(len(world.items)), np.zeros(len(world.items))
    confidence[profile.items], preference[profile.items] = 1 + CONFIDENCE * profile.weights, 1
    normal = model.gram + model.items.T * (confidence - 1) @ model.items
    assert normal @ model.fold_in(profile) == pytest.approx(confidence * preference @ model.items, abs=1e-3)


def test_item_cf_keeps_a_shrunk_cosine():
    world = make_world(ratings=likes("x", "ab") + likes("y", "ab"))
    together = 2 / 2**0.5  # two fans, each with two items
    assert fit("item_cf", world).similar(world, 0).scores == pytest.approx([together / (together + 2)])


@pytest.mark.parametrize("name", ["als", "item_cf", "user_cf", "ckatz", "content"])
def test_a_dislike_counts_against_what_is_like_it(name):
    world = scene_world()
    model, punk = fit(name, world), world.items.numbers(f"punk-{k}" for k in range(10, 30))
    write(world, "ratings", *likes("jazz-1", "n"), *likes("punk-1", "n"))
    query = RecQuery(world.users.number("n"))
    before = model.recommend(world, query, punk).scores.sum()
    write(world, "ratings", *(row for k in range(2, 8) for row in likes(f"punk-{k}", "n", value=1)))
    assert model.recommend(world, query, punk).scores.sum() < before


@pytest.mark.parametrize("name", ["user_cf", "ckatz"])
def test_nothing_is_suggested_through_a_user_judged_a_spammer_after_the_fit(name):
    world = make_world(ratings=likes("shared", "as") + likes("wares", "s"))
    model = fit(name, world)
    assert listed(model, world, "a") == ["wares"]
    write(world, "decisions", {"user": "s", "verdict": "spam"})
    assert listed(model, world, "a") == []


def test_ckatz_crosses_from_films_to_books_by_a_tag():
    tags = [{"user": user, "item": item, "tag": "space"} for user, item in (("x", "film"), ("y", "book"))]
    world = make_world(ratings=likes("film", "a") + likes("cookbook", "z"), tags=tags)
    assert listed(fit("ckatz", world), world, "a") == ["book"]


def test_the_worked_example_of_a_content_profile():
    world = make_world(items=[{"id": words, "title": words} for words in ("p q", "q r", "p", "r")])
    model = fit("content", world)
    rated, others = np.arange(4, dtype=np.int32).reshape(2, 2)
    found = model.match(world, Profile(rated, np.array([1.5, -1.5]), rated), others)
    assert found.scores == pytest.approx([0.707107, -0.707107], abs=1e-6)


def test_content_finds_an_item_as_soon_as_it_is_posted_described_or_tagged():
    world = scene_world()
    model = fit("content", world)
    write(world, "items", {"id": "posted", "title": "Jazz record", "categories": ["jazz"]}, {"id": "bare"})
    assert listed(model, world, "jazz-fan-0")[0] == "posted"
    assert "bare" not in listed(model, world, "jazz-fan-0")
    write(world, "tags", {"user": "x", "item": "bare", "tag": "punk"})
    write(world, "items", {"id": "posted", "title": "Nothing known"})
    assert "bare" in listed(model, world, "punk-fan-0")
    assert "posted" not in listed(model, world, "jazz-fan-0")
    write(world, "ratings", *likes("bare", "n"))
    assert share_of("punk", listed(model, world, "n")[:10]) == 1


def test_content_outlives_the_snapshot_that_it_was_fitted_on():
    items = [{"id": "old", "title": "jazz"}, {"id": "new", "title": "jazz"}]
    model = fit("content", make_world(items=items[:1]))
    later = make_world(items=items, ratings=likes("old", "a"))
    assert listed(model, later, "a") == ["new"]


def test_a_hashed_catalogue_gives_the_same_best_items(monkeypatch):
    world = scene_world()
    exact = listed(fit("content", world), world, "punk-fan-0")
    monkeypatch.setattr(content, "MAX_SCANNED_FEATURES", 0)
    monkeypatch.setattr(content, "HASHED_CANDIDATES", 45)
    hashed = listed(fit("content", world), world, "punk-fan-0")
    assert hashed[:20] == exact[:20]
    assert len(hashed) < len(exact)


def test_a_very_long_history_is_read_from_its_end():
    world = make_world(ratings=[row for k in range(MAX_ITEMS + 5) for row in likes(str(k), "a", at=k)])
    profile = Profile.of(world, RecQuery(0), len(world.items))
    assert (profile.items.min(), len(profile.items), len(profile.barred)) == (5, MAX_ITEMS, MAX_ITEMS + 5)


def viewed(user, items):
    return [{"user": user, "item": item, "kind": "view"} for item in items]


@pytest.fixture(scope="module")
def browsed():
    """The scenes, in which `vic` and `nosy` have only viewed, and `follower` follows `vic`."""
    jazz = [f"jazz-{k}" for k in range(10)]
    records = scene_records()
    records["edges"].append({"source": "follower", "target": "vic", "kind": "follow"})
    return make_world(**records, events=viewed("vic", [*jazz, "bait", "clinic"]) + viewed("nosy", [*jazz, "bait"]))


@pytest.mark.parametrize("name", ["als", "item_cf", "user_cf", "ckatz"])
def test_private_acts_shape_the_users_own_list_and_nothing_that_leads_to_them(name, browsed):
    world, model = browsed, fit(name, browsed)
    assert share_of("jazz", listed(model, world, "nosy")[:10]) == 1
    assert "clinic" not in listed(model, world, "nosy")
    assert listed(model, world, "follower") == []
    if hasattr(model, "similar"):
        assert ranked(world.items, model.similar(world, world.items.number("bait"))) == []
    if hasattr(model, "similar_users"):
        assert ranked(world.users, model.similar_users(world, world.users.number("nosy"))) == []
        assert "vic" not in ranked(world.users, model.similar_users(world, world.users.number("jazz-fan-0")))


def test_ckatz_relates_items_by_many_users_private_acts():
    world = make_world(events=[event for user in "abcde" for event in viewed(user, "xy")] + viewed("new", "x"))
    assert listed(fit("ckatz", world), world, "new") == ["y"]


@pytest.mark.parametrize("name", ["als", "item_cf", "user_cf", "ckatz", "content"])
def test_candidates_come_from_the_eligible_and_include_seen_items_on_request(name, browsed):
    world, model = browsed, fit(name, browsed)
    user, eligible = world.users.number("nosy"), np.arange(20) % 2 == 0
    found = {
        seen: set(model.recommend(world, RecQuery(user, seen=seen, eligible=eligible)).ids)
        for seen in ("exclude", "allow")
    }
    assert found == {"exclude": set(range(10, 20, 2)), "allow": set(range(0, 20, 2))}
