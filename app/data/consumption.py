"""What one user has consumed, disliked and ignored, as the rules and fatigue read it."""

from typing import NamedTuple

import numba
import numpy as np
from numba.typed import Dict

from app.data.event_kinds import DISLIKE, IMPRESSION, INTEREST, UNDO
from app.data.fields import DAY
from app.data.rows import Array
from app.data.rules import not_removed
from app.data.world import World

IGNORED_SECONDS = 14 * DAY
"""How long an impression counts against an item."""
READ_IMPRESSIONS = 20_000
"""The most that count for one user, which bounds the work for a robot."""


class Consumption(NamedTuple):
    """Numbers of items, with repeats."""

    consumed: Array
    ignored: Array
    """Ascending: once for each recent impression that no event of interest in the item has followed."""


_NONE = np.empty(0, np.int32)
UNTOUCHED = Consumption(_NONE, _NONE)


def consumption_of(world: World, user: int, now: float) -> Consumption:
    semantics, ignored = world.semantics, _NONE
    parts = []
    for table, who, reading in (
        (world.ratings, "user", semantics.ratings),
        (world.tags, "user", semantics.tags),
        (world.comments, "author", semantics.comments),
    ):
        if reading.consumes and not table.empty:
            parts.append(table.values(who, user, "item"))
    if not world.events.empty:
        events = not_removed(world.events.versions("user", user))
        readings = semantics.meaning, semantics.consumes, semantics.public
        consumed, ignored = _read_events(events.item, events.kind, events.at, *readings, now - IGNORED_SECONDS)
        parts.append(consumed)
    return Consumption(parts[0] if len(parts) == 1 else np.concatenate([_NONE, *parts]), ignored)


def disliked_by(world: World, user: int) -> Array:
    """The items with a rating under the scale's midpoint, or with an event that means dislike and consumes."""
    semantics, events = world.semantics, not_removed(world.events.versions("user", user))
    parts = [events.item[((semantics.meaning == DISLIKE) & semantics.consumes)[events.kind]]]
    if semantics.ratings.meaning == INTEREST and not world.ratings.empty:
        ratings = world.ratings.of("user", user)
        parts.append(ratings.item[ratings.value < world.scale.midpoint])
    return np.concatenate(parts)


@numba.njit("UniTuple(i4[::1], 2)(i4[::1], i4[::1], f8[::1], i1[::1], b1[::1], b1[::1], f8)", cache=True, nogil=True)
def _read_events(
    items: Array, kinds: Array, times: Array, meaning: Array, consumes: Array, public: Array, since: float
) -> tuple[Array, Array]:
    """One user's consumed and ignored items, from events in any order, of which some may be given twice."""
    plain = True
    for k, kind in enumerate(kinds):
        plain &= meaning[kind] != UNDO and not (meaning[kind] == IMPRESSION and times[k] >= since)
    if plain:  # Making the dictionaries would take longer than all the rest.
        return items[consumes[kinds]], items[:0]

    undone = Dict.empty(numba.int32, numba.float64)  # the time of each item's latest undo
    engaged = Dict.empty(numba.int32, numba.float64)  # and of the latest interest in each item that was shown
    impressions: set[tuple[int, int, float]] = set()
    for k in range(len(items) - 1, -1, -1):  # The latest writes come first.
        item, kind, at = items[k], kinds[k], times[k]
        if meaning[kind] == UNDO:
            undone[item] = max(at, undone.get(item, -np.inf))
        elif meaning[kind] == IMPRESSION and at >= since and len(impressions) < READ_IMPRESSIONS:
            impressions.add((item, kind, at))
            engaged[item] = -np.inf

    consumed = np.empty(len(items), np.bool_)
    for k in range(len(items)):
        item, kind, at = items[k], kinds[k], times[k]
        withdrawn = len(undone) > 0 and public[kind] and item in undone and at <= undone[item]
        consumed[k] = consumes[kind] and not withdrawn
        if at >= since and meaning[kind] == INTEREST and len(engaged) > 0 and item in engaged:
            engaged[item] = max(at, engaged[item])
    ignored = np.array([item for item, _, at in impressions if at > engaged[item]], np.int32)
    return items[consumed], np.sort(ignored)
