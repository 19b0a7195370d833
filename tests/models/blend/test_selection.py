import numpy as np
import pytest

from app.models.base import Training
from app.models.blend.candidates import CandidateBatch
from app.models.blend.examples import ExamplePool
from app.models.blend.fit import fit_pool, fixed_blend
from app.models.blend.sparse import Sparse

NAMES = ("good", "copy", "noise", "rare")
PLACES = 20


def batch_and_answers(queries, rare_in, seed):
    """`copy` repeats `good`. The first `rare_in` queries have `rare`, which then names the answer."""
    rng = np.random.default_rng(seed)
    good, noise, rare = rng.random((3, queries, PLACES))
    rare[rare_in:] = 0
    answers = (8 * good + 20 * rare + rng.gumbel(size=good.shape)).argmax(axis=1)
    ids = np.tile(np.arange(PLACES, dtype=np.int32), (queries, 1))
    return CandidateBatch(ids, {"good": good, "copy": good, "noise": noise, "rare": rare}), answers


def fit(queries, optional, rare_in=0):
    batch, answers = batch_and_answers(queries, rare_in, seed=0)
    pool = ExamplePool(fixed_blend({}, NAMES), 0)
    inputs = pool.prior.inputs(batch.ids, batch.table(NAMES), PLACES)
    pool.add(batch.ids, inputs, Sparse.from_padded(answers[:, None]), np.arange(queries), np.zeros(queries, bool))
    return fit_pool(pool, Training(), task="toys", units=4, optional=[[name] for name in optional])


def test_noise_and_one_of_two_copies_are_dropped_and_the_ranking_holds():
    whole, pruned = fit(2000, optional=[]), fit(2000, optional=["noise", "copy", "good"])

    batch, _ = batch_and_answers(500, 0, seed=1)
    assert (whole.features, pruned.features) == (NAMES, ("good", "rare"))
    assert np.mean(pruned.score(batch).argmax(axis=1) == whole.score(batch).argmax(axis=1)) > 0.8
    assert pruned.scores[0].metrics["ndcg"] == pytest.approx(whole.scores[0].metrics["ndcg"], abs=0.01)


@pytest.mark.parametrize("rare_in", [0, 5, 600])
def test_a_feature_stays_if_few_queries_have_it_or_it_helps_those_that_do(rare_in):
    assert "rare" in fit(2000, optional=["rare"], rare_in=rare_in).features


def test_too_few_queries_drop_nothing():
    assert fit(300, optional=["noise"]).features == NAMES
