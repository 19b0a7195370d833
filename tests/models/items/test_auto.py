from functools import cache
from unittest import mock

import numpy as np
import pytest
from scipy.sparse import csr_array

from app.data.world import World
from app.lists.evaluation import evaluate_lists
from app.models.base import RecQuery, Training, Workers
from app.models.blend.sparse import Sparse
from app.models.items.auto import folds
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.factors import CONFIDENCE, Factors
from app.models.items.auto.folds import hide_latest
from app.models.items.auto.model import fit_auto
from app.models.items.auto.neighbours import fans_of, fit_sequels, fit_walks
from app.models.items.auto.taste import Taste
from app.models.items.auto.worth import learn_worth
from app.models.items.feedback import all_histories
from app.models.items.registry import MODELS
from tests.models.scenes import SCENES, SIZE, ranked, scene_records, scene_world, share_of
from tests.worlds import NOW, make_world, write

both_ways = pytest.mark.parametrize(("scene", "other"), [SCENES, SCENES[::-1]])


def fit(world):
    return fit_auto(world.for_training(), Training())


@cache
def fitted():
    world = scene_world()
    return world.snapshot, fit(world)


@pytest.fixture
def world():
    return World(fitted()[0])


def listed(world, user, count=10, model=None, among=None):
    among = None if among is None else world.items.numbers(among)
    return ranked(
        world.items, (model or fitted()[1]).recommend(world, RecQuery(world.users.number(user)), among), count
    )


def rate(world, user, scene, value, picks=(0, 7, 14)):
    write(world, "ratings", *({"user": user, "item": f"{scene}-{k}", "value": value, "at": NOW} for k in picks))


def befriend(world, user, *others):
    write(world, "edges", *({"source": user, "target": other, "kind": "friend"} for other in others))


def paths(**users):
    """A world in which each user rated these items, in this order."""
    rows = [(user, item, at) for user, items in users.items() for at, item in enumerate(items)]
    return make_world(ratings=[{"user": user, "item": item, "value": 5, "at": at} for user, item, at in rows])


@cache
def shop():
    """Everybody views anything, and buys within their scene."""
    rng, records = np.random.default_rng(0), scene_records()
    events = [{"user": row["user"], "item": row["item"], "kind": "buy"} for row in records["ratings"]]
    for user in sorted({row["user"] for row in events}):
        events += [{"user": user, "item": item["id"], "kind": "view"} for item in rng.choice(records["items"], 16)]
    return make_world(events=events).snapshot


@both_ways
def test_friends_alone_are_enough(world, scene, other):
    befriend(world, "new", f"{scene}-fan-1", f"{scene}-fan-2")

    assert share_of(scene, listed(world, "new")) >= 0.8


@both_ways
def test_friends_count_even_if_nobody_had_any_at_the_fit(scene, other):
    world = make_world(ratings=scene_records()["ratings"])
    model = fit(world)
    befriend(world, "new", f"{scene}-fan-1", f"{scene}-fan-2")

    assert share_of(scene, listed(world, "new", model=model)) >= 0.8


def test_where_the_folds_hide_little_one_fit_serves_and_no_user_is_left_out(world, monkeypatch):
    monkeypatch.setattr(folds, "LARGE", 0)
    monkeypatch.setattr(folds, "SLIGHT_SHARE", 1)
    with mock.patch.object(Factors, "fit", wraps=Factors.fit) as factorising:
        model = fit(world)

    assert factorising.call_count == 1
    assert {score.group for score in model.scores} >= {"all", "newcomers"}
    assert np.mean([share_of("jazz", listed(world, f"jazz-fan-{k}", model=model)) for k in range(SIZE)]) >= 0.9
    whole = fitted()[1].signals
    assert np.array_equal(model.signals.crowd.facts.table, whole.crowd.facts.table)
    assert np.array_equal(model.signals.crowd.circle.likes.ids, whole.crowd.circle.likes.ids)
    assert np.array_equal(model.signals.fans.ids, whole.fans.ids)


def test_followers_alone_are_a_hint(world):
    write(world, "edges", *({"source": f"punk-fan-{k}", "target": "new", "kind": "follow"} for k in range(3)))

    assert share_of("punk", listed(world, "new")) >= 0.8


def test_a_tie_that_turns_private_stops_counting_at_once(world):
    befriend(world, "new", "punk-fan-1")
    write(world, "users", {"id": "punk-fan-1", "private_ties": True})

    assert listed(world, "new") == listed(world, "nobody")


@both_ways
def test_many_poor_ratings_do_not_outweigh_a_few_good_ones(world, scene, other):
    rate(world, "new", scene, 5)
    rate(world, "new", other, 1, range(10))

    assert share_of(scene, listed(world, "new")) >= 0.8


@both_ways
def test_dislikes_push_what_resembles_them_down(world, scene, other):
    rate(world, "torn", scene, 5)
    rate(world, "torn", other, 5)
    for user in ("torn", "grumpy"):
        write(world, "events", *({"user": user, "item": f"{other}-{k}", "kind": "dislike"} for k in range(20, 25)))

        assert share_of(scene, listed(world, user)) >= 0.8


def test_a_purchase_outweighs_several_views_with_nothing_configured():
    world = World(shop())
    model = fit(world)
    for scene, other in (SCENES, SCENES[::-1]):
        write(world, "events", *({"user": scene, "item": f"{scene}-{k}", "kind": "buy"} for k in range(2)))
        write(world, "events", *({"user": scene, "item": f"{other}-{k}", "kind": "view"} for k in range(4)))

        assert share_of(scene, listed(world, scene, model=model)) >= 0.8


def test_the_kind_that_fits_a_taste_is_worth_most():
    world = World(shop())

    buy, view = learn_worth(world, 0).weights[world.terms.numbers(["buy", "view"])]

    assert buy == 1
    assert view < 0.4


def test_a_stranger_gets_what_is_liked_lately():
    old = [{"user": f"u{k}", "item": item, "value": 5, "at": k} for k in range(20) for item in ("classic", "dated")]
    new = [{"user": f"v{k}", "item": "hit", "value": 5, "at": 100 + k} for k in range(15)]
    flop = [{"user": f"u{k}", "item": "flop", "value": 1 + 4 * (k == 0), "at": 200} for k in range(40)]
    world = make_world(ratings=old + new + flop)

    found = listed(world, "nobody", model=fit(world))

    assert (found[0], found[-1]) == ("hit", "flop")


@both_ways
def test_an_item_newer_than_the_fit_is_placed_by_its_words(world, scene, other):
    write(world, "items", *({"id": f"new-{name}", "title": f"{name} record", "categories": [name]} for name in SCENES))
    found = listed(world, f"{scene}-fan-0")

    assert f"new-{scene}" in found
    assert f"new-{other}" not in found
    offered = [f"new-{other}", f"{other}-1", f"new-{scene}"]
    assert listed(world, f"{scene}-fan-0", 1, among=offered) == [f"new-{scene}"]
    assert share_of(scene, ranked(world.items, fitted()[1].similar(world, world.items.number(f"new-{scene}")), 5)) == 1


def test_new_items_do_not_flood_a_list_and_their_edits_count(world):
    write(world, "items", *({"id": f"new-{k}", "title": "jazz record", "categories": ["jazz"]} for k in range(50)))
    assert share_of("new", listed(world, "jazz-fan-0", 9)) == pytest.approx(1 / 3)

    write(world, "items", *({"id": f"new-{k}", "title": "punk"} for k in range(50)))
    assert share_of("new", listed(world, "jazz-fan-0", 9)) == 0


@both_ways
def test_liking_only_a_new_item_is_enough(world, scene, other):
    write(world, "items", {"id": "fresh", "title": scene})
    write(world, "ratings", {"user": "new", "item": "fresh", "value": 5})

    assert share_of(scene, listed(world, "new")) >= 0.8


def test_offered_items_are_ranked_by_taste_seen_or_not(world):
    everything = [f"{scene}-{k}" for scene in SCENES for k in range(SIZE)]

    assert share_of("punk", listed(world, "punk-fan-0", SIZE, among=everything)) >= 0.95


def test_candidates_are_not_spent_on_what_has_expired():
    records = scene_records()
    for item in records["items"][::2]:
        item["expires"] = NOW - 1
    world = make_world(**records)
    model = fit(world)
    write(world, "items", {"id": "post", "title": "jazz record", "listed": False})

    for user in ("jazz-fan-0", "nobody"):
        found = listed(world, user, 1000, model)
        assert len(found) > 20
        assert set(found) <= {item["id"] for item in records["items"][1::2]}
    assert listed(world, "jazz-fan-0", model=model, among=["punk-0", "jazz-0"]) == ["jazz-0", "punk-0"]


def test_a_mixed_batch_gives_each_user_their_own_list(world):
    befriend(world, "new", "punk-fan-1")
    users = ["jazz-fan-0", "new", "nobody", "punk-fan-0"]

    ids, _ = fitted()[1].recommend_many(world, world.users.numbers(users), 5)

    assert [world.items.names(row) for row in ids] == [listed(world, user, 5) for user in users]


def test_a_walk_is_rp3beta():
    taste = Taste(all_histories(paths(u="ab", v="abc", w="c")))

    walks = fit_walks(taste, fans_of(taste, 3), 10, Workers())

    expected = np.array([0, 2**-0.8 + 3**-0.8, 3**-0.8]) / (2**0.8 * 2**0.3)
    assert walks.to_scipy(3).toarray()[0] == pytest.approx(expected)


def test_what_came_next_counts_twice_what_came_before():
    sequels = fit_sequels(Taste(all_histories(paths(u="abc", v="d"))), 4, 10, Workers())

    assert sequels.to_scipy(4).toarray()[1] == pytest.approx([0.44 / 4, 0, 0.88 / 4, 0])


def test_a_users_factors_solve_the_normal_equations():
    rng = np.random.default_rng(0)
    items, weights = rng.normal(size=(9, 32)).astype(np.float32), np.array([1, 0, 0.5, 0, 0, 1, 0, 0, 0])
    gram = items.T @ items + np.eye(32, dtype=np.float32)

    scores = Factors(items, gram).score(Sparse.from_scipy(csr_array([weights])), np.arange(9)[None])

    normal = gram + items.T * (CONFIDENCE * weights) @ items
    user = np.linalg.solve(normal, ((weights > 0) + CONFIDENCE * weights) @ items)
    assert scores[0] == pytest.approx(items @ user, abs=1e-4)


def test_a_fold_hides_the_latest_fifth_with_its_tags():
    tags = [{"user": "u", "item": item, "tag": "t", "at": 0} for item in "aj"]
    ratings = [{"user": "u", "item": item, "value": 5, "at": at} for at, item in enumerate("abcdefghij")]
    world = make_world(ratings=[*ratings, {"user": "v", "item": "a", "value": 5}], tags=tags)

    fold = hide_latest(all_histories(world), np.arange(2), np.random.default_rng(0))
    known = Catalogue().without(world, fold)

    assert world.users.names(fold.users) == ["u"]
    assert world.items.names(fold.answers(fold.users).ids) == ["i", "j"]
    assert (len(known.ratings), world.items.names(known.tags.rows.item)) == (9, ["a"])


def test_every_model_is_evaluated_and_auto_beats_popularity(world):
    figures = {
        score.model: score.metrics for score in evaluate_lists("items", world, Training()) if score.group == "all"
    }

    assert list(figures) == list(MODELS)
    assert figures["auto"]["ndcg"] > 1.5 * figures["popular"]["ndcg"]
    assert figures["auto"]["coverage"] > figures["popular"]["coverage"]
    assert evaluate_lists("items", make_world(), Training()) == []
