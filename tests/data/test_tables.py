import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from app.data.fields import NOBODY
from tests.town import rating
from tests.worlds import make_world, write

SAME_HASH = ["plumless", "buckeroo"]
ids = st.lists(st.sampled_from([*SAME_HASH, *"abcdefgh", "é"]), max_size=12)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(ids, ids, ids)
def test_ids_are_found_in_the_snapshot_and_in_the_changes_since(stored, later, asked):
    world = make_world(users=[{"id": name} for name in stored]) if stored else make_world()
    for name in later:
        write(world, "users", {"id": name})
    numbered = list(dict.fromkeys(stored + later))

    found = world.users.numbers(asked)

    assert found.tolist() == [numbered.index(name) if name in numbered else NOBODY for name in asked]


def test_counts_include_the_changes_and_are_zero_for_unknown_numbers():
    world = make_world(ratings=[rating("ana", "a"), rating("ana", "b"), rating("ben", "a")])
    write(world, "ratings", rating("ana", "c"), rating("cy", "a"))

    assert world.ratings.counts("user", np.array([NOBODY, 0, 1, 2, 3, 99])).tolist() == [0, 3, 1, 1, 0, 0]
