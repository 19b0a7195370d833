"""What every rating model promises."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.base import Training
from app.models.ratings import trust
from app.models.ratings.evaluation import evaluate
from app.models.ratings.registry import MODELS
from tests.models.ratings.examples import ask, camps_world, errors, fit, ratings, rmse, ties, two_camps, value
from tests.models.test_contract import reloaded
from tests.worlds import make_world, write

each_model = pytest.mark.parametrize("name", MODELS)
WALKERS = ["katz", "tidaltrust", "moletrust", "appleseed", "trustwalker"]
each_walker = pytest.mark.parametrize("name", WALKERS)


@each_model
def test_without_ratings_there_is_no_prediction(name):
    for world in (make_world(), make_world(edges=ties("ana ben"), items=[{"id": "a"}])):
        made = ask(fit(name, world), world, ("ana", "a"), ("nobody", "nothing"))
        assert np.isnan(made.values).all()
        assert not made.confidence.any()


@each_model
@pytest.mark.parametrize(
    "privacy",
    [
        {"event_kinds": [{"id": "rating", "public": False}]},
        {"items": [{"id": "clinic", "community": "club"}], "communities": [{"id": "club", "hidden": True}]},
    ],
    ids=["private ratings", "hidden community"],
)
def test_following_somebody_tells_nothing_of_their_private_rating(name, privacy):
    records, _ = two_camps(size=30, picks=12)
    twins = ratings({"patient": {"clinic": 5, "i0": 1}, "follower": {"i0": 1, "i1": 5}, "twin": {"i0": 1, "i1": 5}})
    world = make_world(ratings=records["ratings"] + twins, edges=ties("follower patient"), **privacy)
    follower, twin = ask(fit(name, world), world, ("follower", "clinic"), ("twin", "clinic")).values
    assert follower == pytest.approx(twin, nan_ok=True, abs=0.1)


@each_model
def test_only_auto_guesses_without_a_basis(name):
    world = camps_world()
    model = fit(name, world)
    write(world, "users", {"id": "new"})
    write(world, "items", {"id": "new"})
    made = ask(model, world, ("nobody", "i1"), ("u1", "nothing"), ("nobody", "nothing"), ("new", "i1"), ("u1", "new"))
    assert (np.isnan(made.values) == (name != "auto")).all()
    assert len(model.predict(world, np.empty(0, np.int32), np.empty(0, np.int32)).values) == 0


@each_model
def test_it_beats_the_mean_and_its_confidence_tracks_its_error(name):
    records, hidden = two_camps()
    world = make_world(**records)
    misses, confidence = errors(fit(name, world), world, hidden)
    made = ~np.isnan(misses)
    doubted, trusted = np.array_split(misses[made][np.argsort(confidence[made])], 2)
    assert made.mean() > 0.9
    assert rmse(misses) < 0.85 * np.std([row["value"] for row in hidden])
    assert rmse(trusted) < 0.9 * rmse(doubted)
    assert rmse(2 * (1 - confidence[made])) == pytest.approx(rmse(misses), rel=0.5)


@each_model
def test_an_answer_depends_on_neither_the_run_nor_the_rest_of_the_batch(name):
    world, pairs = camps_world(), [("u3", "i1"), ("u1", "i8"), ("nobody", "i1"), ("u3", "i2"), ("u1", "i8")]
    together, again = ask(fit(name, world), world, *pairs), fit(name, world)
    np.testing.assert_allclose(together.values, [value(again, world, *pair) for pair in pairs], rtol=1e-5)


@each_model
def test_an_outlying_rating_counts_as_the_end_of_the_scale(name):
    records, hidden = two_camps()
    found = []
    for outlier in (5, 1e15):
        world = camps_world(ratings=records["ratings"] + ratings({"u1": {"i1": outlier}}))
        found.append(errors(fit(name, world), world, hidden[:30]))
    np.testing.assert_allclose(*found)


@each_model
def test_the_scale_makes_no_difference(name):
    records, hidden = two_camps()
    stars = camps_world()
    points = camps_world(ratings=[row | {"value": 25 * (row["value"] - 1)} for row in records["ratings"]])
    pairs = [(row["user"], row["item"]) for row in hidden[:30]]
    in_stars, in_points = (ask(fit(name, world), world, *pairs) for world in (stars, points))
    np.testing.assert_allclose(in_points.values, 25 * (in_stars.values - 1), atol=0.1)
    np.testing.assert_allclose(in_points.confidence, in_stars.confidence, atol=0.01)


@pytest.mark.parametrize("name", ["auto", "user_cf", "item_cf", "trustwalker", "socialmf"])
def test_a_newcomers_ratings_shape_their_next_prediction(name):
    world = camps_world()
    model = fit(name, world)
    write(world, "ratings", *ratings({"new": {f"i{k}": 2 if k % 2 else 4 for k in range(16)}}))
    assert value(model, world, "new", "i20") > value(model, world, "new", "i21") + 0.7


@pytest.mark.parametrize("name", [*WALKERS, "socialmf"])
def test_a_newcomers_ties_shape_their_next_prediction(name):
    world = camps_world()
    model = fit(name, world)
    write(world, "edges", *ties("new u2, new u4, new u8"))
    liked, disliked = (ask(model, world, *(("new", f"i{k}") for k in range(odd, 20, 2))).values for odd in (0, 1))
    assert np.nanmean(liked) > np.nanmean(disliked) + 0.5


@each_walker
@pytest.mark.parametrize(
    ("kind", "record"),
    [
        ("users", {"id": "ben", "private_ties": True}),
        ("users", {"id": "cat", "present": False}),
        ("decisions", {"user": "ben", "verdict": "spam"}),
        ("edges", {"source": "ben", "target": "ana", "kind": "block"}),
    ],
)
def test_trust_stops_at_once_at_a_user_who_closes(name, kind, record):
    world = make_world(edges=ties("ana ben, ben cat"), ratings=ratings({"cat": {"a": 5}}))
    model = fit(name, world)
    assert value(model, world, "ana", "a") == 5
    write(world, kind, record)
    assert np.isnan(value(model, world, "ana", "a"))


@each_walker
def test_a_private_user_still_has_the_use_of_their_own_ties(name):
    users = [{"id": "ana", "private_ties": True}]
    world = make_world(users=users, edges=ties("ana ben, ben cat"), ratings=ratings({"cat": {"a": 5}}))
    assert value(fit(name, world), world, "ana", "a") == 5


@each_walker
def test_one_huge_weight_counts_as_full_trust(name):
    rated = ratings({"ben": {"a": 5, "b": 1}, "cat": {"a": 1, "b": 5}})
    world = make_world(edges=ties("ana ben 1e15, ana cat, dan cat"), ratings=rated)
    assert value(fit(name, world), world, "ana", "a") == pytest.approx(3, abs=0.01)


@each_model
def test_one_vanishing_weight_counts_as_no_trust(name, tmp_path):
    rated = ratings({"ana": {"b": 2}, "ben": {"a": 5, "b": 1}, "cat": {"a": 1, "b": 5}})
    world = make_world(edges=ties("ana ben 1e15, ana cat 1e15, cat ben 1e-36"), ratings=rated)
    assert np.isfinite(ask(reloaded(fit(name, world), tmp_path), world, ("ana", "a")).confidence).all()
    assert trust.TrustGraph.build(world).ties.nnz == 2


def test_a_full_neighbourhood_keeps_the_nearest_users(monkeypatch):
    monkeypatch.setattr(trust, "MAX_REACHED_USERS", 4)
    world = make_world(edges=ties("s a, s b .5, a c, a d, b e, c f"))
    neighbourhood = trust.TrustGraph.build(world).neighbourhood(world, world.users.number("s"), 6)
    assert world.users.names(neighbourhood.users) == ["s", "a", "b", "c", "d"]
    assert neighbourhood.levels.tolist() == [0, 1, 1, 2, 2]


ids = st.sampled_from("abcdef")
numbers = st.sampled_from([-1e15, -3, 0, 0.5, 1, 4, 5, 77, 1e15])
some_ratings = st.lists(st.fixed_dictionaries({"user": ids, "item": ids, "value": numbers}), max_size=36)
kinds = st.sampled_from(["friend", "trust", "block"])
some_ties = st.lists(st.fixed_dictionaries({"source": ids, "target": ids, "kind": kinds, "weight": numbers.map(abs)}))


@settings(derandomize=True, deadline=None, max_examples=25)
@given(some_ratings, some_ties, some_ratings, some_ties)
@pytest.mark.filterwarnings("error")
def test_any_records_give_values_and_confidences_in_range(rated, tied, rated_later, tied_later):
    world = make_world(ratings=rated, edges=tied)
    models = {name: fit(name, world) for name in MODELS}
    for kind, records in (("ratings", rated_later), ("edges", tied_later)):
        write(world, kind, *records)
    for name, model in models.items():
        made = ask(model, world, *((user, item) for user in "abz" for item in "acz"))
        assert ((made.confidence >= 0) & (made.confidence <= 1)).all()
        if name == "auto":
            assert np.isfinite(made.values).all() == bool(rated or rated_later)
        else:
            assert not ((made.values < world.scale.low) | (made.values > world.scale.high)).any()


def test_evaluation_scores_every_model_for_all_and_for_cold_users():
    records, _ = two_camps(size=30, picks=12)
    visitors = ratings({f"visitor{k}": {"i1": 4, "i2": 2} for k in range(20)})
    world = make_world(**records | {"ratings": records["ratings"] + visitors})
    scores = {(score.model, score.group): score for score in evaluate(world, Training())}
    assert set(scores) == {(name, group) for name in MODELS for group in ("all", "cold")}
    assert scores["auto", "all"].cases == 68 > scores["auto", "cold"].cases
    assert scores["auto", "cold"].metrics["coverage"] == 1 > scores["katz", "cold"].metrics["coverage"]
    assert scores["trustwalker", "all"].metrics["rmse"] > 0.5  # It would be 0 if it could see the hidden ratings.
    assert evaluate(make_world(), Training()) == []


@each_model
def test_a_saved_model_gives_the_same_answers(name, tmp_path):
    world, hidden = camps_world(), two_camps()[1][:20]
    model = fit(name, world)
    np.testing.assert_array_equal(errors(reloaded(model, tmp_path), world, hidden), errors(model, world, hidden))
