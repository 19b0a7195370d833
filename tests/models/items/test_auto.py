import pickle
from dataclasses import replace
from functools import cache
from unittest import mock

import numpy as np
import pytest

from app.data.world import World
from app.lists.evaluation import evaluate_lists
from app.models.base import RecQuery, Scored, Training
from app.models.blend import selection
from app.models.items.auto import config
from app.models.items.auto.event_weights import learn_event_weights
from app.models.items.auto.fit import fit_auto
from app.models.items.auto.signals import SIGNALS
from app.models.items.auto.signals.content import Content
from app.models.items.auto.signals.walks import Walks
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


def scored(world, user, model=None, among=None, liked=(), **options):
    query = RecQuery(world.users.number(user), world.items.numbers(liked), **options)
    return (model or fitted()[1]).recommend(world, query, None if among is None else world.items.numbers(among))


def listed(world, user, count=10, model=None, **options):
    return ranked(world.items, scored(world, user, model, **options), count)


def acts(user, kind, items, start=0):
    return [{"user": user, "item": item, "kind": kind, "at": start + k} for k, item in enumerate(items)]


def rate(world, user, scene, value, picks=(0, 7, 14)):
    write(world, "ratings", *({"user": user, "item": f"{scene}-{k}", "value": value, "at": NOW} for k in picks))


def befriend(world, user, *others):
    write(world, "edges", *({"source": user, "target": other, "kind": "friend"} for other in others))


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

    buy, view = learn_event_weights(world, 0).weights[world.terms.numbers(["buy", "view"])]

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
    assert share_of("new", listed(world, "jazz-fan-0", 9)) == pytest.approx(1 / 9)

    write(world, "items", *({"id": f"new-{k}", "title": "punk"} for k in range(50)))
    assert share_of("new", listed(world, "jazz-fan-0", 9)) == 0


@both_ways
def test_liking_only_a_new_item_is_enough(world, scene, other):
    write(world, "items", {"id": "fresh", "title": scene})
    write(world, "ratings", {"user": "new", "item": "fresh", "value": 5})

    assert share_of(scene, listed(world, "new")) >= 0.8


def test_an_item_with_old_feedback_is_not_new_however_lately_it_was_written():
    items = [{"id": f"old-{k}", "at": 0} for k in range(30)] + [{"id": name, "at": NOW} for name in ("named", "new")]
    events = acts("u", "like", [item["id"] for item in items[:-1]]) + acts("v", "like", ["new"], NOW)
    world = make_world(items=items, events=events)

    assert world.items.names(np.flatnonzero(fit(world).cold_start.is_new)) == ["new"]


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


def test_where_the_hold_out_is_slight_the_slow_signals_are_fitted_once(world, monkeypatch):
    monkeypatch.setattr(config, "CONFIGS", config.CONFIGS[-1:])
    with mock.patch.object(Walks, "fit", wraps=Walks.fit) as walking:
        model = fit(world)

    assert walking.call_count == 1
    assert {score.group for score in model.scores} >= {"all", "newcomers"}
    assert np.mean([share_of("jazz", listed(world, f"jazz-fan-{k}", model=model)) for k in range(SIZE)]) >= 0.9
    assert np.array_equal(model.people.likes.ids, fitted()[1].people.likes.ids)


def test_large_data_drops_signals_that_add_nothing_except_for_users_whose_items_are_all_new(world, monkeypatch):
    monkeypatch.setattr(config, "CONFIGS", [replace(config.CONFIGS[-1], candidates=SIZE)])
    monkeypatch.setattr(selection, "FEWEST_QUERIES", 30)
    monkeypatch.setattr(selection, "LEAST_GAIN", 10)
    model = fit(world)
    write(world, "items", {"id": "new", "title": "punk record", "categories": ["punk"]})
    write(world, "ratings", {"user": "u", "item": "new", "value": 5})
    names = ["jazz-fan-0", "u", "nobody", "punk-fan-0"]

    ids, _ = model.recommend_many(world, world.users.numbers(names), 10)

    used = {type(signal) for signal in model.retriever.signals}
    assert Content not in used
    assert {kind for kind in SIGNALS if kind.essential} <= used
    assert ids.tolist() == [
        model.recommend_many(world, world.users.numbers([name]), 10)[0][0].tolist() for name in names
    ]
    assert share_of("punk", listed(world, "u", model=model)) == 1


def test_lists_gain_in_one_batch_the_new_items_that_scoring_them_afresh_would_give(world):
    write(world, "users", {"id": "pal"})
    befriend(world, "pal", "punk-fan-1")
    model, names = fitted()[1], ["jazz-fan-0", "pal", "punk-fan-0"]
    ready = model.recommend_many(world, users := world.users.numbers(names), 48)
    write(
        world, "items", *({"id": f"{scene}-new", "title": f"{scene} record", "categories": [scene]} for scene in SCENES)
    )

    ids, _ = model.with_new_items(world, users, *ready)

    lists = [world.items.names(row[:15]) for row in ids]
    assert lists == [listed(world, user, 15) for user in names]
    assert [[name for name in own if "new" in name] for own in lists] == [["jazz-new"], ["punk-new"], ["punk-new"]]


@cache
def with_private_acts():
    records = scene_records()
    events = [
        event for scene in SCENES for event in acts(f"{scene}-reader", "view", [f"{scene}-{k}" for k in range(15)])
    ]
    events += acts("vic", "view", ["bait", "clinic"]) + acts("nosy", "view", ["bait"])
    records["edges"] += [
        {"source": f"after-{scene}", "target": f"{scene}-reader", "kind": "follow"} for scene in SCENES
    ]
    world = make_world(**records, events=events)
    return world, fit(world)


def test_private_acts_shape_only_their_own_users_list():
    world, model = with_private_acts()

    assert share_of("punk", listed(world, "punk-reader", model=model)) >= 0.8
    assert listed(world, "after-jazz", model=model) == listed(world, "after-punk", model=model)


def test_private_acts_shape_no_list_of_people():
    world, model = with_private_acts()

    def similar_users(user):
        return ranked(world.users, model.similar_users(world, world.users.number(user)))

    assert "jazz-reader" not in similar_users("jazz-fan-0")
    assert similar_users("jazz-reader") == similar_users("nosy") == []


def test_a_rare_item_says_nothing_of_what_its_viewers_also_viewed():
    world, model = with_private_acts()
    lists = [scored(world, "nobody", model, liked=[item], among=["clinic", "jazz-1"]) for item in ("bait", "clinic")]
    everything = scored(world, "nosy", model)

    assert "clinic" not in ranked(world.items, everything, 60)
    assert "clinic" not in ranked(world.items, model.similar(world, world.items.number("bait")))
    assert lists[0].scores[0] < lists[0].scores[1]


@cache
def playlists():
    """Listeners go round a cycle of songs, and play the `hook` songs twice."""
    rng, events = np.random.default_rng(0), []
    for user in range(300):
        songs = (rng.integers(30) + np.arange(6)) % 30
        events += acts(f"u{user}", "play", [f"s{song}" for song in songs.repeat(1 + (songs % 3 == 0))], 100 * user)
    world = make_world(events=events)
    return world, fit(world)


def test_the_order_of_a_session_decides_what_comes_next():
    world, model = playlists()

    assert listed(world, "nobody", 1, model, liked=["s19", "s10"]) == ["s11"]
    assert listed(world, "nobody", 1, model, liked=["s10", "s19"]) == ["s20"]


def test_returns_are_learned_for_each_item():
    world, model = playlists()

    def first(*liked):
        return listed(world, "nobody", 1, model, liked=liked, seen="allow")[0]

    assert (first("s10", "s11"), first("s11", "s12"), first("s11", "s12", "s12")) == ("s12", "s12", "s13")
    assert "s12" not in listed(world, "nobody", 100, model, liked=["s11", "s12"])


def test_buy_again_puts_the_frequent_first_and_leaves_out_the_disliked(world):
    write(world, "events", *acts("u", "buy", ["jazz-1", "jazz-1", "jazz-1", "jazz-2", "jazz-3", "new"]))
    write(world, "events", *acts("u", "refund", ["jazz-3"], 10))

    found = listed(world, "u", seen="only")

    assert (found[0], sorted(found)) == ("jazz-1", ["jazz-1", "jazz-2", "new"])


def test_what_a_kind_does_not_consume_stays_a_candidate(world):
    write(world, "event_kinds", {"id": "view", "consumes": False})
    write(world, "events", *acts("u", "view", ["jazz-1"]), *acts("u", "buy", ["jazz-2"]))

    assert {"jazz-1", "jazz-2"} & set(listed(world, "u", 1000)) == {"jazz-1"}


@pytest.mark.parametrize("user", ["jazz-fan-0", "nobody"])
def test_a_filter_changes_which_items_are_scored_and_no_score(world, user):
    model = fitted()[1]
    model = replace(
        model, **{name: replace(vars(model)[name], count=12) for name in ("retriever", "newcomer_retriever")}
    )
    eligible = np.arange(len(world.items)) % 8 == 0
    rated = world.ratings.of("user", world.users.number(user)).item

    found = scored(world, user, model, eligible=eligible)

    assert set(found.ids) == set(np.flatnonzero(eligible)) - set(rated)
    assert found.scores == pytest.approx(scored(world, user, model, world.items.names(found.ids)).scores, abs=1e-4)
    assert np.exp(scored(world, user, model).scores).sum() == pytest.approx(1, abs=1e-3)


def test_a_newcomer_gets_what_users_with_their_attributes_like():
    records = scene_records()
    users = [{"id": f"{s}-fan-{k}", "attributes": {"lang": s, "_ip": s}} for s in SCENES for k in range(SIZE)]
    world = make_world(ratings=records["ratings"], users=users)
    model = fit(world)
    write(
        world,
        "users",
        *({"id": s, "attributes": {"lang": s}} for s in SCENES),
        {"id": "x", "attributes": {"_ip": "punk"}},
    )

    assert [share_of(scene, listed(world, scene, model=model)) for scene in SCENES] == [1, 1]
    assert listed(world, "x", model=model) == listed(world, "nobody", model=model)


def test_an_item_that_takes_off_after_the_fit_reaches_ready_and_fresh_lists(world):
    model, users = fitted()[1], world.users.numbers(["jazz-fan-0"])
    ready = Scored(*(column[0] for column in model.recommend_many(world, users, 20)))
    assert model.with_live_counts(world, [int(users[0])], [ready])[0] is ready

    write(world, "events", *(event for k in range(30) for event in acts(f"u{k}", "like", ["hit"], NOW)))
    write(world, "events", *acts("fan", "play", ["niche"] * 30, NOW))

    moved = world.items.names(model.with_live_counts(world, [int(users[0])], [ready])[0].ids)
    assert moved[:10] == listed(world, "jazz-fan-0")
    assert (moved[0], "niche" in moved) == ("hit", False)
    assert pickle.loads(pickle.dumps(model.momentum)).recall == model.momentum.recall


@both_ways
def test_an_item_that_takes_off_goes_first_to_those_who_choose_its_kind(world, scene, other):
    write(world, "items", {"id": "hit", "categories": [scene]})
    write(world, "events", *(event for k in range(30) for event in acts(f"u{k}", "like", ["hit"], NOW)))

    fan, stranger, outsider = (
        scored(world, user, among=["hit"]).scores[0] for user in (f"{scene}-fan-0", "nobody", f"{other}-fan-0")
    )

    assert fan > outsider + 1
    assert stranger > outsider
    assert "hit" in listed(world, f"{other}-fan-0", 1000)


def test_every_model_is_evaluated_and_auto_beats_popularity(world):
    figures = {
        score.model: score.metrics for score in evaluate_lists("items", world, Training()) if score.group == "all"
    }

    assert list(figures) == list(MODELS)
    assert figures["auto"]["ndcg"] > 1.5 * figures["popular"]["ndcg"]
    assert figures["auto"]["coverage"] > figures["popular"]["coverage"]
    assert evaluate_lists("items", make_world(), Training()) == []
