"""Histories: what users' ratings, events, tags and comments say about items, merged into one row a user and item.

Records are read by `world.semantics`. Impressions, and what an undo withdrew, are left out. A history is in the order
of the items' numbers, and has these columns:

    item
    strength  how much the feedback speaks for the item: 1 for a top rating, a tag or one plain event, growing with the
              logarithm of events' weights; 0 if it is disliked
    intent    the weight of its weightiest kind of event, whatever the amount; 1 for other feedback; 0 without strength
    rating    the rating as a fraction of the scale, from 0 to 1, or UNRATED
    at        the time of the latest feedback
    first_at  the time of the first record that shows interest; infinite if none does
    count     how many records show interest
    seen      some record shows interest or dislike
    consumed  some record takes the item off the user's lists
    positive  rated near the top of the scale, or else seen and not disliked
    liked     positive, by a rating or by an event that is called a like: what a reason may call "liked"
    disliked  rated under the midpoint, or given a dislike that no rating follows
    used      rated, or had an event that shows interest
    tagged
    private   some record that shows interest is private

With `public`, only public records are read. Whatever travels along ties, shapes a list of people or stands in another
user's reasons must be read so.
"""

import math
from dataclasses import dataclass, field
from typing import Any

import numba
import numpy as np
from scipy.sparse import csr_array

from app.data.event_kinds import DISLIKE, IMPRESSION, INTEREST, UNDO
from app.data.fields import UNKNOWN_TIME
from app.data.latest import Latest
from app.data.rows import Array, Groups, Rows, concatenate
from app.data.world import World
from app.models.arrays import Mask, pair_keys
from app.models.base import RecQuery
from app.models.public import in_hidden_community

UNRATED = -1.0
LIKED_FROM = 0.66  # of the way up the scale: 4 of 1 to 5, 3.5 of 0.5 to 5, 7 of 1 to 10
MOST_DOUBLINGS = 16.0  # of an event's weight that still add strength
COMMENT_STRENGTH = 0.5  # A comment may be a complaint.
FEWEST_USERS = 5  # of an item, for private acts to give it neighbours
MOST_RECORDS = 5_000  # of each kind of record: a current history is read from the latest, impressions aside
RATING, TAG, COMMENT, PICK = range(-4, 0)
"""A record's `kind`, if it is no event. A pick is an item that a request names, or a community that was joined."""
MEANING, CONSUMES, PUBLIC, LIKE = 7, 8, 16, 32
"""The bits of a record's `traits`."""
_SOURCES = {"ratings": "user", "events": "user", "tags": "user", "comments": "author"}
_KINDS = {"ratings": RATING, "tags": TAG, "comments": COMMENT}
_COLUMNS = {"item": "i4", "strength": "f4", "intent": "f4", "rating": "f4", "at": "f8", "first_at": "f8", "count": "f4"}
_FLAGS = ("seen", "consumed", "positive", "liked", "disliked", "used", "tagged", "private")


@dataclass(frozen=True, eq=False)
class EventWeights:
    """How feedback counts. The arrays are by the number of an event's kind; a kind past them has 1 in both."""

    weights: Array = field(default_factory=lambda: np.empty(0, np.float32))
    """The strength of one usual event."""
    units: Array = field(default_factory=lambda: np.empty(0, np.float32))
    """The `weight` of one usual event, which may be in plays or in seconds."""
    top_rating: float = 1.0
    """The highest fraction of the scale that users give, which "near the top" is measured against."""
    usual_rating: float = 1.0
    rating_spread: float = 0.0
    """The mean and the standard deviation of ratings, as fractions of the scale. The latter is 0 without ratings."""


EQUAL_WEIGHTS = EventWeights()


def histories(
    world: World, users: Array, weights: EventWeights = EQUAL_WEIGHTS, liked: Array | None = None, public: bool = False
) -> Groups:
    """The current history of each of `users`. Items in `liked` count as top ratings just given, in their order."""
    parts = []
    for name, column in _SOURCES.items():
        table = getattr(world, name)
        if table.empty:
            continue
        reading = Latest(MOST_RECORDS, world.semantics.meaning != IMPRESSION if name == "events" else None)
        if len((found := table.by(column, users, reading)).rows):
            parts.append(_records(world, name, found.owners, found.rows))
    if liked is not None and len(liked):
        latest = max([world.now, *(part.at.max() for part in parts)])
        owners, times = np.arange(len(users)).repeat(len(liked)), latest + 1 + np.arange(len(liked))
        parts.append(picks(owners, np.tile(liked, len(users)), np.tile(times, len(users)), False))
    return merge(_joined(parts), len(users), weights, public)


def history(world: World, query: RecQuery, public: bool = False) -> Rows:
    """One user's current history, with the items that they name."""
    return histories(world, np.array([query.user], np.int32), EQUAL_WEIGHTS, query.liked, public).rows


def all_records(world: World) -> Rows:
    """The snapshot's feedback, in the form that `merge` takes. The owners are the users' numbers."""
    tables = {name: getattr(world, name).rows for name in _SOURCES}
    tables["events"] = tables["events"][world.semantics.meaning[tables["events"].kind] != IMPRESSION]
    return _joined(
        [_records(world, name, vars(rows)[_SOURCES[name]], rows) for name, rows in tables.items() if len(rows)]
    )


def all_histories(world: World, weights: EventWeights = EQUAL_WEIGHTS, public: bool = False) -> Groups:
    """Every user's history in the snapshot, by the user's number."""
    return merge(all_records(world), len(world.users), weights, public)


def isolated_items(everyone: Groups, size: int) -> Mask:
    """(size,): the items that may have no neighbours, since those would be a few persons' private histories.

    Such an item has under FEWEST_USERS users, one of whom has a private act on it or on anything else.
    """
    rows = everyone.rows
    if not rows.private.any():
        return np.zeros(size, bool)
    owners = everyone.owners
    has_private_acts = np.bincount(owners[rows.private], minlength=len(everyone.starts)) > 0
    exposes = np.bincount(rows.item[has_private_acts[owners]], minlength=size) > 0
    return exposes & (np.bincount(rows.item[rows.seen], minlength=size) < FEWEST_USERS)


def strength_matrix(world: World, public: bool = False) -> csr_array:
    """The snapshot's positive strengths, users by items. The columns of `isolated_items` are empty."""
    everyone = all_histories(world, public=public)
    rows, shape = everyone.rows, (len(world.users), len(world.items))
    strengths = rows.strength * ~isolated_items(everyone, shape[1])[rows.item]
    matrix = csr_array((strengths, rows.item, everyone.starts.astype(np.int32)), shape)
    matrix.eliminate_zeros()
    return matrix


def picks(owners: Array, items: Array, at: Array, public: Array | bool) -> Rows:
    """Records of the kind PICK, in the form that `merge` takes."""
    return _rows(owners, items, at, PICK, 1.0, INTEREST + CONSUMES + LIKE + PUBLIC * public)


def merge(records: Rows, count: int, weights: EventWeights = EQUAL_WEIGHTS, public: bool = False) -> Groups:
    """The histories of `count` owners, from records with the columns `pair`, `at`, `kind`, `amount` and `traits`.

    A pair is of an owner and an item. An amount is an event's weight, or a rating as a fraction of the scale.
    """
    if public:
        records = records[(records.traits & PUBLIC > 0) | (records.traits & MEANING == UNDO)]
    order = records.pair.argsort(kind="stable")
    starts = np.zeros(count + 1, np.int64)
    columns = {name: np.empty(len(order), dtype) for name, dtype in _COLUMNS.items()}
    flags = np.empty((len(_FLAGS), len(order)), bool)
    given: list[Any] = [order, records.pair, records.at, records.kind, records.amount, records.traits]
    given += [weights.weights, weights.units, weights.top_rating]
    filled = [starts, *columns.values(), flags]
    _merge(*given, *filled)
    rows = Rows(**columns, **dict(zip(_FLAGS, flags, strict=True)))
    return Groups(starts, rows if starts[-1] == len(order) else rows[: starts[-1]])


def _records(world: World, source: str, owners: Array, rows: Rows) -> Rows:
    semantics = world.semantics
    if source == "events":
        traits = _event_traits(rows.kind, semantics.meaning, semantics.consumes, semantics.public, semantics.like)
        records = Rows(pair=pair_keys(owners, rows.item), at=rows.at, kind=rows.kind, amount=rows.weight, traits=traits)
    else:
        meaning, consumes, public = getattr(semantics, source)
        amounts = (rows.value - world.scale.low) / (world.scale.high - world.scale.low) if source == "ratings" else 1.0
        traits = meaning + CONSUMES * consumes + PUBLIC * public
        records = _rows(owners, rows.item, rows.at, _KINDS[source], amounts, traits)
    if not world.communities.empty:
        records.traits[in_hidden_community(world, rows.item)] &= ~PUBLIC
    return records


def _rows(owners: Array, items: Array, at: Array, kind: Any, amounts: Any, traits: Any) -> Rows:
    size = len(items)
    return Rows(
        pair=pair_keys(owners, items),  # Negative if either is NOBODY.
        at=at,
        kind=np.full(size, kind, np.int32),
        amount=np.full(size, amounts, np.float32),
        traits=np.full(size, traits, np.int8),
    )


def _joined(parts: list[Rows]) -> Rows:
    return concatenate(parts) if len(parts) > 1 else parts[0] if parts else _NO_RECORDS


_NO_RECORDS = picks(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0), False)


@numba.njit("i1[::1](i4[::1], i1[::1], b1[::1], b1[::1], b1[::1])", cache=True, nogil=True)
def _event_traits(kinds: Array, meaning: Array, consumes: Array, public: Array, like: Array) -> Array:
    traits = np.empty(len(kinds), np.int8)
    for k, kind in enumerate(kinds):
        traits[k] = meaning[kind] + CONSUMES * consumes[kind] + PUBLIC * public[kind] + LIKE * like[kind]
    return traits


@numba.njit(
    "void(i8[::1], i8[::1], f8[::1], i4[::1], f4[::1], i1[::1], f4[::1], f4[::1], f8,"
    " i8[::1], i4[::1], f4[::1], f4[::1], f4[::1], f8[::1], f8[::1], f4[::1], b1[:, ::1])",
    cache=True,
    nogil=True,
)
def _merge(
    order: Array, pairs: Array, times: Array, kinds: Array, amounts: Array, traits: Array,
    weights: Array, units: Array, top_rating: float,
    starts: Array, item: Array, strength: Array, intent: Array, rating: Array, at: Array, first_at: Array,
    count: Array, flags: Array,
) -> None:  # fmt: skip
    """Fill the arrays from `starts` on. In `order`, a pair's records are together, and so are its events of a kind."""
    end = size = 0
    while end < len(order):
        first, pair, undone, undone_at = end, pairs[order[end]], False, UNKNOWN_TIME
        while end < len(order) and pairs[order[end]] == pair:
            if traits[order[end]] & MEANING == UNDO:
                undone, undone_at = True, max(undone_at, times[order[end]])
            end += 1
        stars, events, amount, other, heaviest = UNRATED, 0.0, 0.0, 0.0, 0.0
        acts = picked = 0
        consumed = refused = tagged = like = private = False
        latest = rated_at = refused_at = UNKNOWN_TIME
        earliest = math.inf
        for k in range(first, end):
            row = order[k]
            kind, time, meaning = kinds[row], times[row], traits[row] & MEANING
            if not (undone and kind >= 0 and traits[row] & PUBLIC and time <= undone_at):
                consumed |= traits[row] & CONSUMES > 0
                if meaning == DISLIKE:
                    refused, refused_at, latest = True, max(refused_at, time), max(latest, time)
                elif meaning == INTEREST:
                    acts, earliest, latest = acts + 1, min(earliest, time), max(latest, time)
                    like, private = like or traits[row] & LIKE > 0, private or not traits[row] & PUBLIC
                    if kind >= 0:
                        amount += amounts[row]
                    elif kind == RATING:
                        stars, rated_at = min(max(amounts[row], 0.0), 1.0), time
                    elif kind == PICK:
                        picked += 1
                    else:
                        tagged, other = tagged or kind == TAG, max(other, 1.0 if kind == TAG else COMMENT_STRENGTH)
            if amount > 0 and (k + 1 == end or kinds[order[k + 1]] != kind):
                weight, unit = (weights[kind], units[kind]) if kind < len(weights) else (1.0, 1.0)
                events += weight * min(math.log2(1 + amount / unit), MOST_DOUBLINGS)
                amount, heaviest = 0.0, max(heaviest, weight)
        seen = acts > 0 or refused
        if pair < 0 or not (seen or consumed):
            continue
        if picked:
            stars, refused, events = 1.0, False, events + math.log2(1 + picked) - 1
        rated = stars != UNRATED
        disliked = (rated and stars < 0.5) or (refused and not (rated and rated_at > refused_at))
        positive = seen and not disliked and (not rated or stars >= LIKED_FROM * top_rating)
        item[size], rating[size], count[size] = pair & 0xFFFFFFFF, stars, acts
        first_at[size], at[size] = earliest, latest
        strength[size] = 0.0 if disliked else events + stars * stars if rated else max(events, other)
        intent[size] = 0.0 if strength[size] == 0 else 1.0 if rated else max(heaviest, other)
        liked, used = positive and (rated or like), rated or events > 0
        for flag, value in enumerate((seen, consumed, positive, liked, disliked, used, tagged, private)):
            flags[flag, size] = value
        size += 1
        starts[(pair >> 32) + 1] = size
    for owner in range(1, len(starts)):
        starts[owner] = max(starts[owner], starts[owner - 1])
