import numpy as np
import pytest
from scipy.sparse import csr_array

from app.models.base import RecQuery, Training
from app.models.items import content
from app.models.items.als import fit_als
from app.models.items.profile import MAX_ITEMS, Profile
from app.models.items.registry import MODELS
from tests.models.scenes import ranked, scene_world, share_of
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


def test_als_folds_a_known_user_in_where_the_fit_put_them():
    world = scene_world()
    model = fit_als(world, Training())
    assert model.fold_in(Profile.of(world, RecQuery(3), len(world.items))) == pytest.approx(model.users[3], abs=0.03)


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
    world = make_world(items=[{"id": word, "title": word} for word in "pqrs"])
    vectors = csr_array(np.array([[0.5**0.5, 0.5**0.5, 0, 0], [0, 0.5**0.5, 0.5**0.5, 0], [1, 0, 0, 0], [0, 0, 1, 0]]))
    model = content.Content(fit("content", world).vocabulary, vectors, None)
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
    monkeypatch.setattr(content, "MAX_SCANNED_WORDS", 0)
    monkeypatch.setattr(content, "HASHED_CANDIDATES", 45)
    hashed = listed(fit("content", world), world, "punk-fan-0")
    assert hashed[:20] == exact[:20]
    assert len(hashed) < len(exact)


def test_a_very_long_history_is_read_from_its_end():
    world = make_world(ratings=[row for k in range(MAX_ITEMS + 5) for row in likes(str(k), "a", at=k)])
    profile = Profile.of(world, RecQuery(0), len(world.items))
    assert (profile.items.min(), len(profile.items), len(profile.seen)) == (5, MAX_ITEMS, MAX_ITEMS + 5)
