import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from app.models.base import Training
from app.models.mixtures import fit_mixture
from app.models.spam.beta import Beta, fit_beta_mixture, split_scores
from app.models.spam.contacts import all_contacts, reply_counts
from app.models.spam.verdict import OK, SPAM, UNKNOWN
from tests.spammers import chat, messages
from tests.worlds import NOW, make_world


def test_reciprocity_is_the_share_of_recipients_who_wrote_too():
    pairs = ["ab", "ba", "bc", "cb", "ac", "sa", "sb", "sc", "sd", "ds", "aa"]
    world = make_world(messages=messages(pairs) + messages(["sa"], at=5))

    counts = reply_counts(all_contacts(world), np.arange(5))

    scores = dict(zip(world.users.names(range(5)), counts.replied / counts.written, strict=True))
    assert scores == {"a": 0.5, "b": 1, "c": 1, "d": 1, "s": 0.25}


@pytest.mark.parametrize(
    ("scores", "shape"), [([0.2, 0.4, 0.6, 0.8], [2.273646, 2.273646]), ([0, 0, 0], [1.460638, 998.539362])]
)
def test_one_beta(scores, shape):
    mixtures, judged = split_scores(np.array(scores, float))

    assert mixtures[0].parameters[0] == pytest.approx(shape, abs=1e-3)
    assert len(judged) == len(scores)


def test_icl_bic_chooses_two_components_and_the_lower_is_spam():
    mixtures, judged = split_scores(np.array([0.02, 0.04, 0.05, 0.06, 0.08, 0.1, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]))

    assert [mixture.icl_bic for mixture in mixtures[:2]] == pytest.approx([0.973679, -10.526829], abs=1e-3)
    assert mixtures[1].parameters.ravel() == pytest.approx([4.126946, 66.682216, 13.803029, 2.910523], abs=1e-3)
    assert mixtures[1].shares == pytest.approx([0.5, 0.5], abs=1e-3)
    assert judged.verdict.tolist() == [SPAM] * 6 + [OK] * 6


def test_nobody_is_accused_when_the_lowest_component_is_answered_often():
    assert (split_scores(np.array([0.4] * 20 + [1.0] * 20))[1].verdict == OK).all()


def test_multiplicities_stand_for_repeated_values():
    values, counts = np.array([0.05, 0.1, 0.2, 0.7, 0.8, 0.9]), np.array([3, 1, 2, 5, 1, 4])

    grouped = fit_mixture(Beta(), values, counts, 2)
    repeated = fit_mixture(Beta(), np.repeat(values, counts), np.ones(16), 2)

    assert grouped.parameters == pytest.approx(repeated.parameters)
    assert grouped.icl_bic == pytest.approx(repeated.icl_bic)
    assert fit_mixture(Beta(), values[:1], counts[:1], 2) is None


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.floats(0.001, 0.999), min_size=1, max_size=12))
def test_no_nearby_beta_is_likelier_than_the_estimate(scores):
    shape = np.array(Beta().estimate(np.array(scores), np.full(len(scores), 1 / len(scores))))

    assert shape.sum() <= 1000 + 1e-6
    for nearby in (shape * [0.98, 1], shape * [1, 0.98], shape * 0.98, shape * 1.02):
        if nearby.sum() <= 1000:
            assert stats.beta.logpdf(scores, *nearby).sum() <= stats.beta.logpdf(scores, *shape).sum() + 1e-6


def test_an_account_that_sent_nothing_is_never_accused():
    world = make_world(messages=chat(20) + messages([(f"bot{k}", "lurker") for k in range(5)]))

    model = fit_beta_mixture(world, Training())

    assert model.judge(world, world.users.numbers(["p0", "bot0", "lurker"]), NOW).verdict.tolist() == [
        OK,
        SPAM,
        UNKNOWN,
    ]
    assert model.histogram.sum() == 25
    assert model.histogram[0] == 5
