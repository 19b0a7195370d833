"""Friendships, posts and comments that grow together, after xSocial (Du, Wang & Faloutsos, 2010).

In each round a person may write a post, seek a friend, and comment on a friend's latest post. A personal preference
decides whether new friends come from shared comments or from popularity. Everybody takes each step at once, so that a
round is a few array operations.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Numbers = NDArray[np.int64]

ROUNDS = 40
SEEKING = 0.1
COMMENTING = 0.5
OWN_CIRCLE = 0.85


@dataclass(frozen=True, eq=False)
class Network:
    friendships: Numbers  # (n, 3): seeker, friend, round
    posts: Numbers  # (n, 2): author, round
    comments: Numbers  # (n, 3): author, post, round


def grow_network(circles: Numbers, rng: np.random.Generator) -> Network:
    """Grow a network among people in the given circles. Those who go by popularity mostly look in their own."""
    growth = _Growth(circles, rng)
    for turn in range(ROUNDS):
        growth.write_posts(turn)
        growth.seek_friends(turn)
        growth.comment(turn)
    return Network(growth.friendships, growth.posts, growth.comments)


def draw_in_groups(groups: Numbers, weights: NDArray, wanted: Numbers, rng: np.random.Generator) -> Numbers:
    """For each wanted group, one of its members, in proportion to `weights`."""
    order = np.argsort(groups, kind="stable")
    total = np.concatenate([[0], np.cumsum(weights[order])])
    first, end = np.searchsorted(groups[order], wanted), np.searchsorted(groups[order], wanted, "right")
    places = np.searchsorted(total, rng.uniform(total[first], total[end]), "right") - 1
    return order[np.clip(places, first, end - 1)]


class _Growth:
    def __init__(self, circles: Numbers, rng: np.random.Generator) -> None:
        self.circles, self.rng, self.people = circles, rng, len(circles)
        self.preference = rng.random(self.people)
        self.counter = np.zeros(self.people, np.int64)
        self.latest = np.full(self.people, -1)
        self.friendships = np.empty((0, 3), np.int64)
        self.posts = np.empty((0, 2), np.int64)
        self.comments = np.empty((0, 3), np.int64)
        self.answered = np.empty(0, np.int64)  # for each side of each friendship, the last post that it commented on

    def write_posts(self, turn: int) -> None:
        """Whoever's random walk returns to zero writes, which makes posting bursty."""
        self.counter += self.rng.choice([-1, 1], self.people)
        authors = np.flatnonzero(self.counter == 0)
        self.latest[authors] = len(self.posts) + np.arange(len(authors))
        self.posts = _append(self.posts, turn, authors)

    def seek_friends(self, turn: int) -> None:
        seekers = np.flatnonzero(self.rng.random(self.people) < SEEKING)
        known = np.sort(self._pair(self.friendships[:, 0], self.friendships[:, 1]))
        found = self._popular_people(seekers)
        choosy = np.flatnonzero(self.rng.random(len(seekers)) < self.preference[seekers])
        places, fellows = self._fellow_commenters(seekers[choosy], known)
        found[choosy[places]] = fellows
        new = np.flatnonzero(self._strangers(seekers, found, known))
        new = new[np.unique(self._pair(seekers[new], found[new]), return_index=True)[1]]
        self.friendships = _append(self.friendships, turn, seekers[new], found[new])
        self.answered = np.concatenate([self.answered, np.full(2 * len(new), -1)])

    def comment(self, turn: int) -> None:
        readers, posts = self.friendships[:, :2].ravel(), self.latest[self.friendships[:, 1::-1].ravel()]
        willing = self.rng.random(self.people) < COMMENTING
        sides = np.flatnonzero(willing[readers] & (posts != self.answered))
        weights = 1 + np.bincount(self.comments[:, 1], minlength=len(self.posts))[posts[sides]]
        chosen = sides[draw_in_groups(readers[sides], weights, np.unique(readers[sides]), self.rng)]
        self.answered[chosen] = posts[chosen]
        self.comments = _append(self.comments, turn, readers[chosen], posts[chosen])

    def _popular_people(self, seekers: Numbers) -> Numbers:
        weights = 1 + np.bincount(self.friendships[:, :2].ravel(), minlength=self.people)
        near = draw_in_groups(self.circles, weights, self.circles[seekers], self.rng)
        anyone = self.rng.choice(self.people, len(seekers), p=weights / weights.sum())
        return np.where(self.rng.random(len(seekers)) < OWN_CIRCLE, near, anyone)

    def _fellow_commenters(self, seekers: Numbers, known: Numbers) -> tuple[Numbers, Numbers]:
        """The places of the seekers who share a post with a stranger, and one such stranger for each."""
        marks = np.ones(len(self.comments), np.int32), (self.comments[:, 0], self.comments[:, 1])
        commented = csr_array(marks, shape=(self.people, len(self.posts) + 1))
        shared = (commented[seekers] @ commented.T).sorted_indices().tocoo()
        eligible = self._strangers(seekers[shared.row], shared.col, known)
        places = np.unique(shared.row[eligible])
        drawn = draw_in_groups(shared.row[eligible], shared.data[eligible], places, self.rng)
        return places, shared.col[eligible][drawn]

    def _strangers(self, ones: Numbers, others: Numbers, known: Numbers) -> NDArray[np.bool_]:
        pairs = self._pair(ones, others)
        return (ones != others) & (np.searchsorted(known, pairs) == np.searchsorted(known, pairs, "right"))

    def _pair(self, ones: Numbers, others: Numbers) -> Numbers:
        return np.minimum(ones, others) * self.people + np.maximum(ones, others)


def _append(table: Numbers, turn: int, *columns: Numbers) -> Numbers:
    return np.concatenate([table, np.column_stack([*columns, np.full(len(columns[0]), turn)])])
