"""Statistics of single users: their degrees, and whether anybody would want to be pointed to them."""

import numba
import numpy as np

from app.data.fields import DAY
from app.data.kinds import FRIEND
from app.data.posts import post_table
from app.data.rows import Array
from app.data.rules import offered_communities
from app.data.ties import public_ties
from app.data.world import World
from app.models.arrays import fitted
from app.models.friends.graph import INCOMING, OLDEST, OUTGOING, TieLists
from app.models.public import TEXT_KINDS, are_public, public_posts

DEGREES = ("ties", "recent_incoming", "outgoing", "incoming", "returned")
TIES, RECENT_INCOMING, OUTGOING_TIES, INCOMING_TIES, RETURNED = range(len(DEGREES))
RECENCY = np.exp(-np.arange(OLDEST + 1) / OLDEST / 0.05)
"""By a tie's age. It fades over a twentieth of all ties, about the span that a hold-out asks about."""
SECONDS_PER_YEAR = 365 * DAY
SILENCE_WEIGHT = 0.25
"""Four silent years cost a third of the odds. No hold-out tells this, as dead accounts still gain followers."""
USUAL_FOLLOWING_RATIO = 20
"""An account may follow this many for each follower, and one more, before its odds fall in proportion."""


@numba.njit(cache=True, nogil=True)
def log_degrees(ties: TieLists) -> Array:
    """(rows, DEGREES), each as log(1 + x)."""
    degrees = np.zeros((len(ties.starts) - 1, len(DEGREES)), np.float32)
    for k in range(len(degrees)):
        for tie in range(ties.starts[k], ties.starts[k + 1]):
            direction = ties.directions[tie]
            degrees[k, TIES] += 1
            degrees[k, RECENT_INCOMING] += RECENCY[ties.ages[tie]] * (direction & INCOMING > 0)
            degrees[k, OUTGOING_TIES] += direction & OUTGOING > 0
            degrees[k, INCOMING_TIES] += direction & INCOMING > 0
            degrees[k, RETURNED] += direction == OUTGOING | INCOMING
    return np.log1p(degrees)


def prior_log_odds(world: World, degrees: Array) -> Array:
    """(users,): 0, or less for an account that has gone silent or that follows far more people than follow it.

    Silence runs up to the site's latest activity. With no dated public act, a user has the median silence.
    """
    following = degrees[:, OUTGOING_TIES] - degrees[:, INCOMING_TIES] - np.log(USUAL_FOLLOWING_RATIO)
    latest = last_public_acts(world)
    dated, years = np.isfinite(latest), np.zeros(len(latest))
    if dated.any():
        years = (latest[dated].max() - latest) / SECONDS_PER_YEAR
        years[~dated] = np.median(years[dated])
    return -(following.clip(0) + SILENCE_WEIGHT * np.log1p(years)).astype(np.float32)


def last_public_acts(world: World) -> Array:
    """(users,): the time of each one's latest public act in the snapshot, or −∞."""
    latest = np.full(len(world.users), -np.inf)

    def note(users: Array, times: Array, public: Array) -> None:
        counted = public & (users >= 0)
        np.maximum.at(latest, users[counted], times[counted])

    for kind in ("ratings", "tags"):
        rows = getattr(world, kind).rows
        note(rows.user, rows.at, are_public(world, kind, rows))
    for kind in TEXT_KINDS:
        rows = post_table(world, kind).rows
        note(rows.author, rows.at, public_posts(world, kind))
    events, items, joined, ties = world.events.rows, world.items.rows, world.memberships.rows, public_ties(world)
    in_public = fitted(offered_communities(world), items.community, True)  # (items,)
    note(events.user, events.at, world.semantics.public[events.kind] & in_public[events.item])
    note(items.author, items.at, in_public & ~items.hidden)
    note(joined.user, joined.at, offered_communities(world)[joined.community])
    note(ties.source, ties.at, ties.source >= 0)
    note(ties.target, ties.at, ties.kind == FRIEND)
    return np.minimum(latest, world.now)
