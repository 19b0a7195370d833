import numpy as np
import pytest
from scipy.sparse import csr_array

from app.models.blend.fold_in import fold_in
from app.models.blend.sparse import Sparse


def test_a_users_factors_solve_the_normal_equations():
    items = np.random.default_rng(0).normal(size=(9, 5)).astype(np.float32)
    weights, gram = np.array([1, 0, 0.5, 0, 0, -1, 0, 0, 0]), items.T @ items + np.eye(5)

    (user,) = fold_in(Sparse.from_scipy(csr_array([[*weights, 1]])), items, gram, 5)

    extra = 5 * np.abs(weights)
    expected = np.linalg.solve(gram + items.T * extra @ items, ((1 + extra) * (weights > 0)) @ items)
    assert user == pytest.approx(expected, abs=1e-4)
