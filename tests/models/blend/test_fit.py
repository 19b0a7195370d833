import numpy as np
import pytest

from app.data.fields import NOBODY
from app.models.base import Training
from app.models.blend.candidates import CandidateBatch
from app.models.blend.fit import Examples, fit_blend
from app.models.blend.metrics import measure
from app.models.blend.sparse import Sparse


def examples(queries, truth, places=20, seed=0):
    """Random signals `a`, `b` and `popular` and a statistic `side`; the right answer is the best by `truth`."""
    rng = np.random.default_rng(seed)
    signals = {name: rng.random((queries, places)) for name in ("a", "b", "popular")}
    statistics = {"side": rng.integers(0, 2, (queries, 1))}
    ids = np.tile(np.arange(places, dtype=np.int32), (queries, 1))
    answers = Sparse.from_padded(truth(**signals, **statistics).argmax(axis=1)[:, None])
    return Examples(CandidateBatch(ids, signals, statistics), answers, np.arange(queries), np.arange(queries) < 5)


def fit(part, **prior):
    return fit_blend([part], prior, Training(), task="toys")


def accuracy(blend, part):
    return np.mean(blend.score(part.batch).argmax(axis=1) == part.answers.ids)


def test_too_few_examples_leave_the_prior():
    part = examples(10, lambda a, **_: a)

    for blend in (fit(part, b=1.0), fit_blend([], {"b": 1.0}, Training(), task="toys")):
        assert blend.method == "fixed"
        assert (blend.score(part.batch).argmax(axis=1) == part.batch.signals["b"].argmax(axis=1)).all()


def test_the_network_learns_which_signal_suits_which_query():
    def truth(a, b, side, **_):
        return np.where(side, a, b)

    blend = fit(examples(800, truth), popular=1.0)

    assert blend.method == "network"
    assert accuracy(blend, examples(300, truth, seed=1)) > 0.7
    figures = {score.model: score.metrics["ndcg"] for score in blend.scores if score.group == "all"}
    assert figures["auto"] > 2 * figures["popular"]


def test_a_single_signal_is_followed_where_it_wins():
    assert fit(examples(60, lambda a, **_: a), b=3.0).method == "a"


def test_hold_out_scores_do_not_reward_memorising():
    blend = fit(examples(400, lambda a, **_: np.random.default_rng(5).random(a.shape)))

    assert blend.scores[0].metrics["recall"] == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("truth", [lambda a, b, **_: a + b, lambda a, **_: a], ids=["blended", "followed"])
def test_a_signal_that_no_example_had_keeps_its_prior(truth):
    blend = fit(examples(100, truth), b=3.0, disliked=-3.0)
    batch = CandidateBatch(np.array([[0, 1]], np.int32), {"disliked": np.array([[1.0, 0.0]])})

    assert np.diff(blend.score(batch)[0]) == pytest.approx(3, abs=1e-3)


def test_metrics_match_a_worked_example():
    lists = np.array([[4, 1, *[NOBODY] * 8], [4, 3, *[NOBODY] * 8]], np.int32)
    answers = Sparse.from_padded(np.array([[1, 2], [4, NOBODY]]))

    everyone, cold = measure("toys", "m", lists, answers, np.array([False, True]), 6)

    second = 1 / np.log2(3)
    expected = {"ndcg": (second / (1 + second) + 1) / 2, "recall": 0.75, "coverage": 0.5}
    assert everyone.metrics == pytest.approx(expected)
    assert (cold.group, cold.cases, cold.metrics["ndcg"]) == ("cold", 1, 1)
