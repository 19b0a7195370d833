"""Why a community is recommended. A reason is true as of now, and is of a kind that the list's model goes by."""

import numpy as np

from app.data.rows import Array
from app.data.ties import own_ties
from app.data.world import CLOSED, UNDISCOVERABLE, World
from app.models.arrays import within
from app.models.base import Reason, RecQuery
from app.models.communities.topics import Topics
from app.models.phrases import counted, counted_ties, listed, titles
from app.models.public import public_memberships
from app.models.shortlist import lengths

NAMED = 3
MIN_COSINE = 0.7
"""The cosine from which two communities' topics count as related."""
MAX_TIES = 5_000


def explain(
    world: World, topics: Topics | None, query: RecQuery, ids: Array, model: str = "auto"
) -> list[list[Reason]]:
    """Reasons for each community. Without `topics`, the fitted CCF model, none speaks of what it is about."""
    reasons: list[list[Reason]] = [[] for _ in ids]
    kinds = [_friends(world, query.user, ids)] if model == "auto" else []
    if topics is not None and model != "popular":
        topics = topics.public(world)
        mixtures = topics.current_mixtures(world)
        kinds = [_topic(topics, mixtures, ids), *kinds, _related(world, mixtures, query.user, ids)]
    for found in kinds:
        for position, reason in found.items():
            reasons[position].append(reason)
    return [found or _size(world, community) for found, community in zip(reasons, ids.tolist(), strict=True)]


def _topic(topics: Topics, mixtures: Array, ids: Array) -> dict[int, Reason]:
    reasons = {}
    for position in np.flatnonzero(within(ids, len(mixtures))).tolist():
        mixture = mixtures[ids[position]]
        if mixture.any() and (words := topics.names[mixture.argmax()]):
            reasons[position] = Reason("topic", f"Its main topic: {', '.join(words)}", [])
    return reasons


def _friends(world: World, user: int, ids: Array) -> dict[int, Reason]:
    """No tie of a CLOSED user is a reason, not even the user's own."""
    if user < 0 or world.flags[user] & CLOSED:
        return {}
    ties = own_ties(world, np.array([user], np.int32)).rows
    ties = ties[ties.outgoing & (world.flags[ties.other] & UNDISCOVERABLE == 0)]
    friends = ties.other[np.argsort(-ties.at, kind="stable")[:MAX_TIES]]
    joined = public_memberships(world, friends).rows
    joined = joined[np.isin(joined.community, ids)]
    reasons, returned = {}, set(ties.other[ties.incoming].tolist())
    for position, community in enumerate(ids.tolist()):
        if len(members := joined.user[joined.community == community]):
            who = counted_ties(len(members), mutual=set(members.tolist()) <= returned)
            text = f"{who} {'has' if len(members) == 1 else 'have'} joined"
            reasons[position] = Reason("friends_joined", text, world.users.names(members[:NAMED]))
    return reasons


def _related(world: World, mixtures: Array, user: int, ids: Array) -> dict[int, Reason]:
    own = public_memberships(world, np.array([user])).rows.community
    own = own[within(own, len(mixtures))]
    positions = np.flatnonzero(within(ids, len(mixtures)))
    shown, held = mixtures[ids[positions]], mixtures[own]
    similarities = shown @ held.T / np.outer(lengths(shown), lengths(held))
    reasons = {}
    for position, cosines in zip(positions.tolist(), similarities, strict=True):
        nearest = np.argsort(-cosines, kind="stable")[:NAMED]
        if len(related := own[nearest[cosines[nearest] >= MIN_COSINE]]):
            text = f"Because you joined {listed(titles(world.communities, 'name', related))}"
            reasons[position] = Reason("related", text, world.communities.names(related))
    return reasons


def _size(world: World, community: int) -> list[Reason]:
    members = len(world.memberships.of("community", community))
    return [Reason("popular", counted(members, "member"), [])] if members else []
