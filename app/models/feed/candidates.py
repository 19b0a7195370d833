"""Candidate posts for a reader: from their network, from what others engaged with, and from what is new or trending."""

from dataclasses import dataclass
from functools import cached_property

import numba
import numpy as np

from app.data.fields import NOBODY
from app.data.index import counting_sort
from app.data.live_counts import HOUR, MAX_WINDOW_HOURS
from app.data.rows import Array
from app.data.sets import absent
from app.data.world import CLOSED, World
from app.models.feed.index import LISTED, FeedIndex
from app.models.feed.reader import Reader
from app.models.feed.sorted_sets import are_in, is_wanted, position_in, tally
from app.models.items.feedback import FEWEST_USERS
from app.models.public import in_hidden_community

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
        hidden = in_hidden_community(world, posts)
        return (users[~hidden], posts[~hidden]) if np.count_nonzero(hidden) else (users, posts)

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
        return _in_network(posts, items.author, items.community, reader.followed, reader.communities)

    def _for_reader(self, posts: Array) -> Array:
        """Less what is no post, what the reader wrote, and strangers' unlisted posts. The rules come later."""
        items = self.world.items.rows
        return _by_others(posts, items.author, items.listed, self.reader.user, self.reader.followed)

    @property
    def _since(self) -> float:
        return self.now - MAX_WINDOW_HOURS * HOUR - self.index.counts.start

    def _usable(self, items: Array, public: Array) -> Array:
        return _public_or_common(items, public, in_hidden_community(self.world, items), self.index.counts.totals)


@numba.njit("b1[::1](i4[::1], b1[::1], b1[::1], f8[:])", cache=True)
def _public_or_common(items: Array, public: Array, hidden: Array, totals: Array) -> Array:
    usable = public & ~hidden
    for k in np.flatnonzero(~usable):
        usable[k] = items[k] < len(totals) and totals[items[k]] >= FEWEST_USERS
    return usable


@numba.njit("b1[::1](i4[::1], i4[::1], i4[::1], i4[::1], i4[::1])", cache=True)
def _in_network(posts: Array, authors: Array, communities: Array, followed: Array, joined: Array) -> Array:
    return are_in(authors[posts], followed) | are_in(communities[posts], joined)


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
    rising = counting_sort(counts, counts.max() + 1 if len(counts) else 0)[1]
    return _first(posts[rising[::-1]], count, wanted, skipped)
