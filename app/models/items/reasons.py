"""Explanations of item lists: facts that hold now, of a kind that the list's model goes by.

The work is bounded by reading the latest of the user's items and a sample of their ties, so a count may be too low and
a reason may be missed. None is made up.
"""

import enum
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.popularity import item_popularity
from app.data.rows import Array, Rows
from app.data.ties import own_ties
from app.data.world import CLOSED, UNDISCOVERABLE, World
from app.models.arrays import Mask
from app.models.base import Reason, RecQuery
from app.models.blend.sparse import Sparse
from app.models.content.cold_start import NEW_SECONDS
from app.models.items.feedback import FEWEST_USERS, histories, history
from app.models.items.similar import SimilarItems
from app.models.phrases import counted_ties, listed, titles
from app.models.public import in_hidden_community

NAMED_ITEMS, NAMED_TIES = 2, 10
OWN_ITEMS = 500  # the latest of the user's, as many as `auto` reads
RECORDS_OF_TIES = 10_000  # that are read
MIN_CONTENT = 0.1  # of the similarity, for two items to be called similar: a cosine of a third in words or labels
Found = Iterator[tuple[int, Reason]]
"""Reasons, each with its item's index."""


class Evidence(enum.Flag):
    SHARED_USERS = enum.auto()
    CONTENT = enum.auto()
    TIES = enum.auto()
    POPULARITY = enum.auto()
    NOVELTY = enum.auto()


EVIDENCE = {
    "auto": ~Evidence(0),
    "popular": Evidence.POPULARITY,
    "trending": Evidence.POPULARITY,
    "als": Evidence.SHARED_USERS,
    "item_cf": Evidence.SHARED_USERS,
    "user_cf": Evidence.SHARED_USERS,
    "socialmf": Evidence.SHARED_USERS | Evidence.TIES,
    "ckatz": Evidence.SHARED_USERS | Evidence.TIES,
    "content": Evidence.CONTENT,
}
"""What each model goes by. One that is not listed gives no reasons."""


def explain(
    world: World,
    query: RecQuery,
    ids: NDArray[np.int32],
    model: str = "auto",
    auto: Any = None,
    filler: Mask | None = None,
) -> list[list[Reason]]:
    """Each item's personal reasons, or else that it is popular or new, if it is.

    `auto` is the fitted default model, which knows how items relate. `filler` marks the items that the model did not
    choose, which get no personal reason.
    """
    evidence = EVIDENCE.get(model, Evidence(0))
    filler = np.zeros(len(ids), bool) if filler is None else filler
    reasons: list[list[Reason]] = [[] for _ in ids]

    def add(which: Array, found: Found) -> None:
        for k, reason in found if len(which) else ():
            reasons[which[k]].append(reason)

    chosen = np.flatnonzero(~filler)
    if auto is not None and evidence & (Evidence.SHARED_USERS | Evidence.CONTENT):
        add(chosen, _by_history(world, auto.similar_items, _own_items(world, query), ids[chosen], evidence))
    if Evidence.TIES in evidence:
        add(chosen, _by_ties(world, query.user, ids[chosen]))
    unexplained = np.array([not found for found in reasons], bool)
    by_popularity = np.flatnonzero(unexplained & (filler | (Evidence.POPULARITY in evidence)))
    may_be_new = ~filler[by_popularity] & (Evidence.NOVELTY in evidence)
    add(by_popularity, _for_anyone(world, query, ids[by_popularity], may_be_new))
    return reasons


def _own_items(world: World, query: RecQuery) -> Rows:
    """The user's positive history, the latest first, without the items whose titles may not be shown."""
    own = history(world, query)
    own = own.replace(liked=own.liked & ~np.isin(own.item, query.liked))  # A request may name a session's clicks.
    items = world.items.rows[own.item]
    removed = np.isin(own.item, world.removed_posts["item"])
    own = own[own.positive & items.present & ~items.hidden & ~removed & ~in_hidden_community(world, own.item)]
    return own[np.argsort(-own.at, kind="stable")[:OWN_ITEMS]]


def _by_history(world: World, similar: SimilarItems, own: Rows, ids: Array, evidence: Evidence) -> Found:
    """Names the user's items that are among each result's nearest, so that a reader sees the connection."""
    if not len(own):
        return
    by_users, by_content, is_near = similar.compare(world, ids, own.item)  # each (ids, own)
    if Evidence.SHARED_USERS not in evidence:
        by_users, is_near = np.zeros_like(by_users), np.ones_like(is_near)
    shares_users = is_near & (by_users > 0)
    shares_content = is_near & (by_content >= MIN_CONTENT) & (Evidence.CONTENT in evidence)
    for k, order in enumerate(np.argsort(-(by_users + by_content), axis=1, kind="stable")):
        if ids[k] in own.item:
            yield k, Reason("repeat", "You showed interest in this before", [])
        elif len(related := own[order[shares_users[k, order]]]):
            liked = bool(related.liked[0])
            named = related.item[related.liked == liked][:NAMED_ITEMS]
            if liked:
                yield k, _naming(world, "liked_together", "Because you liked {}", named)
            else:
                yield k, _naming(world, "used_together", "Because of your interest in {}", named)
        elif len(related := own[order[shares_content[k, order]]]):
            text = "Similar to {}, which you liked" if related.liked[0] else "Similar to {}"
            yield k, _naming(world, "similar_words", text, related.item[:1])


def _by_ties(world: World, user: int, ids: Array) -> Found:
    """Public acts of discoverable users. No tie of a CLOSED user is a reason, not even the user's own."""
    if user < 0 or world.flags[user] & CLOSED or world.edges.empty:
        return
    ties = own_ties(world, np.array([user], np.int32)).rows
    followed = ties.other[ties.outgoing & (world.flags[ties.other] & UNDISCOVERABLE == 0)]
    people, mutual = _within_budget(world, followed), ties.other[ties.incoming]
    found = histories(world, people, public=True)
    acts = Sparse.build(found.starts, found.rows.item, 1 + found.rows.liked).where(found.rows.positive)
    levels = acts.at(np.tile(ids, (len(people), 1))).T  # (ids, people): 2 for a like, 1 for other interest
    for k in np.flatnonzero(levels.any(axis=1)).tolist():
        level = levels[k].max()
        who = np.sort(people[levels[k] == level])
        code, verb = ("friends_liked", "liked") if level == 2 else ("friends_interested", "showed interest in")
        text = f"{counted_ties(len(who), mutual=bool(np.isin(who, mutual).all()))} {verb} this"
        yield k, Reason(code, text, world.users.names(who[:NAMED_TIES]))


def _for_anyone(world: World, query: RecQuery, ids: Array, may_be_new: Mask) -> Found:
    """Popular is what has enough users to be a statistic, and no fewer than the median of the most popular items."""
    popularity = item_popularity(world)
    leaders = popularity.top()
    median = popularity.total(leaders[len(leaders) // 2 :][:1]).sum()
    is_popular = popularity.total(ids) >= max(median, FEWEST_USERS)
    is_new = may_be_new & (world.items.rows.at[ids] > (query.now or world.now) - NEW_SECONDS)
    for k in np.flatnonzero(is_popular | is_new).tolist():
        code, text = ("popular", "Popular with other people") if is_popular[k] else ("new", "New this week")
        yield k, Reason(code, text, [])


def _naming(world: World, code: str, text: str, items: Array) -> Reason:
    return Reason(code, text.format(listed(titles(world.items, "title", items))), world.items.names(items))


def _within_budget(world: World, users: Array) -> Array:
    """As many users as have RECORDS_OF_TIES records in all, those with the fewest first."""
    counts = sum(table.counts("user", users) for table in (world.ratings, world.events, world.tags))
    order = np.argsort(counts, kind="stable")
    return users[order[np.asarray(counts)[order].cumsum() <= RECORDS_OF_TIES]]
