"""Why a person is suggested: public facts about the two of them that hold now, of the kinds that the model goes by."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.kinds import FOLLOW
from app.data.rows import Array, Groups, Rows
from app.data.tables import EntityTable
from app.data.ties import own_ties
from app.data.world import CLOSED, UNDISCOVERABLE, World
from app.models.base import Reason, RecQuery
from app.models.items.feedback import histories
from app.models.phrases import listed, titles
from app.models.public import public_memberships, public_tags

NAMED, LISTED = 3, 10
"""How many a reason's text names, and how many its `ids` hold."""
READ_INTERESTS = ("auto", "ckatz")
"""The other models go by ties alone."""
Found = Iterator[tuple[int, Reason]]
"""Reasons, each with its person's position in the list."""


def explain(world: World, query: RecQuery, ids: NDArray[np.int32], model: str = "auto") -> list[list[Reason]]:
    """Each person's reasons. No tie of a CLOSED user is among them, not even the user's own, and no message."""
    reasons: list[list[Reason]] = [[] for _ in ids]
    if query.user >= 0:
        people = np.append(query.user, ids).astype(np.int32)
        for find in (_ties, _communities, _items, _tags) if model in READ_INTERESTS else (_ties,):
            for position, reason in find(world, people):
                reasons[position].append(reason)
    return reasons


def _ties(world: World, people: Array) -> Found:
    if world.flags[people[0]] & CLOSED:
        return
    ties = own_ties(world, np.where(world.flags[people] & CLOSED, NOBODY, people).astype(np.int32))
    own = ties.rows[: ties.starts[1]]
    for position in np.flatnonzero(np.isin(people[1:], own.other[own.incoming & ~own.outgoing])).tolist():
        follower, edges = people[1 + position], world.edges.of("source", people[1 + position])
        text = "Follows you" if FOLLOW in edges.kind[edges.target == people[0]] else "Trusts you"
        yield position, Reason("follows_you", text, world.users.names([follower]))
    friends = own.other[own.outgoing & own.incoming]
    for position, theirs in _shared(ties, "other", world.flags[ties.rows.other] & UNDISCOVERABLE == 0):
        mutual = (theirs.outgoing & theirs.incoming).all() and np.isin(theirs.other, friends).all()
        opening = "You are both friends with" if mutual else "You are both connected to"
        yield position, _reason("mutual_friends", opening, world.users, "name", theirs.other)


def _communities(world: World, people: Array) -> Found:
    for position, rows in _shared(public_memberships(world, people), "community"):
        yield position, _reason("shared_communities", "You are both in", world.communities, "name", rows.community)


def _items(world: World, people: Array) -> Found:
    feedback, items = histories(world, people, public=True), world.items.rows
    rows, own = feedback.rows, feedback.rows[: feedback.starts[1]]
    shown = items.present[rows.item] & items.listed[rows.item] & ~items.hidden[rows.item]
    shown &= ~np.isin(rows.item, world.removed_posts["item"])
    for position, theirs in _shared(feedback, "item", rows.positive & shown):
        theirs = theirs[np.argsort(-theirs.strength, kind="stable")]
        liked = theirs.item[theirs.liked & np.isin(theirs.item, own.item[own.liked])]
        opening, named = ("You both like", liked) if len(liked) else ("You are both interested in", theirs.item)
        yield position, _reason("shared_items", opening, world.items, "title", named)


def _tags(world: World, people: Array) -> Found:
    for position, rows in _shared(public_tags(world, people), "tag"):
        tags, uses = np.unique(rows.tag, return_counts=True)
        favourites = tags[np.argsort(-uses, kind="stable")]
        yield position, _reason("shared_tags", "You have both tagged items with", world.terms, "id", favourites)


def _shared(found: Groups, column: str, usable: Array | bool = True) -> Iterator[tuple[int, Rows]]:
    """Of the groups after the user's, the rows whose `column` is also in one of the user's."""
    owners, values = found.owners, vars(found.rows)[column]
    common = (owners > 0) & usable & np.isin(values, values[(owners == 0) & usable])
    shared = Groups.collect(owners[common] - 1, found.rows[common], len(found.starts) - 2)
    for position in np.flatnonzero(np.diff(shared.starts)).tolist():
        yield position, shared.rows[shared.starts[position] : shared.starts[position + 1]]


def _reason(code: str, opening: str, entities: EntityTable, label: str, numbers: Array) -> Reason:
    names = titles(entities, label, numbers[:NAMED])
    if len(numbers) > NAMED:
        names.append(f"{len(numbers) - NAMED} more")
    return Reason(code, f"{opening} {listed(names)}", entities.names(numbers[:LISTED]))
