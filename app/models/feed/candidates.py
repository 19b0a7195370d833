"""Candidate posts for a reader: from their network, from what others engaged with, and from what is new or trending."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from app.data.fields import NOBODY
from app.data.live_counts import HOUR, MAX_WINDOW_HOURS
from app.data.rows import Array
from app.data.sets import absent
from app.data.world import CLOSED, World
from app.models.feed.index import LISTED, FeedIndex
from app.models.feed.reader import Reader
from app.models.feed.sorted_sets import are_in, is_wanted, position_in, tally
from app.models.items.feedback import FEWEST_USERS

# How many candidates each source gives at most. Together they bound the cost of a page.
FROM_FOLLOWED, FROM_COMMUNITIES, FROM_OTHER_SOURCES = 100, 40, 30
PER_AUTHOR = 3
"""One more than the two that a page shows by default."""
ENDORSEMENTS_READ, PER_ENDORSER = 20_000, 20
SEED_ITEMS, NEIGHBOURS_PER_ITEM, PER_NEIGHBOUR = 8, 8, 6
CLOCK_SKEW_SECONDS = HOUR
"""A post that is dated further ahead is not among the newest."""
ANYTHING = np.empty(0, bool)


@dataclass(frozen=True, eq=False)
class Context:
    """A reader at one moment, and what other users' engagement says to them."""

    world: World
    index: FeedIndex
    reader: Reader
    now: float

    @cached_property
    def endorsements(self) -> tuple[Array, Array]:
        """The users whom the reader follows, and the posts that they engaged with in public, as pairs."""
        world, followed = self.world, self.reader.followed
        followed = followed[world.flags[followed] & CLOSED == 0]
        each = min(max(ENDORSEMENTS_READ // max(len(followed), 1), 1), PER_ENDORSER)
        users, posts, _ = self.index.posts_by_engager.recent(followed, each, self._since, public_only=True)
        public = self._outside_hidden_communities(posts)
        return users[public], posts[public]

    @cached_property
    def endorsed(self) -> tuple[Array, Array]:
        """Those posts, ascending, and how many of the followed engaged with each."""
        return tally(self.endorsements[1])

    @cached_property
    def liked_by_neighbours(self) -> tuple[Array, Array]:
        """User-based collaborative filtering: posts, ascending, and how many users of like taste engaged with each.

        Those users engaged with one of the reader's latest items. A private act is followed only on an item that has
        FEWEST_USERS, so that no list gives one person's history away.
        """
        index, seeds = self.index, self.reader.engaged[:SEED_ITEMS]
        items, users, public = index.engagers_by_item.recent(seeds, NEIGHBOURS_PER_ITEM, self._since, public_only=False)
        neighbours = tally(users[self._usable(items, public) & (users != self.reader.user)])[0]
        _, posts, public = index.posts_by_engager.recent(neighbours, PER_NEIGHBOUR, self._since, public_only=False)
        return tally(posts[self._usable(posts, public)])

    def candidates(self, eligible: Array | None, skipped: Array, width: int = 1) -> Array:
        """Posts, ascending, that are in the mask `eligible` and not `skipped`. Each source gives `width` times more."""
        index, reader, count = self.index, self.reader, FROM_OTHER_SOURCES * width
        wanted, skipped = ANYTHING if eligible is None else eligible, np.sort(skipped)
        limits = wanted, skipped, self.now + CLOCK_SKEW_SECONDS - index.counts.start
        sources = (
            index.posts_by_author.newest(reader.followed, PER_AUTHOR * width, FROM_FOLLOWED * width, *limits),
            index.posts_by_author.newest(reader.authors[0], PER_AUTHOR * width, count, *limits),
            index.posts_by_community.newest(reader.communities, count, FROM_COMMUNITIES * width, *limits),
            index.listed_posts.newest(LISTED, count, count, *limits),
            _first(index.trending, count, wanted, skipped),
            _commonest(*self.endorsed, count, wanted, skipped),
            _commonest(*self.liked_by_neighbours, count, wanted, skipped),
        )
        return self._for_reader(tally(np.concatenate(sources))[0])

    def newest_of_all(self, eligible: Array | None, skipped: Array, count: int) -> Array:
        """The same, from a pass over all items, which finds what lies too far down the timelines."""
        items = self.world.items.rows
        posts = items.n if eligible is None else np.flatnonzero(eligible[: len(items)]).astype(np.int32)
        posts = self._for_reader(posts[absent(posts, skipped)])
        return np.sort(posts[np.argpartition(-items.at[posts], count)[:count]]) if len(posts) > count else posts

    def in_network(self, posts: Array) -> Array:
        """Which posts are by people whom the reader follows, or in the reader's communities."""
        items, reader = self.world.items.rows, self.reader
        return are_in(items.author[posts], reader.followed) | are_in(items.community[posts], reader.communities)

    def _for_reader(self, posts: Array) -> Array:
        """Less what is no post, what the reader wrote, and strangers' unlisted posts. The rules come later."""
        items = self.world.items.rows
        return _by_others(posts, items.author, items.listed, self.reader.user, self.reader.followed)

    @property
    def _since(self) -> float:
        return self.now - MAX_WINDOW_HOURS * HOUR - self.index.counts.start

    def _usable(self, items: Array, public: Array) -> Array:
        return (public & self._outside_hidden_communities(items)) | (self.index.counts.total(items) >= FEWEST_USERS)

    def _outside_hidden_communities(self, items: Array) -> Array:
        """An act on an item in a hidden community is private, because it tells of a membership."""
        return _outside(items, self.world.items.rows.community, self.world.communities.rows.hidden)


@numba.njit("b1[::1](i4[::1], i4[::1], b1[::1])", cache=True)
def _outside(items: Array, communities: Array, hidden: Array) -> Array:
    return np.array([not (0 <= communities[item] < len(hidden) and hidden[communities[item]]) for item in items])


@numba.njit("i4[::1](i4[::1], i4[::1], b1[::1], i8, i4[::1])", cache=True)
def _by_others(posts: Array, authors: Array, listed: Array, user: int, followed: Array) -> Array:
    kept = np.empty(len(posts), np.bool_)
    for k, post in enumerate(posts):
        author = authors[post]
        kept[k] = author != NOBODY and author != user and (listed[post] or position_in(author, followed) >= 0)
    return posts[kept]


@numba.njit("i4[::1](i4[::1], i8, b1[::1], i4[::1])", cache=True)
def _first(posts: Array, count: int, wanted: Array, skipped: Array) -> Array:
    found, size = np.empty(count, np.int32), 0
    for post in posts:
        if size == count:
            break
        if is_wanted(post, wanted, skipped):
            found[size] = post
            size += 1
    return found[:size]


@numba.njit("i4[::1](i4[::1], i4[::1], i8, b1[::1], i4[::1])", cache=True)
def _commonest(posts: Array, counts: Array, count: int, wanted: Array, skipped: Array) -> Array:
    """`_first` by falling `counts`. Among equals the higher number, which is the later post, comes first."""
    repeated = np.flatnonzero(counts > 1)  # Most occur once, and need no sort.
    rising = np.append(np.flatnonzero(counts == 1), repeated[np.argsort(counts[repeated], kind="mergesort")])
    return _first(posts[rising[::-1]], count, wanted, skipped)
