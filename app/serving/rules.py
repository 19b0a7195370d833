"""What may be shown to whom. Every list passes through these, whichever model made it."""

import numba
import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.kinds import BLOCK, DECIDED_SPAM, FRIEND, MUTE, REQUEST
from app.data.rows import Array
from app.data.world import SPAMMER, UNSUGGESTED, World
from app.serving.sets import absent

Mask = NDArray[np.bool_]


def allowed_items(world: World, user: int, items: Array, now: float) -> Mask:
    """Not what the user has met or wrote, nor what is withdrawn, nor the work of a spammer or of someone shunned."""
    rows = world.items.rows
    allowed = _on_offer(items, rows.present, rows.hidden, rows.expires, now) & rows.listed.take(items)
    for table, who in ((world.ratings, "user"), (world.tags, "user"), (world.comments, "author")):
        if not table.empty:
            allowed &= absent(items, table.values(who, user, "item"))
    if not world.events.empty:
        events = world.events.of("user", user)
        allowed &= absent(items, events.item[world.semantics.consumes[events.kind]])
    authors = rows.author.take(items)
    if np.count_nonzero(authored := authors != NOBODY):
        barred = (authors == user) | (world.flags[authors] & SPAMMER > 0) | ~absent(authors, _shunned(world, user))
        allowed &= ~(authored & barred)
    return allowed


def rankable_items(world: World, user: int, items: Array, now: float) -> Mask:
    """What may stay in a feed that the app chose. A model's spam verdict removes nothing here; a moderator's does."""
    rows = world.items.rows
    authors, offered = rows.author[items], _on_offer(items, rows.present, rows.hidden, rows.expires, now)
    decided = world.decisions.by("user", authors).rows
    spammers = decided.user[(decided.verdict == DECIDED_SPAM) & (decided.expires > now)]
    return offered & absent(authors, spammers) & absent(authors, _shunned(world, user))


def allowed_people(world: World, user: int, people: Array, now: float) -> Mask:
    """Nobody whom the user has acted on, who is a friend, has asked or has blocked, or who may not be suggested."""
    inward = world.edges.of("target", user)
    return (
        (world.flags.take(people) & UNSUGGESTED == 0)
        & (people != user)
        & absent(people, world.edges.values("source", user, "target"))
        & absent(people, inward.source[_BARS_ITS_SOURCE.take(inward.kind)])
    )


def allowed_communities(world: World, user: int, communities: Array, now: float) -> Mask:
    rows = world.communities.rows
    joined = world.memberships.values("user", user, "community")
    return rows.present[communities] & ~rows.hidden[communities] & absent(communities, joined)


_BARS_ITS_SOURCE = np.isin(np.arange(BLOCK + 1), (FRIEND, REQUEST, BLOCK))


@numba.njit("b1[::1](i4[:], b1[::1], b1[::1], f8[::1], f8)", cache=True, boundscheck=True)
def _on_offer(items: Array, present: Array, hidden: Array, expires: Array, now: float) -> Mask:
    return present[items] & ~hidden[items] & (expires[items] > now)


def _shunned(world: World, user: int) -> Array:
    """Whom the user has muted, or has a block with in either direction."""
    outward, inward = world.edges.of("source", user), world.edges.of("target", user)
    targets = outward.target[(outward.kind == MUTE) | (outward.kind == BLOCK)]
    return np.concatenate([targets, inward.source[inward.kind == BLOCK]])
