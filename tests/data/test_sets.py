import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.sets import difference, distinct

numbers = st.lists(st.integers(-1, 9) | st.integers(0, 2**62), max_size=20)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(numbers, numbers)
def test_unions_and_differences_are_those_of_sets_and_leave_their_arguments_alone(first, second):
    ones, others = np.array(first, np.int64), np.array(second, np.int64)

    assert distinct(ones).tolist() == sorted(set(first))
    assert distinct(ones, others).tolist() == sorted({*first, *second})
    assert difference(ones, others).tolist() == sorted(set(first) - set(second))
    assert ones.tolist() == first
