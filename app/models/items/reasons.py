"""Why an item is in a list: facts that hold now, whichever model made the list.

The work is bounded by reading a sample of each item's fans and of the user's ties, so a count may be too low, and a
reason may be missed. None is made up.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array, Rows
from app.data.tables import LinkTable
from app.data.ties import own_ties
from app.data.world import CLOSED, ERASED, SPAMMER, World
from app.models.base import Reason, RecQuery
from app.models.blend.sparse import Sparse
from app.models.items.feedback import histories, history
from app.models.phrases import counted_ties, listed, titles
from app.models.text.tfidf import split_words

NAMED, LISTED = 2, 10
"""How many items a reason names, and how many friends its `ids` hold."""
FANS = 40  # of an item, that are considered
RECORDS_AN_ITEM, RECORDS_OF_TIES = 600, 10_000  # that are read
FEWEST_READ = 4  # users, even if their records are more than that
RECENT_RECORDS = 5000
COMPARED_ITEMS, COMPARED_CHARACTERS, LEAST_LIKENESS = 20, 200, 0.3
POPULAR_FROM = 2  # fans
NEW_SECONDS = 7 * 86_400
Found = Iterator[tuple[int, Reason]]
"""Reasons, each with its item's place in the list."""


def explain(world: World, query: RecQuery, ids: NDArray[np.int32]) -> list[list[Reason]]:
    """Each item's personal reasons, or else that it is popular or new, if it is."""
    reasons: list[list[Reason]] = [[] for _ in ids]
    if not len(ids):
        return reasons
    own, items = history(world, query), world.items.rows
    own = own[_fond(own) & items.present[own.item] & ~items.hidden[own.item]]
    liked = own.item[np.argsort(-own.at, kind="stable")]
    related = dict(_by_fans(world, query.user, liked, ids)) if len(liked) else {}
    unrelated = [place for place in range(len(ids)) if place not in related]
    if len(liked) and unrelated:
        related |= {unrelated[k]: reason for k, reason in _by_words(world, liked[:COMPARED_ITEMS], ids[unrelated])}
    for place, reason in (*related.items(), *_by_ties(world, query.user, ids)):
        reasons[place].append(reason)
    unexplained = [place for place, found in enumerate(reasons) if not found]
    for k, reason in _for_anyone(world, ids[unexplained]) if unexplained else ():
        reasons[unexplained[k]].append(reason)
    return reasons


def _by_fans(world: World, user: int, liked: Array, ids: Array) -> Found:
    """The user's items that the fans of each result like too, with less credit to those that everybody likes."""
    likes, fond = _likes(world, _witnesses(world, ids, user), ids)
    shared = (
        Sparse.from_padded(np.where(fond, np.arange(len(likes)), -1)).times(likes).at(np.tile(liked, (len(ids), 1)))
    )
    enough = (shared >= np.clip(fond.sum(axis=1, keepdims=True) // 2, 1, 2)) & (ids[:, None] != liked)
    scores = enough * shared / np.sqrt(1 + _records(world, "item", liked))
    for place in np.flatnonzero(enough.any(axis=1)).tolist():
        best = np.argsort(-scores[place], kind="stable")[:NAMED]
        yield place, _naming(world, "liked_together", "Because you liked {}", liked[best[enough[place, best]]])


def _by_words(world: World, liked: Array, ids: Array) -> Found:
    both = np.append(liked, ids)
    fields = [world.items.text(column, both) for column in ("categories", "title", "description")]
    texts = (" ".join(parts)[:COMPARED_CHARACTERS] for parts in zip(*fields, strict=True))
    words = [{word for word in split_words(text) if len(word) > 3 or not word.isascii()} for text in texts]
    for place, own in enumerate(words[len(liked) :]):
        likeness = [len(own & other) / max(len(own) * len(other), 1) ** 0.5 for other in words[: len(liked)]]
        best = int(np.argmax(likeness * (liked != ids[place])))
        if likeness[best] >= LEAST_LIKENESS and liked[best] != ids[place]:
            yield place, _naming(world, "similar_words", "Similar to {}, which you liked", liked[[best]])


def _by_ties(world: World, user: int, ids: Array) -> Found:
    """No tie of a CLOSED user is a reason, not even the user's own."""
    if user < 0 or world.flags[user] & CLOSED or world.edges.empty:
        return
    ties = own_ties(world, np.array([user], np.int32)).rows
    people = _affordable(world, ties.other[ties.outgoing], RECORDS_OF_TIES)
    fond, mutual = _likes(world, people, ids)[1], ties.other[ties.incoming]
    for place in np.flatnonzero(fond.any(axis=1)).tolist():
        who = np.sort(people[fond[place]])
        text = f"{counted_ties(len(who), mutual=bool(np.isin(who, mutual).all()))} liked this"
        yield place, Reason("friends_liked", text, world.users.names(who[:LISTED]))


def _for_anyone(world: World, ids: Array) -> Found:
    fond, created = _likes(world, _witnesses(world, ids), ids)[1], world.items.rows.at[ids]
    for place in range(len(ids)):
        if fond[place].sum() >= POPULAR_FROM:
            yield place, Reason("popular", "Other people like this", [])
        elif created[place] > world.now - NEW_SECONDS:
            yield place, Reason("new", "New this week", [])


def _naming(world: World, code: str, text: str, items: Array) -> Reason:
    return Reason(code, text.format(listed(titles(world.items, "title", items))), world.items.names(items))


def _fond(rows: Rows) -> Array:
    """A comment alone helps to rank, but nobody would call it liking."""
    return rows.liked & (rows.used | rows.tagged)


def _likes(world: World, users: Array, ids: Array) -> tuple[Sparse, Array]:
    """What the users like now, and an (ids, users) mask of who likes which result."""
    found = histories(world, users)
    likes = Sparse.build(found.starts, found.rows.item).where(_fond(found.rows))
    return likes, likes.at(np.tile(ids, (len(users), 1))).T > 0


def _tables(world: World) -> list[LinkTable]:
    return [table for table in (world.ratings, world.events, world.tags) if not table.empty]


def _witnesses(world: World, ids: Array, but: int = NOBODY) -> Array:
    """A few of the honest users who have had to do with each item, in the snapshot or lately."""
    found = [[np.empty(0, np.int32)] for _ in ids]
    for table in _tables(world):
        index, recent = table.index("item"), table.recent[-RECENT_RECORDS:]
        for users, item in zip(found, ids.tolist(), strict=True):
            places = index.find(item)
            users += [table.rows.user[places[:: len(places) // FANS + 1]], recent.user[recent.item == item][-FANS:]]
    samples = [_affordable(world, np.unique(np.concatenate(users)), RECORDS_AN_ITEM) for users in found]
    chosen = np.unique(np.concatenate(samples))
    return chosen[(chosen != but) & (world.flags[chosen] & (ERASED | SPAMMER) == 0)]


def _affordable(world: World, users: Array, records: int) -> Array:
    """As many users as have that many records in all, those with the fewest first, or else a few."""
    counts = _records(world, "user", users)
    order = np.argsort(counts, kind="stable")
    counts = counts[order]
    return users[
        order[(counts.cumsum() <= records) | (np.arange(len(order)) < FEWEST_READ) & (counts <= RECORDS_OF_TIES)]
    ]


def _records(world: World, column: str, keys: Array) -> Array:
    """Roughly how many rows of feedback refer to each key."""
    return sum((table.counts(column, keys) for table in _tables(world)), np.zeros(len(keys), np.int64))
