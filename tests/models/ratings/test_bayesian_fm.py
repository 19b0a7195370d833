"""The default rating model, and what stands in for it before the first refresh."""

import numpy as np
import pytest
from scipy.stats import truncnorm

from app.data.scale import Scale
from app.models.ratings import bayesian_fm
from app.models.ratings.kalman import forecast, truncate
from app.models.ratings.levels import MAX_LEVELS, Levels
from tests.models.ratings.examples import ask, camps_world, errors, fit, ratings, rmse, two_camps, value
from tests.worlds import make_world, write


@pytest.mark.parametrize("work", [bayesian_fm.WORK, 1], ids=["small", "as if large"])
def test_it_comes_near_the_noise_and_knows_its_own_error(work, monkeypatch):
    monkeypatch.setattr(bayesian_fm, "WORK", work)
    records, hidden = two_camps(size=120, picks=48)
    world = make_world(**records)
    misses, confidence = errors(fit("auto", world), world, hidden)
    assert rmse(misses) < 0.8  # The noise alone gives about 0.75.
    for half in np.array_split(np.argsort(confidence), 2):
        assert rmse(2 * (1 - confidence[half])) == pytest.approx(rmse(misses[half]), abs=0.2)


def test_one_new_rating_moves_the_next_prediction_and_deleting_it_moves_it_back():
    world = camps_world(items=[{"id": "other"}])
    model, (rating,) = fit("auto", world), ratings({"u2": {"other": 1}})
    before = value(model, world, "u2", "i4")
    write(world, "ratings", rating)
    assert value(model, world, "u2", "i4") < before
    write(world, "ratings", rating, removed=True)
    assert value(model, world, "u2", "i4") == before


def test_a_new_items_first_ratings_count_unless_they_are_spammers():
    world = camps_world()
    model, fans = fit("auto", world), [f"u{k}" for k in range(10, 30)]
    before = value(model, world, "u45", "new")
    write(world, "ratings", *ratings({fan: {"new": 5} for fan in fans}))
    assert value(model, world, "u45", "new") > before + 0.25
    write(world, "decisions", *({"user": fan, "verdict": "spam"} for fan in fans))
    assert value(model, world, "u45", "new") == before


def test_an_unrated_item_is_judged_by_its_words():
    items = [{"id": f"i{k}", "categories": ["punk" if k % 2 else "jazz"]} for k in range(62)]
    world = camps_world(items=items)
    jazz, punk = ask(fit("auto", world), world, ("u2", "i60"), ("u2", "i61")).values
    assert jazz > punk + 1


def test_a_long_history_is_cut_to_its_latest_ratings(monkeypatch):
    monkeypatch.setattr(bayesian_fm, "MAX_HISTORY", 10)
    world = camps_world()
    model = fit("auto", world)
    lately = [row | {"at": 2} for row in ratings({user: {f"i{k}": 5 for k in range(10)} for user in ("old", "new")})]
    write(world, "ratings", *lately, *(row | {"at": 1} for row in ratings({"old": {"i20": 1, "i21": 1}})))
    assert value(model, world, "old", "i30") == value(model, world, "new", "i30")


def test_before_any_fit_it_follows_the_ratings_on_their_own_scale():
    world = make_world()
    model = fit("auto", world)
    write(world, "ratings", *ratings({"ana": {"a": 90, "b": 60}, "ben": {"a": 70, "b": 20}}))
    good, bad, unknown = ask(model, world, ("cat", "a"), ("cat", "b"), ("cat", "c")).values
    assert good > unknown == 60 > bad
    assert value(model, world, "ana", "c") > 60 > value(model, world, "ben", "c")


def test_ratings_that_are_all_alike_are_predicted_as_such():
    world = make_world(ratings=ratings({f"u{k}": {f"i{k % 7}": 4, f"i{k % 5 + 7}": 4} for k in range(40)}))
    made = ask(fit("auto", world), world, ("u1", "i3"), ("nobody", "nothing"))
    assert made.values == pytest.approx(4, abs=0.15)


def test_an_answer_compiles_nothing_that_the_warm_up_did_not():
    world = camps_world()
    model = fit("auto", world)
    model.warm_up(world)
    write(world, "ratings", *ratings({"new": {"i1": 5, "new": 2}}))
    ask(model, world, ("new", "new"), ("nobody", "i1"))
    assert len(forecast.signatures) == 1


def test_levels_keep_the_mean_and_spread_of_continuous_ratings():
    values = np.random.default_rng(0).beta(5, 2, 5_000) * 100
    levels = Levels.fit(Scale(0, 100), values)
    mean, variance = levels.expect(np.zeros(1), np.ones(1))
    assert len(levels.values) == MAX_LEVELS + 2
    assert (mean[0], variance[0]) == pytest.approx((values.mean(), values.var()), rel=0.03)


@pytest.mark.parametrize(("low", "high"), [(-1.0, 0.5), (2.0, 50.0), (-50.0, -0.3), (-50.0, 50.0)])
def test_the_filters_moments_are_those_of_a_truncated_normal(low, high):
    assert truncate(low, high) == pytest.approx((truncnorm.mean(low, high), 1 - truncnorm.var(low, high)), abs=1e-9)
