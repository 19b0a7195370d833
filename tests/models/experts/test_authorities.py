from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.experts.gamma import NO_AUTHORITIES, Gamma, authority_cut
from app.models.experts.tranclus import tranclus
from app.models.mixtures import fit_mixture

COUNTS = np.array([1, 1, 1, 1, 2, 2, 2, 3, 3, 4, 40, 50, 60])


def test_the_worked_example_of_the_gamma_mixture():
    values, users = np.unique(COUNTS / 7750**0.5, return_counts=True)

    one, two = (fit_mixture(Gamma(), values, users, components) for components in (1, 2))

    assert Gamma().estimate(np.arange(1, 5), np.full(4, 0.25)) == pytest.approx((4.265428, 0.586108), abs=1e-3)
    assert two.shares == pytest.approx([10 / 13, 3 / 13], abs=1e-3)
    assert two.parameters[:, 0] == pytest.approx([4.100895, 36.910803], abs=1e-3)
    assert (two.bic, one.bic) == pytest.approx((-42.042742, -23.624726), abs=1e-3)
    assert authority_cut(COUNTS) == 40


@pytest.mark.parametrize("counts", [[], [7], [3, 3, 3], [1] * 50 + [2] * 10 + [3] * 2, [4, 5, 5, 6, 6, 6, 7, 7, 8]])
def test_nobody_is_an_authority_where_nobody_stands_out(counts):
    assert authority_cut(np.array(counts)) == NO_AUTHORITIES


def test_two_best_answers_make_no_authority_where_most_have_one():
    assert authority_cut(np.array([1] * 80 + [2] * 15 + [3] * 5 + [30, 45, 90])) == 30


def criterion(transactions, labels):
    uses, total = Counter(item for items in transactions for item in items), Fraction()
    for cluster, size in Counter(labels).items():
        held = Counter(e for items, label in zip(transactions, labels, strict=True) if label == cluster for e in items)
        total += Fraction(sum(count**3 * (len(labels) - uses[item] + 1) for item, count in held.items()), size)
    return total / len(labels) ** 2


@pytest.mark.parametrize(
    ("transactions", "labels", "value"),
    [
        ([(1, 2), (1, 2), (2, 3), (2, 3), (1, 2, 3), (1, 2, 3)], [0, 0, 1, 1, 0, 0], Fraction(43, 18)),
        ([(1, 2), (1, 2, 3), (1, 2), (3, 4, 5), (4, 5), (4, 5)], [0, 0, 0, 1, 1, 1], Fraction(221, 54)),
    ],
)
def test_the_worked_examples_of_tranclus(transactions, labels, value):
    assert tranclus(transactions) == labels
    assert criterion(transactions, labels) == value


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=3, unique=True), min_size=1, max_size=10))
def test_no_single_move_improves_on_tranclus(transactions):
    labels = tranclus(transactions)

    moves = [[*labels[:k], other, *labels[k + 1 :]] for k in range(len(labels)) for other in {*labels, -1}]

    assert criterion(transactions, labels) == max(criterion(transactions, moved) for moved in moves)
