import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array

from app.models.base import Workers
from app.models.communities import em, gibbs
from app.models.communities.lsa import decompose
from tests.worlds import make_world

MIXTURES = np.array([[0.6, 0.4], [0.4, 0.6]])
MEMBERS = np.array([[0.5, 0.3, 0.2], [0.2, 0.3, 0.5]]).T


def bags(rows):
    return csr_array(np.array(rows, float))


def two_steps(parameters, members, words):
    parts = em.split(members, words)
    stepped, before = em.step(parameters, parts, Workers())
    return stepped, (before, em.step(stepped, parts, Workers())[1])


def test_the_worked_example_of_plsa():
    start = em.Parameters(MIXTURES, MEMBERS, np.empty((0, 2)))
    stepped, likelihoods = two_steps(start, bags([[2, 1, 0], [0, 1, 2]]), bags([[], []]))
    assert likelihoods == pytest.approx((-6.278282, -5.660725), abs=1e-6)
    assert stepped.mixtures[0] == pytest.approx((0.726316, 0.273684), abs=1e-6)
    assert stepped.members[:, 0] == pytest.approx((0.526316, 0.333333, 0.140351), abs=1e-6)


def test_the_worked_example_of_ccf():
    start = em.Parameters(MIXTURES, MEMBERS, np.array([[0.7, 0.3], [0.4, 0.6]]).T)
    stepped, likelihoods = two_steps(start, bags([[1, 1, 0], [0, 1, 1]]), bags([[2, 0], [1, 1]]))
    assert likelihoods == pytest.approx((-13.457783, -10.664371), abs=1e-6)
    assert stepped.mixtures[0] == pytest.approx((0.795953, 0.204047), abs=1e-6)
    assert stepped.members[:, 0] == pytest.approx((0.393715, 0.507415, 0.098870), abs=1e-6)
    assert stepped.words[:, 0] == pytest.approx((0.916597, 0.083403), abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.integers(0, 999), st.integers(1, 30))
def test_a_step_never_lowers_the_likelihood_and_does_not_depend_on_the_parts(seed, triples_per_part):
    rng = np.random.default_rng(seed)
    members, words = bags(rng.random((8, 6)) < 0.3), bags((rng.random((8, 5)) < 0.3) * rng.random((8, 5)))
    start = em.Parameters.from_counts(*(rng.random((size, 3)) for size in (8, 6, 5)))
    whole, (before, after) = two_steps(start, members, words)
    summed, likelihood = em.step(start, em.split(members, words, triples_per_part), Workers())
    assert after >= before == pytest.approx(likelihood)
    for name, expected in vars(whole).items():
        assert getattr(summed, name) == pytest.approx(expected)


@pytest.mark.parametrize(("draw", "topic"), [(0.969681, 0), (0.969683, 1)])
def test_the_worked_example_of_a_gibbs_draw(draw, topic):
    held = np.array([1, 0])  # the token itself, which the sweep takes out first
    counts, totals = np.array([[2.5, 1.5], [3.1, 0.1]]) + held, np.array([[10.5, 6.5]]) + held
    assigned = np.zeros(1, np.int32)
    gibbs.sweep(np.array([[0, 1]], np.int32), assigned, counts, totals, np.array([draw]))
    assert assigned == [topic]
    assert counts.sum(axis=1) == pytest.approx([5, 4.2])


def test_the_worked_example_of_lsa():
    matrix = bags([(1, 1, 0), (1, 0, 0), (0, 1, 0), (0, 0, 2)])
    assert decompose(matrix, 100, seed=0).singular_values == pytest.approx((2, 1.732051, 1))
    model = decompose(matrix, 2, seed=0)
    assert model.users @ model.axes.T == pytest.approx(np.array([(1, 1, 0), (0.5, 0.5, 0), (0.5, 0.5, 0), (0, 0, 2)]))
    assert model.similar(make_world(communities=[{"id": id_} for id_ in "abc"]), 0).best(1) == ([1], pytest.approx([1]))
