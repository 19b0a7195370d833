import numpy as np
import pytest

from app.data.scale import Scale, infer_scale

HONEST = [(user, 4 + user % 2) for user in range(100) for _ in range(15)]


@pytest.mark.parametrize(
    ("ratings", "low", "high"),
    [
        (HONEST + [(user, 10) for user in range(10)], 1, 5),
        (HONEST + [(100, 10)] * 2000, 1, 5),
        ([(0, 4), (0, 5), (1, 3), (1, 45)], 1, 5),
        ([(0, 4), (1, 0.5), (2, 4.5), (3, -99)], 0.5, 5),
        ([(0, 3), (1, 7), (2, 9), (3, 5)], 1, 10),
        ([(0, 1), (1, 1), (2, 5)], 1, 5),
        ([(user, user % 2) for user in range(20)] + [(0, 11)], 0, 1),
        ([(user, 2) for user in range(30)] + [(30, -2), (31, -1)], -10, 10),
        ([(user, 20 + user) for user in range(80)], 0, 100),
        ([(user, 1000 + user) for user in range(11)], 1000, 1010),
    ],
)
def test_outliers_do_not_move_the_scale(ratings, low, high):
    users, values = np.array(ratings).T

    assert infer_scale(values, users.astype(int)) == Scale(low, high)
