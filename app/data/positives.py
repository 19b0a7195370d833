"""Positive interactions: the distinct pairs of a user and an item, person or community that the user is in favour of.

However many records a pair has, it is one positive or none. It is none if the user rated the item under the scale's
midpoint, or disliked it and has not rated it since. An undo withdraws the pair's earlier public events.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numba
import numpy as np

from app.data import event_kinds
from app.data.fields import UNKNOWN_TIME
from app.data.kinds import FRIEND, TRUST
from app.data.rows import Array, Rows, concatenate, last_of_each
from app.data.sets import difference, distinct
from app.data.tables import EntityTable, LinkTable, Table
from app.data.world import World

NEUTRAL, PRIVATE, PUBLIC, PUBLIC_EVENT, GOOD_RATING, BAD_RATING, NEGATIVE, UNDO = range(8)
"""What one record says of its pair."""
BLOCK_RECORDS = 500_000
"""The snapshot is read in blocks of about this many records, which bounds the memory needed."""


@dataclass(frozen=True)
class Source:
    """A table that holds interactions, and how to read it."""

    table: str
    user: str
    target: str
    effects: Callable[[World, Rows], Array]
    """For each row, one of the constants above."""

    def of(self, world: World) -> Table:
        return getattr(world, self.table)

    def pairs(self, rows: Rows) -> Array:
        return pair_keys(vars(rows)[self.user], vars(rows)[self.target])


def pair_keys(first: Array, second: Array) -> Array:
    """One number for each pair, which sorts as the pairs do. It is negative if either is NOBODY."""
    return first.astype(np.int64, copy=False) << 32 | second


def split_keys(keys: Array) -> tuple[Array, Array]:
    """The pairs behind `pair_keys`."""
    return (keys >> 32).astype(np.int32), (keys & 0xFFFFFFFF).astype(np.int32)


def _by_meaning(reading: Any, if_public: int = PUBLIC) -> Array:
    """`reading` has `meaning` and `public`, as scalars or as arrays."""
    meaning = reading.meaning
    meanings = [meaning == event_kinds.INTEREST, meaning == event_kinds.DISLIKE, meaning == event_kinds.UNDO]
    return np.select(meanings, [np.where(reading.public, if_public, PRIVATE), NEGATIVE, UNDO], NEUTRAL).astype(np.int8)


def _event_effects(world: World, rows: Rows) -> Array:
    return _by_meaning(world.semantics, PUBLIC_EVENT)[rows.kind]


def _rating_effects(world: World, rows: Rows) -> Array:
    if world.semantics.ratings.meaning != event_kinds.INTEREST:
        return np.full(len(rows), NEUTRAL)
    return np.where(rows.value >= world.scale.midpoint, GOOD_RATING, BAD_RATING)


def _tag_effects(world: World, rows: Rows) -> Array:
    return np.full(len(rows), _by_meaning(world.semantics.tags))


def _comment_effects(world: World, rows: Rows) -> Array:
    return np.full(len(rows), _by_meaning(world.semantics.comments))


ITEM_SOURCES = (
    Source("events", "user", "item", _event_effects),
    Source("ratings", "user", "item", _rating_effects),
    Source("tags", "user", "item", _tag_effects),
    Source("comments", "author", "item", _comment_effects),
)
PEOPLE_SOURCES = (
    Source("edges", "source", "target", lambda _, rows: np.where(rows.kind <= TRUST, PUBLIC, NEUTRAL)),
    Source("edges", "target", "source", lambda _, rows: np.where(rows.kind == FRIEND, PUBLIC, NEUTRAL)),
)
COMMUNITY_SOURCES = (Source("memberships", "user", "community", lambda _, rows: np.full(len(rows), PUBLIC)),)


def snapshot_positives(world: World, sources: tuple[Source, ...]) -> Iterator[Rows]:
    """All the snapshot's positives, in blocks.

    The columns are `pair` (ascending), `at`, the time of its latest positive record, and `public_at`, that of its
    latest public one, or UNKNOWN_TIME.
    """
    users = np.arange(len(world.users), dtype=np.int32)
    records = sum(len(source.of(world).frame.rows) for source in sources)
    for block in np.array_split(users, records // BLOCK_RECORDS + 1):
        yield _positives(world, {source: _stored(source.of(world), source.user, block) for source in sources})


def stored_positives(world: World, sources: tuple[Source, ...], pairs: Array) -> Rows:
    """Those of `pairs` (ascending) that are positives in the snapshot."""
    return _positives(world, {source: _stored_for(world, source, pairs) for source in sources})


def current_positives(world: World, sources: tuple[Source, ...], pairs: Array) -> Rows:
    """Those of `pairs` (ascending) that are positives now."""
    return _positives(world, {source: _current_for(world, source, pairs) for source in sources})


def changed_pairs(world: World, source: Source, start: int, end: int) -> Array:
    """The pairs that this stretch of the table's change log may have affected."""
    table = source.of(world)
    logged = table.recent[start:end]
    if isinstance(table, LinkTable):
        return source.pairs(logged)[source.effects(world, logged) != NEUTRAL]
    return pairs_of_records(world, source, logged.n)


def pairs_of_records(world: World, source: Source, numbers: Array) -> Array:
    """Every pair that these numbered records have named since the snapshot: a rewrite may name another."""
    table = source.of(world)
    stored, logged = table.frame.rows, table.recent
    versions = (stored[numbers[numbers < len(stored)]], logged[np.isin(logged.n, numbers)])
    return np.concatenate([source.pairs(rows) for rows in versions])


def pairs_of_users(world: World, source: Source, users: Array) -> Array:
    return source.pairs(source.of(world).by(source.user, users).rows)


def find_sorted(keys: Array, ascending: Array) -> tuple[Array, Array]:
    """Whether each key is in `ascending`, and its position there or where it would be inserted."""
    positions = ascending.searchsorted(keys)
    if not len(ascending):
        return np.zeros(len(keys), bool), positions
    return ascending.take(positions, mode="clip") == keys, positions


def _stored(table: Table, column: str, users: Array) -> Rows:
    return table.frame.rows[table.index(column).find_all(users)[1]]


def _stored_for(world: World, source: Source, pairs: Array) -> Rows:
    table = source.of(world)
    _, positions = table.index(source.user).find_all(distinct(split_keys(pairs)[0]))
    users, targets = (vars(table.frame.rows)[column][positions] for column in (source.user, source.target))
    return table.frame.rows[positions[find_sorted(pair_keys(users, targets), pairs)[0]]]


def _current_for(world: World, source: Source, pairs: Array) -> Rows:
    table, stored = source.of(world), _stored_for(world, source, pairs)
    logged = table.recent
    logged = logged[np.isin(vars(logged)[source.user], split_keys(pairs)[0], kind="table")]
    logged = logged[find_sorted(source.pairs(logged), pairs)[0]]
    if isinstance(table, EntityTable):
        numbers = difference(np.append(stored.n, logged.n), world.removed_posts["comment"])
        rows = table.rows[numbers]
        return rows[find_sorted(source.pairs(rows), pairs)[0]]
    versions = concatenate([stored.replace(removed=np.zeros(len(stored), bool)), logged])
    latest = last_of_each(*(vars(versions)[name] for name in table.kind.key))
    return versions[latest[~versions.removed[latest]]]


def _positives(world: World, records: dict[Source, Rows]) -> Rows:
    parts = []
    for source, rows in records.items():
        part = Rows(pair=source.pairs(rows), at=rows.at, effect=source.effects(world, rows).astype(np.int8))
        parts.append(part[(part.effect != NEUTRAL) & (part.pair >= 0)])
    rows = concatenate(parts)
    rows = rows[rows.pair.argsort(kind="stable")]
    pair, at, public_at = _merge_pairs(rows.pair, rows.at, rows.effect, world.semantics.ratings.public)
    return Rows(pair=pair, at=at, public_at=public_at)


@numba.njit("Tuple((i8[::1], f8[::1], f8[::1]))(i8[::1], f8[::1], i1[::1], b1)", cache=True, nogil=True)
def _merge_pairs(pairs: Array, times: Array, effects: Array, public_ratings: bool) -> tuple[Array, Array, Array]:
    """The positives among records that are sorted by pair."""
    positives, at, public_at = np.empty_like(pairs), np.empty_like(times), np.empty_like(times)
    has, latest = np.zeros(UNDO + 1, np.bool_), np.full(UNDO + 1, UNKNOWN_TIME)  # by effect, for the pair at hand
    count = 0
    for row, pair in enumerate(pairs):
        has[effects[row]] = True
        latest[effects[row]] = max(latest[effects[row]], times[row])
        if row + 1 < len(pairs) and pairs[row + 1] == pair:
            continue
        if has[UNDO] and latest[UNDO] >= latest[PUBLIC_EVENT]:
            has[PUBLIC_EVENT], latest[PUBLIC_EVENT] = False, UNKNOWN_TIME
        disliked = has[BAD_RATING] or (has[NEGATIVE] and latest[GOOD_RATING] <= latest[NEGATIVE])
        if not disliked and (has[PRIVATE] or has[PUBLIC] or has[PUBLIC_EVENT] or has[GOOD_RATING]):
            rated_publicly = latest[GOOD_RATING] if public_ratings else UNKNOWN_TIME
            public_at[count] = max(latest[PUBLIC], latest[PUBLIC_EVENT], rated_publicly)
            at[count] = max(public_at[count], latest[PRIVATE], latest[GOOD_RATING])
            positives[count] = pair
            count += 1
        for effect in range(UNDO + 1):
            has[effect], latest[effect] = False, UNKNOWN_TIME
    return positives[:count], at[:count], public_at[:count]
