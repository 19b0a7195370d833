"""What a list is asked for with, and what comes back."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from app.data import rules
from app.data.fields import NOBODY
from app.data.live_counts import LiveCounts
from app.data.popularity import community_popularity, item_popularity, people_popularity
from app.data.rows import Array, Mask
from app.data.tables import EntityTable
from app.data.world import World
from app.models.base import NOTHING, RecQuery, Scored

RANKED_RESULTS = 1000
"""How far a list is ranked. A cursor names every ranked result that was shown, and has to fit in an address."""


class ResultType(NamedTuple):
    """What a list holds, and which rules it keeps."""

    task: str
    table: Callable[[World], EntityTable]
    allowed: Callable[[World, int, Array, float], Mask]
    popularity: Callable[[World], LiveCounts] = people_popularity


ITEMS = ResultType("items", lambda world: world.items, rules.allowed_items, item_popularity)
POSTS = ResultType("items", lambda world: world.items, rules.allowed_posts, item_popularity)
PEOPLE = ResultType("friends", lambda world: world.users, rules.allowed_people, people_popularity)
COMMUNITIES = ResultType("communities", lambda w: w.communities, rules.allowed_communities, community_popularity)
RESULT_TYPES = {result_type.task: result_type for result_type in (ITEMS, PEOPLE, COMMUNITIES)}


class CursorState(NamedTuple):
    """How far a reader has come."""

    shown: Array = NOTHING.ids
    """The ranked results so far. The latest few are in the order shown."""
    last: int = NOBODY
    """Past the ranked results: the last number shown."""
    ceiling: float = math.inf
    """The last score shown, which no later one exceeds."""
    started: float = 0.0
    """When the first page was made; 0 on that page."""


class Page(NamedTuple):
    results: Scored
    next: CursorState | None
    pinned: Array = NOTHING.ids
    """The results that a pin or a trial put there, whatever their scores."""


class Boost(NamedTuple):
    matches: Mask  # by number
    log_factor: float
    """0 if nothing matches, so that no further candidates are scored for it."""


class Quota(NamedTuple):
    """Results that get a `share` of each page while they last. They are log-odds, best first."""

    results: Scored
    share: float


class Arrangement(NamedTuple):
    """How a page departs from the order of the scores."""

    pins: tuple[tuple[int, int], ...] = ()
    """Positions from 0, ascending, each with its item."""
    caps: tuple[tuple[str, int], ...] = ()
    """At most so many results on a page share a value of the field."""
    diversity: float = 0.0
    explore: float = 0.0
    """The share of positions for items on trial."""
    quota: Quota | None = None


FIRST_PAGE, BY_SCORE = CursorState(), Arrangement()


@dataclass(slots=True)
class ListRequest:
    result_type: ResultType
    query: RecQuery
    """Its `eligible` holds the request's filters."""
    count: int
    now: float
    cursor: CursorState = FIRST_PAGE
    excluded: Array = field(default_factory=lambda: NOTHING.ids)
    max_impressions: int | None = None
    boosts: tuple[Boost, ...] = ()
    arrangement: Arrangement = BY_SCORE
