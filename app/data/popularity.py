"""Popularity: how many distinct users are in favour of each item, person or community, of all time and lately.

The counts are made once from the snapshot. A reader then brings them up to date from the tables' change logs, so
writes cost nothing here. Spammers and erased users are left out. Ask for the counts again in each request.
"""

import time
from collections.abc import Hashable
from operator import attrgetter
from weakref import WeakKeyDictionary

import numpy as np

from app.data import positives
from app.data.live_counts import HALF_LIVES_HOURS, MAX_WINDOW_HOURS, LiveCounts
from app.data.pacing import Paced
from app.data.positives import COMMUNITY_SOURCES, ITEM_SOURCES, PEOPLE_SOURCES, Source, find_sorted, split_keys
from app.data.rows import Array, Rows, concatenate, grown
from app.data.sets import distinct
from app.data.world import CLOSED, UNCOUNTED, World

__all__ = ["HALF_LIVES_HOURS", "MAX_WINDOW_HOURS", "community_popularity", "item_popularity", "people_popularity"]

QUICK_CHANGES = 5000
"""So many take about ten milliseconds to count."""
_version = attrgetter("version")


def item_popularity(world: World) -> LiveCounts:
    """Users who showed interest in each item: by an event, a tag, a comment or a rating that is not a dislike."""
    return _current(world, ITEM_SOURCES, UNCOUNTED)


def people_popularity(world: World) -> LiveCounts:
    """Users who follow, trust or are friends with each person. No tie with a CLOSED user at either end counts."""
    return _current(world, PEOPLE_SOURCES, CLOSED)


def community_popularity(world: World) -> LiveCounts:
    """The members of each community."""
    return _current(world, COMMUNITY_SOURCES, UNCOUNTED)


class _Counter:
    """Keeps counts level with a world. It holds no reference to the world, and so is freed with it."""

    def __init__(self, world: World, sources: tuple[Source, ...], excluding: int) -> None:
        """Users with any of the flags `excluding` do not count."""
        self._sources, self._excluding = sources, excluding
        self._tables = (world.users, world.decisions, world.post_decisions, *(source.of(world) for source in sources))
        self._paced: Paced[LiveCounts] = Paced()
        self._semantics: Hashable = None
        self._excluded: Array = np.empty(0, bool)

    def current(self, world: World) -> LiveCounts:
        version = (world.semantics.version, world.next_expiry, *map(_version, self._tables))
        return self._paced.get(version, lambda: self._catch_up(world), lambda: self._is_far_behind(world))

    def _is_far_behind(self, world: World) -> bool:
        unread = sum(source.of(world).changes - logged for source, logged in self._logged.items())
        return unread > QUICK_CHANGES or world.semantics.version != self._semantics

    def _catch_up(self, world: World) -> LiveCounts:
        excluded = world.flags & self._excluding > 0
        if afresh := world.semantics.version != self._semantics:
            self._count_snapshot(world, excluded)
        flipped = np.flatnonzero(excluded != grown(self._excluded, len(excluded))[: len(excluded)])
        self._excluded = excluded
        pairs = distinct(*(self._changed_pairs(world, source, flipped) for source in self._sources))
        if len(pairs := pairs[pairs >= 0]):
            self._recount(world, pairs)
        if self._sources is PEOPLE_SOURCES and (afresh or len(flipped)):
            self._counts.conceal(excluded)
        return self._counts

    def _count_snapshot(self, world: World, excluded: Array) -> None:
        self._semantics = world.semantics.version
        self._counts = LiveCounts(world.now)
        self._excluded = self._excluded_at_first = excluded
        self._logged = dict.fromkeys(self._sources, 0)
        self._removed_comments = np.empty(0, np.int32)
        # How the pairs that were counted again since count now, ascending. `at` is NaN for one that does not.
        self._recounted = Rows(pair=np.empty(0, np.int64), at=np.empty(0), public_at=np.empty(0))
        for block in positives.snapshot_positives(world, self._sources):
            counted = _countable(block, excluded, world.now)
            self._counts.add(counted, np.ones(len(counted), np.int8), live=False)

    def _changed_pairs(self, world: World, source: Source, flipped_users: Array) -> Array:
        start, end = self._logged[source], source.of(world).changes
        self._logged[source] = end
        parts = [positives.changed_pairs(world, source, start, end) if end > start else np.empty(0, np.int64)]
        if len(flipped_users):
            parts.append(positives.pairs_of_users(world, source, flipped_users))
        if source.table == "comments" and (removed := world.removed_posts["comment"]) is not self._removed_comments:
            parts.append(positives.pairs_of_records(world, source, np.setxor1d(removed, self._removed_comments)))
            self._removed_comments = removed
        return np.concatenate(parts)

    def _recount(self, world: World, pairs: Array) -> None:
        """Replace what these pairs (ascending) counted for by what they count for now."""
        again, positions = find_sorted(pairs, self._recounted.pair)
        earlier = self._recounted[positions[again]]
        stored = positives.stored_positives(world, self._sources, pairs[~again])
        old = concatenate([earlier[~np.isnan(earlier.at)], _countable(stored, self._excluded_at_first, world.now)])
        current = positives.current_positives(world, self._sources, pairs)
        new = _countable(current, self._excluded, max(world.now, time.time()))
        self._counts.add(concatenate([old, new]), np.repeat(np.array([-1, 1], np.int8), [len(old), len(new)]))

        columns = {}
        for name, column in vars(self._recounted).items():
            values = pairs.copy() if name == "pair" else np.full(len(pairs), np.nan)
            values[pairs.searchsorted(new.pair)] = vars(new)[name]
            column[positions[again]] = values[again]
            columns[name] = np.insert(column, positions[~again], values[~again])
        self._recounted = Rows(**columns)


_COUNTERS: WeakKeyDictionary[World, dict[str, _Counter]] = WeakKeyDictionary()


def _current(world: World, sources: tuple[Source, ...], excluding: int) -> LiveCounts:
    counters, name = _COUNTERS.get(world) or _COUNTERS.setdefault(world, {}), sources[0].table
    counter = counters.get(name) or counters.setdefault(name, _Counter(world, sources, excluding))
    return counter.current(world)


def _countable(found: Rows, excluded: Array, now: float) -> Rows:
    """Without the excluded users' positives, and with no time in the future. A user newer than the mask counts."""
    if excluded.any():
        users = split_keys(found.pair)[0]
        found = found[~excluded.take(users, mode="clip") | (users >= len(excluded))]
    return found.replace(at=np.minimum(found.at, now), public_at=np.minimum(found.public_at, now))
