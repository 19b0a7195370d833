"""The feed's index: recent posts by author and by community, and who engaged with what. A post is an authored item.

Feeds are gathered on reading (fan-out on read), so a post or a like costs the same whatever its user's followers.
"""

import math
import threading
from weakref import WeakKeyDictionary

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import ITEMS
from app.data.live_counts import LiveCounts
from app.data.popularity import item_popularity
from app.data.rows import Array, Rows, concatenate, grown, last_of_each
from app.data.sets import distinct
from app.data.world import World
from app.models.feed.timelines import Timelines

LISTED = np.ones(1, np.int32)
"""The one key of `FeedIndex.listed_posts`."""
INDEXED_FIELDS = ("author", "community", "listed", "at")
TRENDING_POSTS = 1000
INDEXED_ENGAGEMENTS = 2_000_000
"""Of the snapshot's, the latest. It bounds the index's memory to about 150 MB."""


class FeedIndex:
    """Times in the timelines are seconds since `counts.start`."""

    def __init__(self, counts: LiveCounts) -> None:
        self.counts = counts
        self.listed_posts, self.posts_by_author, self.posts_by_community = Timelines(), Timelines(), Timelines()
        self.posts_by_engager, self.engagers_by_item = Timelines(), Timelines()
        self.trending = np.empty(0, np.int32)
        """The listed posts with the most recent engagement, best first."""
        self._journal_read = 0

    def update_posts(self, posts: Rows, *, removed: bool = False) -> None:
        """`posts` have their numbers `n` and the INDEXED_FIELDS."""
        posts = posts[np.argsort(posts.at, kind="stable")]
        flags = {"public": np.ones(len(posts), bool), "removed": np.full(len(posts), removed)}
        for timelines, keys in (
            (self.listed_posts, np.where(posts.listed, LISTED, NOBODY)),
            (self.posts_by_author, posts.author),
            (self.posts_by_community, posts.community),
        ):
            timelines.update(keys, posts.n, posts.at - self.counts.start, **flags)

    @property
    def unread(self) -> int:
        return len(self.counts.journal) - self._journal_read

    def read_journal(self, world: World, now: float) -> None:
        """Take in the engagement that the counts have gained or lost."""
        journal, items = self.counts.journal, world.items.rows  # In this order, `items` covers the journal.
        unread, self._journal_read = journal[self._journal_read :], len(journal)
        entries = _timeline_entries(_net_changes(unread))
        is_post = items.author[entries.target] != NOBODY
        flags = {"public": entries.public, "removed": entries.removed}
        self.engagers_by_item.update(entries.target, entries.user, entries.seconds, **flags)
        self.posts_by_engager.update(np.where(is_post, entries.user, NOBODY), entries.target, entries.seconds, **flags)
        contenders = distinct(self.trending, entries.target[is_post & items.listed[entries.target]])
        scores = self.counts.trending(contenders, now)
        self.trending = contenders[np.argsort(-scores)[: min(TRENDING_POSTS, np.count_nonzero(scores))]]


def indexed_fields(items: Rows, numbers: Array) -> Rows:
    return Rows(n=numbers, **{name: vars(items)[name][numbers] for name in INDEXED_FIELDS})


def _net_changes(journal: Rows) -> Rows:
    """All that was taken back, then the positives that still count."""
    taken_back, counted = journal[journal.sign < 0], journal
    if len(taken_back):
        counted = journal[last_of_each(journal.user, journal.target)]
        counted = counted[counted.sign > 0]
    if len(counted) > INDEXED_ENGAGEMENTS:
        counted = counted[np.argpartition(counted.seconds, -INDEXED_ENGAGEMENTS)[-INDEXED_ENGAGEMENTS:]]
    return concatenate([taken_back, counted])


def _timeline_entries(changes: Rows) -> Rows:
    """A positive has an entry for its latest public record, and a private one for a later record, if any."""
    removed = changes.sign < 0
    entries = Rows(user=changes.user, target=changes.target, seconds=changes.seconds, removed=removed)
    private = entries.replace(public=np.zeros(len(entries), bool))[removed | (changes.seconds > changes.public_seconds)]
    public = entries.replace(seconds=changes.public_seconds, public=~removed)
    entries = concatenate([private, public[~removed & np.isfinite(public.seconds)]])
    return entries[np.argsort(np.where(entries.removed, -np.inf, entries.seconds))]


class _Indexer:
    """Keeps an index level with a world: with its posts at once, and with engagement as soon as the counts are."""

    def __init__(self, counts: LiveCounts) -> None:
        self.index = FeedIndex(counts)
        self._lock = threading.Lock()
        self._version, self._logged = -1, 0
        self._indexed = Rows(**{name: np.empty(0, ITEMS.dtypes[name]) for name in INDEXED_FIELDS})  # by item

    def backlog(self, world: World) -> float:
        return math.inf if self._version < 0 else world.items.changes - self._logged + self.index.unread

    def current(self, world: World, now: float) -> FeedIndex:
        if world.items.version != self._version or self.index.unread:
            with self._lock:
                if (version := world.items.version) != self._version:
                    self._index_posts(world)
                    self._version = version
                if self.index.unread:
                    self.index.read_journal(world, now)
        return self.index

    def _index_posts(self, world: World) -> None:
        logged, items = world.items.recent.n, world.items.rows
        numbers = items.n if self._version < 0 else distinct(logged[self._logged :])
        self._logged = len(logged)
        self._indexed = Rows(**{name: grown(old, len(items), NOBODY) for name, old in vars(self._indexed).items()})
        old = self._indexed[numbers].replace(n=numbers)
        new = indexed_fields(items, numbers)
        moved = np.any([vars(old)[name] != vars(new)[name] for name in INDEXED_FIELDS], axis=0)
        self.index.update_posts(old[moved & (old.author != NOBODY)], removed=True)
        self.index.update_posts(new[moved & (new.author != NOBODY)])
        for name, column in vars(self._indexed).items():
            column[numbers] = vars(new)[name]


_INDEXERS: WeakKeyDictionary[World, _Indexer] = WeakKeyDictionary()


def feed_index(world: World, now: float) -> FeedIndex:
    """The world's index, brought up to date."""
    return _indexer(world).current(world, now)


def index_backlog(world: World) -> float:
    """How many changes `feed_index` has to take in; infinite before the index is built."""
    return _indexer(world).backlog(world)


def _indexer(world: World) -> _Indexer:
    counts, indexer = item_popularity(world), _INDEXERS.get(world)
    if indexer is None or indexer.index.counts is not counts:  # They are made anew when event kinds change.
        indexer = _INDEXERS[world] = _Indexer(counts)
    return indexer
