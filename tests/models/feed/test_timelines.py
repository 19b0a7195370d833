import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.models.feed.timelines import Timelines

KEYS = np.arange(-1, 5, dtype=np.int32)
entries = st.lists(st.tuples(st.integers(-1, 3), st.integers(0, 9), st.booleans(), st.booleans()), max_size=25)


def filled(changes, seed):
    """The timelines, and a plain list of their (seconds, key, value, public), newest first."""
    timelines, plain = Timelines(), []
    times = np.random.default_rng(seed).permutation(len(changes))
    for seconds, (key, value, public, removed) in zip(times, changes, strict=True):
        columns = np.int32([key]), np.int32([value]), np.array([seconds])
        timelines.update(*columns, public=np.array([public]), removed=np.array([removed]))
        if removed:
            plain = [entry for entry in plain if entry[1:3] != (key, value)]
        elif key >= 0:
            plain.append((seconds, key, value, public))
    return timelines, sorted(plain, reverse=True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(entries, st.integers(0, 9))
def test_reads_equal_those_of_a_sorted_list(changes, seed):
    timelines, plain = filled(changes, seed)

    public = [[value for at, key, value, public in plain if key == own and public and at >= 3] for own in KEYS]
    public = [list(dict.fromkeys(values))[:2] for values in public]
    assert timelines.recent(KEYS, 2, 3, public_only=True)[1].tolist() == [value for found in public for value in found]

    passing = [entry for entry in plain if entry[0] <= 20 and entry[2] < 8 and entry[2] != 1]
    capped = [entry[2] for k, entry in enumerate(passing) if sum(other[1] == entry[1] for other in passing[:k]) < 2]
    assert timelines.newest(KEYS, 2, 5, np.ones(8, bool), np.int32([1]), 20).tolist() == capped[:5]
