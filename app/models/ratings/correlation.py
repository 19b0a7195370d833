"""Correlations between users and between items: cosines of ratings that are centred on their users' means."""

import numpy as np

from app.data.rows import Array, Groups, Rows
from app.data.world import World
from app.models.items.feedback import FEWEST_USERS
from app.models.public import are_public
from app.models.ratings.reading import centred_ratings, clipped, latest, means, without_spammers

MAX_RATERS = 500  # of one item, the latest


def item_raters(world: World, item: int) -> tuple[Rows, Groups]:
    """An item's latest ratings, `centred` on their users' means, and those users' histories."""
    raters = latest(without_spammers(world, world.ratings.by("item", np.array([item]))), MAX_RATERS).rows
    if len(raters) < FEWEST_USERS:  # Private ratings count only as an anonymous statistic.
        raters = raters[are_public(world, "ratings", raters)]
    rated = centred_ratings(world, raters.user)
    return raters.replace(centred=clipped(world.scale, raters.value) - means(rated)), rated


def pair_cosines(pairs: Array, left: Array, right: Array, size: int) -> tuple[Array, Array]:
    """For each of `size` pairs, the cosine over the values that `pairs` assigns to it, and how many those are."""
    norms = np.sqrt(np.bincount(pairs, left**2, size) * np.bincount(pairs, right**2, size))
    correlations = np.bincount(pairs, left * right, size) / np.where(norms > 0, norms, np.inf)
    return correlations, np.bincount(pairs, minlength=size)


def shrunk(correlations: Array, overlaps: Array, shrinkage: float) -> Array:
    """Weights for neighbours. Small overlaps give correlations near ±1 by chance, so they count less."""
    return np.where(overlaps >= 2, correlations.clip(0) * overlaps / (overlaps + shrinkage).clip(1), 0)


def item_correlations(world: World, item: int) -> Rows:
    """The other items that share raters with this one, ascending, with their `correlation` and the `overlap`."""
    raters, rated = item_raters(world, item)
    others, which = np.unique(rated.rows.item, return_inverse=True)
    correlations, overlaps = pair_cosines(which, raters.centred[rated.owners], rated.rows.centred, len(others))
    found = Rows(item=others, correlation=correlations, overlap=overlaps)
    return found[(others != item) & (are_public(world, "ratings", found) | (overlaps >= FEWEST_USERS))]


def values_at(keys: Array, values: Array, wanted: Array) -> Array:
    """The value of each wanted key among the ascending `keys`, or 0."""
    found, known = np.zeros(len(wanted)), np.isin(wanted, keys, kind="table")
    found[known] = values[np.searchsorted(keys, wanted[known])]
    return found
