"""What every rating model returns, and how its confidence is defined."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array, Groups
from app.data.scale import Scale
from app.data.world import ERASED, SPAMMER, World
from app.models.shortlist import within

Numbers = NDArray[np.int32]


class Predictions(NamedTuple):
    """One place for each pair asked about. Where a model has no basis, the value is NaN and the confidence 0."""

    values: Array
    confidence: Array

    @classmethod
    def on_scale(cls, scale: Scale, values: Array, variances: Array) -> "Predictions":
        """Confidence is 1 less the expected (root mean square) error, as a share of half the scale."""
        confidence = 1 - np.sqrt(variances) / (scale.high - scale.midpoint)
        confidence = np.where(np.isnan(values), 0.0, confidence.clip(0, 1))
        return cls(values.clip(scale.low, scale.high), confidence)


class Predictor(Protocol):
    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        """Predict each `users[k]`'s rating of `items[k]`. Either may be NOBODY, or newer than the fit."""


def clipped(scale: Scale, values: Array) -> Array:
    """Ratings as the models read them: one that lies off the scale counts as the scale's end."""
    return values.astype(np.float64).clip(scale.low, scale.high)


def honest(world: World, rated: Groups) -> Groups:
    """These ratings without those of spammers and erased users."""
    barred = world.flags[rated.rows.user] & (ERASED | SPAMMER) > 0
    return only(rated, ~barred) if barred.any() else rated


def latest(rated: Groups, count: int) -> Groups:
    """At most `count` of each key's ratings, in the order that they had."""
    lengths = np.diff(rated.starts)
    if lengths.max(initial=0) <= count:
        return rated
    kept = np.ones(len(rated.rows), bool)
    for key in np.flatnonzero(lengths > count).tolist():
        first, end = rated.starts[key : key + 2]
        kept[first + np.argpartition(rated.rows.at[first:end], -count)[:-count]] = False
    return only(rated, kept)


def only(groups: Groups, kept: Array) -> Groups:
    return Groups(np.searchsorted(np.flatnonzero(kept), groups.starts), groups.rows[kept])


def sums(groups: Groups, values: Array) -> Array:
    """For each key, the sum of its rows' `values`."""
    return np.bincount(groups.owners, values, len(groups.starts) - 1).astype(np.float64, copy=False)


def each_key(keys: Array) -> Iterator[tuple[int, list[int]]]:
    """Each distinct key, with the places at which it stands."""
    places: dict[int, list[int]] = {}
    for place, key in enumerate(keys.tolist()):
        places.setdefault(key, []).append(place)
    return iter(places.items())


def fitted(array: Array, numbers: Array, default: float = 0.0) -> Array:
    """The rows of a fitted array for these numbers, and `default` for NOBODY and for those newer than the fit."""
    known = within(numbers, len(array))
    found = np.full((len(numbers), *array.shape[1:]), default, array.dtype)
    found[known] = array[numbers[known]]
    return found
