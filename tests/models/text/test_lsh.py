import numpy as np
import pytest
from scipy.sparse import csr_array

from app.models.text.lsh import Signatures, sides


def test_the_worked_example():
    planes = np.array([(1, -1, 1), (-1, 1, 1), (1, 1, -1), (-1, -1, 1)]).T
    assert sides(np.array([(1, 0, 2), (2, 1, 0)]), planes).tolist() == [[1, 1, 0, 1], [1, 0, 1, 0]]


@pytest.mark.parametrize("degrees", [30, 60, 90])
def test_bits_differ_in_proportion_to_the_angle(degrees):
    angle = np.radians(degrees)
    hashed = Signatures.build(csr_array([[1, 0], [np.cos(angle), np.sin(angle)]]), np.random.default_rng(0))
    differing = np.bitwise_count(hashed.signatures[:, 0] ^ hashed.signatures[:, 1]).mean() / 64
    assert differing == pytest.approx(degrees / 180, abs=0.06)


def test_matches_at_seventy_degrees_are_found_in_a_small_share_of_the_vectors():
    rng = np.random.default_rng(0)
    vectors = (rng.random((3000, 1000)) < 0.012).astype(np.float32)
    vectors[:50, :4] = 1
    query = (np.arange(1000) < 9).astype(np.float32)
    found = Signatures.build(csr_array(vectors), rng).nearest(query, 120, np.arange(3000))
    assert np.isin(np.arange(50), found).mean() >= 0.95
