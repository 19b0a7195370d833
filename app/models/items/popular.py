"""Popularity baselines: the same list for everybody. They fit nothing, and read the live counts."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.live_counts import TOP_SIZE
from app.data.popularity import item_popularity
from app.data.rows import Array
from app.data.world import World
from app.models.base import RecQuery, Scored, Training
from app.models.shortlist import CANDIDATES


@dataclass(frozen=True, eq=False)
class Popular:
    """An item's score is the number of users who showed interest in it."""

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        counts = item_popularity(world)
        return by_count(counts.total, counts.top(), query, among)


@dataclass(frozen=True, eq=False)
class Trending:
    """The number of interested users within the query's window, or else with each weighted by their recency."""

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        counts, hours, now = item_popularity(world), query.window_hours, query.now or world.now
        if hours is None:
            return by_count(lambda ids: counts.trending(ids, now), counts.top_trending(now), query, among)
        return by_count(lambda ids: counts.within(ids, hours, now), counts.top_within(hours, now), query, among)


def by_count(count: Callable[[Array], Array], top: Array, query: RecQuery, among: Array | None) -> Scored:
    """The counts above 0 of `among`, or else of the eligible numbers with the highest, given the `top` of all."""
    ids = top if among is None else among
    if among is None and query.eligible is not None:
        ids = top[query.admits(top)]
        if len(ids) < CANDIDATES and len(top) == TOP_SIZE:
            ids = np.flatnonzero(query.eligible).astype(np.int32)
    counts = count(ids)
    return Scored(ids, counts).where(counts > 0)


def fit_popular(world: World, training: Training) -> Popular:
    return Popular()


def fit_trending(world: World, training: Training) -> Trending:
    return Trending()
