import numpy as np
import pytest

from app.lists.experiments import experiment_of
from app.models.experiments import lifts, shares_mismatch, winner
from benchmarks.experiments import simulate

EVEN = np.full((2, 200), 10.0)


def test_equal_arms_seldom_have_a_winner_however_often_one_looks():
    rng = np.random.default_rng(0)

    assert sum(simulate(rng, 0, 3000, 30)[0] is not None for _ in range(200)) <= 10


@pytest.mark.parametrize(("lift", "best"), [(0.6, 1), (-0.5, 0)])
def test_the_better_arm_wins(lift, best):
    assert simulate(np.random.default_rng(0), lift, 10_000, 20)[0] == best


def test_one_busy_user_decides_nothing():
    events = np.ones((2, 200))
    events[1, 0] = 5000

    found = lifts(EVEN, events)

    assert found[1].estimate > 20
    assert winner(found) is None


def test_an_arm_with_no_events_loses_and_a_few_users_give_no_interval():
    events = np.array([[0.0], [8.0]]).repeat(200, axis=1)

    assert (lifts(EVEN, events)[1].estimate, winner(lifts(EVEN, events))) == (None, 1)
    assert lifts(EVEN[:, :5], events[:, :5])[1].interval is lifts(EVEN, 0 * events)[1].interval is None


def test_a_missing_fifth_of_an_arms_lists_is_noticed():
    lists = np.random.default_rng(0).poisson([[30], [10]], (2, 200)).astype(float)

    assert not shares_mismatch(lists, np.array([3, 1]))
    assert shares_mismatch(lists * [[1], [0.8]], np.array([3, 1]))


def test_assignment_keeps_the_shares_and_is_independent_between_scenarios():
    arms = '[{"name": "a", "share": 1}, {"name": "none", "share": 0}, {"name": "b", "share": 3}]'
    first, second = (
        np.array([experiment_of(name, "feed", arms).assign(f"u{k}") for k in range(4000)]) for name in ("one", "two")
    )

    assert np.bincount(first) / 4000 == pytest.approx([0.25, 0, 0.75], abs=0.02)
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.05
    # Another hash would move users between the arms of running experiments.
    assert first[:12].tolist() == [2, 2, 2, 2, 0, 2, 2, 0, 2, 2, 2, 2]
