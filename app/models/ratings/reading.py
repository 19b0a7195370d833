"""Ratings as the models read them, in groups by user or by item."""

import numpy as np

from app.data.rows import Array, Groups, Rows
from app.data.scale import Scale
from app.data.world import UNCOUNTED, World
from app.models.public import are_public

MAX_HISTORY = 1_000  # ratings of one user, the latest


def clipped(scale: Scale, values: Array) -> Array:
    """A rating that lies off the scale counts as the scale's end."""
    return values.astype(np.float64).clip(scale.low, scale.high)


def centred_ratings(world: World, users: Array, seen_by: int | None = None) -> Groups:
    """Each user's latest ratings in the order of the items, with their values clipped, and `centred` on their mean.

    With `seen_by`, only that user's private ratings are read.
    """
    rated = world.ratings.by("user", users)
    if seen_by is not None:
        rated = rated.where(are_public(world, "ratings", rated.rows) | (rated.rows.user == seen_by))
    rated = latest(rated, MAX_HISTORY)
    rated = Groups(rated.starts, Rows(item=rated.rows.item, value=clipped(world.scale, rated.rows.value)))
    return Groups(rated.starts, rated.rows.replace(centred=rated.rows.value - means(rated)[rated.owners]))


def without_spammers(world: World, rated: Groups) -> Groups:
    """These ratings without those of spammers and erased users."""
    return rated.where(world.flags[rated.rows.user] & UNCOUNTED == 0)


def latest(rated: Groups, count: int) -> Groups:
    """At most `count` of each key's ratings, in the order that they had."""
    lengths = np.diff(rated.starts)
    if lengths.max(initial=0) <= count:
        return rated
    kept = np.ones(len(rated.rows), bool)
    for key in np.flatnonzero(lengths > count).tolist():
        first, end = rated.starts[key : key + 2]
        kept[first + np.argpartition(rated.rows.at[first:end], -count)[:-count]] = False
    return rated.where(kept)


def sums(groups: Groups, values: Array) -> Array:
    """For each key, the sum of its rows' `values`."""
    return np.bincount(groups.owners, values, len(groups.starts) - 1).astype(np.float64, copy=False)


def means(rated: Groups) -> Array:
    """Each key's mean rating, or 0 if it has none."""
    return sums(rated, rated.rows.value) / np.diff(rated.starts).clip(1)
