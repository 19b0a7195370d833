from dataclasses import dataclass

import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from app.errors import FitError
from app.generations import codec
from app.models.base import Score, Scored

LEAVES = st.none() | st.booleans() | st.integers() | st.text() | st.floats(allow_nan=False)
ARRAYS = arrays.arrays(st.sampled_from(["i4", "f4", "f8", "?", "u1"]), arrays.array_shapes(min_dims=0, min_side=0))
TREES = st.recursive(
    LEAVES | ARRAYS, lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(), inner)
)


def round_trip(value, path, **options):
    path.unlink(missing_ok=True)
    with path.open("wb") as file:
        digest = codec.dump(value, file, **options)
    assert digest == codec.digest_of(path)
    return codec.load(path)


@given(tree=TREES)
@settings(derandomize=True, deadline=None, max_examples=60)
def test_a_tree_comes_back_as_it_was(tree, tmp_path_factory):
    np.testing.assert_equal(round_trip(tree, tmp_path_factory.getbasetemp() / "tree"), tree)


def test_kiths_own_classes_and_sparse_matrices_come_back(tmp_path):
    score, matrix = Score("items", "auto", "all", 3, {"ndcg": 0.5}), sp.csr_array(np.eye(3))

    loaded = round_trip([score, matrix, Scored(np.arange(2), np.ones(2))], tmp_path / "part")

    assert loaded[0] == score
    assert (loaded[1] != matrix).nnz == 0
    assert loaded[2].ids.tolist() == [0, 1]


def test_nan_is_refused_in_a_model(tmp_path):
    with pytest.raises(FitError, match="NaN"):
        round_trip({"factors": np.array([1, np.nan])}, tmp_path / "part", finite=True)


@dataclass
class Foreign:
    value: int


def test_no_foreign_class_is_constructed(tmp_path):
    with pytest.raises(TypeError, match="not one of Kith's"):
        round_trip(Foreign(1), tmp_path / "part")
