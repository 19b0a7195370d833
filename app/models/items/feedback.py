"""What users' ratings, events, tags and comments say about items, merged into one row for each user and item.

A history is in the order of the items' numbers, and has these columns:

    item
    strength  how much the feedback speaks for the item: 1 for a top rating, a tag or one plain event, growing with the
              logarithm of events' weights; 0 if it is disliked or was only shown
    intent    the weight of its weightiest kind of event, whatever the amount; 1 for other feedback; 0 without strength
    rating    the rating's place on the scale, from 0 to 1, or UNRATED
    at        the time of the latest feedback; an impression counts only where there is nothing else
    seen      anything but impressions, so that the item is never recommended again
    liked     rated near the top of the scale, or else seen and not disliked
    disliked  rated under the midpoint, or given a `dislike` that no rating follows
    used      rated, or had an event that is not an impression or a dislike
    tagged
    ignored   how many impressions an item has had that is still not seen
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numba
import numpy as np
from scipy.sparse import csr_array

from app.data import event_kinds
from app.data.fields import UNKNOWN_TIME
from app.data.rows import Array, Groups, Rows, concatenate
from app.data.world import World
from app.models.arrays import pair_keys
from app.models.base import RecQuery

UNRATED = -1.0
LIKED_FROM = 0.66  # of the way up the scale: 4 of 1 to 5, 3.5 of 0.5 to 5, 7 of 1 to 10
MOST_DOUBLINGS = 16.0  # of an event's weight that still add strength
COMMENT_STRENGTH = 0.5
DISLIKE, IMPRESSION, RATING, TAG, COMMENT, PICK = range(-6, 0)
"""What a record is, if not an event: an event goes by the number of its kind."""
_COLUMNS = {"item": "i4", "strength": "f4", "intent": "f4", "rating": "f4", "at": "f8", "ignored": "f4"}
_FLAGS = ("seen", "liked", "disliked", "used", "tagged")


@dataclass(frozen=True, eq=False)
class EventWeights:
    """How feedback counts. The arrays are by the number of an event's kind; a kind past them has 1 in both."""

    weights: Array = field(default_factory=lambda: np.empty(0, np.float32))
    """The strength of one usual event."""
    units: Array = field(default_factory=lambda: np.empty(0, np.float32))
    """The `weight` of one usual event, which may be in plays or in seconds."""
    top_rating: float = 1.0
    """The highest place on the scale that users give, which "near the top" is measured against."""


EQUAL_WEIGHTS = EventWeights()


def histories(world: World, users: Array, worth: EventWeights = EQUAL_WEIGHTS, liked: Array | None = None) -> Groups:
    """The current history of each of `users`. Items in `liked` count as top ratings that each has just given."""
    parts = [] if liked is None or not len(liked) else [_picks(len(users), liked, world.now)]
    for name, column in _SOURCES.items():
        table = getattr(world, name)
        if not table.empty:
            found = table.by(column, users)
            if len(found.rows):
                parts.append(_records(world, name, found.owners, found.rows))
    return merge(parts, len(users), worth)


def history(world: World, query: RecQuery, worth: EventWeights = EQUAL_WEIGHTS) -> Rows:
    """One user's current history, with the items that they name."""
    return histories(world, np.array([query.user], np.int32), worth, query.liked).rows


def all_histories(world: World, worth: EventWeights = EQUAL_WEIGHTS) -> Groups:
    """Every user's history in the snapshot, by the user's number."""
    tables = {name: getattr(world, name).rows for name in _SOURCES}
    parts = [_records(world, name, vars(rows)[_SOURCES[name]], rows) for name, rows in tables.items() if len(rows)]
    return merge(parts, len(world.users), worth)


def strength_matrix(world: World, worth: EventWeights = EQUAL_WEIGHTS) -> csr_array:
    """The snapshot's positive strengths, users by items."""
    everyone = all_histories(world, worth)
    rows, shape = everyone.rows, (len(world.users), len(world.items))
    matrix = csr_array((rows.strength, rows.item, everyone.starts.astype(np.int32)), shape)
    matrix.eliminate_zeros()
    return matrix


def records(owners: Array, items: Array, at: Array, what: Array | int, amounts: Array | float = 1.0) -> Rows:
    """Feedback in the form that `merge` takes. An amount is an event's weight, or a rating's place on the scale."""
    size = len(items)
    pair = pair_keys(owners, items)  # Negative if either is NOBODY.
    return Rows(pair=pair, at=at, what=np.full(size, what, np.int32), amount=np.full(size, amounts, np.float32))


def merge(parts: list[Rows], count: int, worth: EventWeights = EQUAL_WEIGHTS) -> Groups:
    """The histories of `count` owners, from their `records`."""
    rows = parts[0] if len(parts) == 1 else concatenate(parts or [_NO_RECORDS])
    order = rows.pair.argsort(kind="stable")
    starts = np.zeros(count + 1, np.int64)
    columns = {name: np.empty(len(order), dtype) for name, dtype in _COLUMNS.items()}
    flags = np.empty((len(_FLAGS), len(order)), bool)
    given: list[Any] = [order, *vars(rows).values(), worth.weights, worth.units, worth.top_rating]
    filled = [starts, *columns.values(), flags]
    _merge(*given, *filled)
    return Groups(starts, Rows(**columns, **dict(zip(_FLAGS, flags, strict=True)))[: starts[-1]])


_SOURCES = {"ratings": "user", "events": "user", "tags": "user", "comments": "author"}
_NO_RECORDS = records(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), PICK)


def _records(world: World, source: str, owners: Array, rows: Rows) -> Rows:
    if source == "ratings":
        places = (rows.value - world.scale.low) / (world.scale.high - world.scale.low)
        return records(owners, rows.item, rows.at, RATING, places)
    if source == "events":
        meaning = world.semantics.meaning[rows.kind]
        what = np.select(
            [meaning == event_kinds.INTEREST, meaning == event_kinds.DISLIKE], [rows.kind, DISLIKE], IMPRESSION
        )
        return records(owners, rows.item, rows.at, what, rows.weight)
    return records(owners, rows.item, rows.at, TAG if source == "tags" else COMMENT)


def _picks(count: int, liked: Array, now: float) -> Rows:
    return records(np.arange(count).repeat(len(liked)), np.tile(liked, count), np.full(count * len(liked), now), PICK)


@numba.njit(
    "void(i8[::1], i8[::1], f8[::1], i4[::1], f4[::1], f4[::1], f4[::1], f8,"
    " i8[::1], i4[::1], f4[::1], f4[::1], f4[::1], f8[::1], f4[::1], b1[:, ::1])",
    cache=True,
    nogil=True,
)
def _merge(
    order: Array, pairs: Array, times: Array, whats: Array, amounts: Array, weights: Array, units: Array, top: float,
    starts: Array, item: Array, strength: Array, intent: Array, rating: Array, at: Array, ignored: Array, flags: Array,
) -> None:  # fmt: skip
    """Fill the arrays from `starts` on. In `order`, a pair's records are together, and so are its events of a kind."""
    k = size = 0
    while k < len(order):
        pair, place, events, amount, other, shown = pairs[order[k]], UNRATED, 0.0, 0.0, 0.0, 0
        heaviest = 0.0
        seen = refused = tagged = picked = False
        seen_at = shown_at = rated_at = refused_at = UNKNOWN_TIME
        while k < len(order) and pairs[order[k]] == pair:
            row, what, time = order[k], whats[order[k]], times[order[k]]
            k += 1
            if what == IMPRESSION:
                shown, shown_at = shown + 1, max(shown_at, time)
                continue
            seen, seen_at = True, max(seen_at, time)
            if what == RATING:
                place, rated_at = min(max(amounts[row], 0.0), 1.0), time
            elif what == DISLIKE:
                refused, refused_at = True, max(refused_at, time)
            elif what < 0:
                tagged, picked = tagged or what == TAG, picked or what == PICK
                other = max(other, COMMENT_STRENGTH if what == COMMENT else 1.0)
            else:
                amount += amounts[row]
                if k == len(order) or pairs[order[k]] != pair or whats[order[k]] != what:
                    weight, unit = (weights[what], units[what]) if what < len(weights) else (1.0, 1.0)
                    events, amount = events + weight * min(math.log2(1 + amount / unit), MOST_DOUBLINGS), 0.0
                    heaviest = max(heaviest, weight)
        if pair < 0:
            continue
        if picked:
            place, refused = 1.0, False
        rated = place != UNRATED
        disliked = (rated and place < 0.5) or (refused and not (rated and rated_at > refused_at))
        item[size], rating[size], at[size] = pair & 0xFFFFFFFF, place, seen_at if seen else shown_at
        strength[size] = 0.0 if disliked else events + place * place if rated else max(events, other)
        intent[size] = 0.0 if strength[size] == 0 else 1.0 if rated else max(heaviest, other)
        ignored[size] = 0 if seen else shown
        flags[0, size], flags[1, size] = seen, seen and not disliked and (not rated or place >= LIKED_FROM * top)
        flags[2, size], flags[3, size], flags[4, size] = disliked, rated or events > 0, tagged
        size += 1
        starts[(pair >> 32) + 1] = size
    for owner in range(1, len(starts)):
        starts[owner] = max(starts[owner], starts[owner - 1])
