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
OWN_CLUSTER = 0.85


@dataclass(frozen=True, eq=False)
class Network:
    friendships: Numbers  # (n, 3): initiator, friend, round
    posts: Numbers  # (n, 2): author, round
    comments: Numbers  # (n, 3): author, post, round


def grow_network(clusters: Numbers, rng: np.random.Generator) -> Network:
    """Grow a network among people in the given clusters. Those who go by popularity mostly look in their own."""
    growth = _Growth(clusters, rng)
    for step in range(ROUNDS):
        growth.write_posts(step)
        growth.seek_friends(step)
        growth.comment(step)
    return Network(growth.friendships, growth.posts, growth.comments)


def draw_in_groups(groups: Numbers, weights: NDArray, wanted: Numbers, rng: np.random.Generator) -> Numbers:
    """For each wanted group, one of its members, in proportion to `weights`."""
    order = np.argsort(groups, kind="stable")
    total = np.concatenate([[0], np.cumsum(weights[order])])
    first, end = np.searchsorted(groups[order], wanted), np.searchsorted(groups[order], wanted, "right")
    positions = np.searchsorted(total, rng.uniform(total[first], total[end]), "right") - 1
    return order[np.clip(positions, first, end - 1)]


class _Growth:
    def __init__(self, clusters: Numbers, rng: np.random.Generator) -> None:
        self.clusters, self.rng, self.people = clusters, rng, len(clusters)
        self.preference = rng.random(self.people)
        self.counter = np.zeros(self.people, np.int64)
        self.latest = np.full(self.people, -1)
        self.friendships = np.empty((0, 3), np.int64)
        self.posts = np.empty((0, 2), np.int64)
        self.comments = np.empty((0, 3), np.int64)
        self.answered = np.empty(0, np.int64)  # for each side of each friendship, the last post that it commented on

    def write_posts(self, step: int) -> None:
        """Whoever's random walk returns to zero writes, which makes posting bursty."""
        self.counter += self.rng.choice([-1, 1], self.people)
        authors = np.flatnonzero(self.counter == 0)
        self.latest[authors] = len(self.posts) + np.arange(len(authors))
        self.posts = _append(self.posts, step, authors)

    def seek_friends(self, step: int) -> None:
        initiators = np.flatnonzero(self.rng.random(self.people) < SEEKING)
        known = np.sort(self._pair(self.friendships[:, 0], self.friendships[:, 1]))
        found = self._popular_people(initiators)
        by_comments = np.flatnonzero(self.rng.random(len(initiators)) < self.preference[initiators])
        positions, fellows = self._fellow_commenters(initiators[by_comments], known)
        found[by_comments[positions]] = fellows
        new = np.flatnonzero(self._strangers(initiators, found, known))
        new = new[np.unique(self._pair(initiators[new], found[new]), return_index=True)[1]]
        self.friendships = _append(self.friendships, step, initiators[new], found[new])
        self.answered = np.concatenate([self.answered, np.full(2 * len(new), -1)])

    def comment(self, step: int) -> None:
        readers, posts = self.friendships[:, :2].ravel(), self.latest[self.friendships[:, 1::-1].ravel()]
        willing = self.rng.random(self.people) < COMMENTING
        sides = np.flatnonzero(willing[readers] & (posts != self.answered))
        weights = 1 + np.bincount(self.comments[:, 1], minlength=len(self.posts))[posts[sides]]
        chosen = sides[draw_in_groups(readers[sides], weights, np.unique(readers[sides]), self.rng)]
        self.answered[chosen] = posts[chosen]
        self.comments = _append(self.comments, step, readers[chosen], posts[chosen])

    def _popular_people(self, initiators: Numbers) -> Numbers:
        weights = 1 + np.bincount(self.friendships[:, :2].ravel(), minlength=self.people)
        near = draw_in_groups(self.clusters, weights, self.clusters[initiators], self.rng)
        anyone = self.rng.choice(self.people, len(initiators), p=weights / weights.sum())
        return np.where(self.rng.random(len(initiators)) < OWN_CLUSTER, near, anyone)

    def _fellow_commenters(self, initiators: Numbers, known: Numbers) -> tuple[Numbers, Numbers]:
        """The positions of the initiators who share a post with a stranger, and one such stranger for each."""
        marks = np.ones(len(self.comments), np.int32), (self.comments[:, 0], self.comments[:, 1])
        commented = csr_array(marks, shape=(self.people, len(self.posts) + 1))
        shared = (commented[initiators] @ commented.T).sorted_indices().tocoo()
        eligible = self._strangers(initiators[shared.row], shared.col, known)
        positions = np.unique(shared.row[eligible])
        drawn = draw_in_groups(shared.row[eligible], shared.data[eligible], positions, self.rng)
        return positions, shared.col[eligible][drawn]

    def _strangers(self, ones: Numbers, others: Numbers, known: Numbers) -> NDArray[np.bool_]:
        pairs = self._pair(ones, others)
        return (ones != others) & (np.searchsorted(known, pairs) == np.searchsorted(known, pairs, "right"))

    def _pair(self, ones: Numbers, others: Numbers) -> Numbers:
        return np.minimum(ones, others) * self.people + np.maximum(ones, others)


def _append(table: Numbers, step: int, *columns: Numbers) -> Numbers:
    return np.concatenate([table, np.column_stack([*columns, np.full(len(columns[0]), step)])])
