import numpy as np
import pytest
from scipy.sparse import csr_array, triu

from app.synthetic.growth import draw_in_groups, grow_network

PEOPLE = 1000


@pytest.fixture(scope="module")
def network():
    return grow_network(np.zeros(PEOPLE, np.int64), np.random.default_rng(1))


def test_people_post_as_often_as_a_random_walk_returns_to_zero(network):
    assert len(network.posts) / PEOPLE == pytest.approx(4.140198, abs=0.4)


def test_people_end_up_with_about_eight_friends(network):
    pairs = {frozenset(pair) for pair in network.friendships[:, :2].tolist()}

    assert len(pairs) == len(network.friendships)
    assert all(len(pair) == 2 for pair in pairs)
    assert 2 * len(pairs) / PEOPLE == pytest.approx(8, abs=0.5)


def test_people_who_comment_together_are_often_friends(network):
    commented = csr_array((np.ones(len(network.comments)), network.comments[:, :2].T))
    together = set(zip(*triu(commented @ commented.T, 1).nonzero(), strict=True))
    friends = set(map(tuple, np.sort(network.friendships[:, :2]).tolist()))

    assert commented.max() == 1
    assert len(together & friends) / len(together) == pytest.approx(0.12, abs=0.025)
    assert len(friends) / (PEOPLE * (PEOPLE - 1) / 2) == pytest.approx(0.008, abs=0.001)


def test_a_comment_is_on_the_post_of_somebody_who_was_a_friend_by_then(network):
    since = {frozenset((one, other)): turn for one, other, turn in network.friendships.tolist()}

    for reader, post, turn in network.comments.tolist():
        author, written = network.posts[post]
        assert max(since[frozenset((reader, author))], written) <= turn


def test_draws_stay_in_their_group_and_follow_the_weights():
    groups, weights = np.array([1, 0, 1, 0]), np.array([3, 5, 1, 0])

    drawn = draw_in_groups(groups, weights, np.tile([0, 1], 4000), np.random.default_rng(0))

    assert np.bincount(drawn, minlength=4) / 4000 == pytest.approx([0.75, 1, 0.25, 0], abs=0.03)
