import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from app.data.fields import NOBODY
from app.models.blend.candidates import best, rank_fusion
from app.models.blend.sparse import Sparse, diagonal

quick = settings(derandomize=True, deadline=None, max_examples=40)


def matrices(*shape):
    return arrays(np.float32, shape, elements=st.sampled_from([0, 0, 0, 1, 2, -1.5, 0.25]))


def sparse(dense):
    return Sparse.from_scipy(csr_array(np.array(dense, np.float32)))


def ranked(*rows):
    return Sparse.from_padded(np.array(rows))


@quick
@given(matrices(3, 5), matrices(5, 7), matrices(3, 7))
def test_products_agree_with_dense_ones(left, right, barred):
    everything = np.tile(np.arange(7, dtype=np.int32), (3, 1))
    product = sparse(left).times(sparse(right), without=sparse(barred))

    assert np.allclose(product.at(everything), left @ right * (barred == 0))
    assert np.allclose(sparse(left).dots(sparse(right.T), everything), left @ right)
    assert np.allclose(sparse(left).embed(right), left @ right)


@quick
@given(matrices(4, 30), st.integers(0, 32))
def test_top_is_best_first_with_ties_to_the_lower_id(dense, count):
    ids, values = sparse(dense).top(count).padded(count)

    for row, found, scores in zip(dense, ids, values, strict=True):
        expected = sorted(np.flatnonzero(row), key=lambda k, row=row: (-row[k], k))[:count]
        assert found[found != NOBODY].tolist() == expected
        assert scores[: len(expected)].tolist() == row[expected].tolist()


def test_numbers_that_a_matrix_does_not_know_are_passed_over():
    matrix, wanted = sparse([[0, 2], [3, 0]]), np.array([[0, NOBODY, 99]] * 3, np.int32)

    picked = diagonal(np.array([1, NOBODY, 50])).times(matrix)

    assert picked.at(wanted).tolist() == [[3, 0, 0], [0, 0, 0], [0, 0, 0]]
    assert picked.dots(matrix, wanted).tolist() == [[0, 0, 0]] * 3


def test_a_product_reads_only_the_start_of_each_row():
    assert sparse([[1]]).times(sparse([[5, 6, 7]]), reading=2).values.tolist() == [5, 6]


def test_a_vote_favours_what_several_ballots_name():
    own, shared = ranked([1, 2, 3], [4, NOBODY, NOBODY]), ranked([5, 3])

    assert rank_fusion([own, shared], 3, without=ranked([1], [3])).tolist() == [[3, 5, 2], [4, 5, NOBODY]]


def test_best_passes_over_padding():
    ids, scores = best(np.array([[7, NOBODY, 2]], np.int32), np.array([[-2.0, 9.0, -1.0]]), 3)

    assert (ids.tolist(), scores.tolist()) == ([[2, 7, NOBODY]], [[-1, -2, 0]])
