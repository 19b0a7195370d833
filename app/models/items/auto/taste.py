"""Histories as the weighted lists of items that the signals start from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.data.rows import Array, Groups, Rows
from app.models.blend.sparse import Sparse
from app.models.items.feedback import UNRATED

LATEST = 500  # items of a history that are read
LARGE = 500_000  # records, from which a fit does with less
NEGATIVE = ("disliked", "refused")  # the profiles of poor ratings, and of `dislike` events
FADED = 0.01
DISLIKED_SHARE = 0.4  # the most that poor ratings weigh together, beside the rest
LONG_AGO = 1e12  # seconds
USUAL_RATING, RATING_SPREAD = 0.7, 0.23  # as places on the scale


@dataclass(frozen=True, eq=False)
class Taste:
    """For a batch of users, or for all. A profile holds a user's latest items, newest first, with its own weights."""

    histories: Groups

    @cached_property
    def _places(self) -> Sparse:
        """Where the latest seen items are in the histories."""
        starts, rows = self.histories.starts, self.histories.rows
        at = np.maximum(rows.at, -LONG_AGO)
        ages = at - np.maximum.reduceat(np.append(at, -LONG_AGO), starts[:-1]).repeat(starts[1:] - starts[:-1])
        return Sparse.build(starts, np.arange(len(at)), ages).where(rows.seen).top(LATEST)

    @cached_property
    def rows(self) -> Rows:
        """The history behind each entry of a profile."""
        return self.histories.rows[self._places.ids]

    @cached_property
    def latest(self) -> Sparse:
        """The profile in which everything weighs 1, liked or not."""
        return Sparse.build(self._places.starts, self.rows.item)

    @cached_property
    def _whole(self) -> Sparse:
        return Sparse.build(self.histories.starts, self.histories.rows.item)

    @cached_property
    def seen(self) -> Sparse:
        return self._whole.where(self.histories.rows.seen)

    @cached_property
    def dated(self) -> Array:
        return self.rows.at > -LONG_AGO

    @cached_property
    def ranks(self) -> Array:
        """How many items the user has had since each."""
        return (np.arange(len(self.rows)) - self.latest.starts[self.latest.owners]).astype(np.float32)

    @cached_property
    def levels(self) -> Array:
        """Ratings and the strengths of other feedback on one scale, whose spread is about 1."""
        stars = (self.rows.rating - USUAL_RATING) / RATING_SPREAD
        return np.where(self.rows.rating != UNRATED, stars, np.log(self.rows.strength + 0.02))

    @cached_property
    def surprises(self) -> Array:
        """How far each level is above the user's usual one."""
        return (self.levels - self.mean(self.levels)[self.latest.owners]).clip(-2, 2)

    @cached_property
    def plain(self) -> Sparse:
        """What the user chose. Even a poor rating tells what they go for, but it never outweighs what they liked."""
        weights = self.rows.intent
        if (let_down := self.rows.disliked & (self.rows.rating != UNRATED)).any():
            share = np.minimum(DISLIKED_SHARE * self.mean(weights) / (self.mean(let_down) + 1e-9), 1)
            weights = np.where(let_down, share[self.latest.owners], weights)
        return self.latest.with_values(weights)

    @cached_property
    def telling(self) -> Array:
        """Which users have chosen anything."""
        return self.plain.sums > 0

    @cached_property
    def profiles(self) -> dict[str, Sparse]:
        """Those that any user of the batch has."""
        rows, plain, rated = self.rows, self.plain.values, self.rows.rating != UNRATED
        weights = {
            "plain": plain,
            "valued": np.exp(self.surprises) * (rows.strength > 0),
            "recent": self.fading(0.93).values,
            "tagged": rows.tagged & ~rows.disliked,
            "disliked": rows.disliked & rated,
            "refused": rows.disliked & ~rated,
        }
        return {name: self.latest.with_values(values) for name, values in weights.items() if values.any()}

    def seen_except(self, among: Array | None) -> Sparse:
        return self.seen if among is None else self.seen.where(~np.isin(self.seen.ids, among))

    def fading(self, rate: float) -> Sparse:
        """The dated part of the plain profile, in which each item weighs `rate` times as much as the next newer one."""
        weights = np.exp(self.ranks * np.float32(np.log(rate)))
        return self.latest.with_values(self.plain.values * weights * (self.dated & (weights > FADED)))

    def mean(self, values: Array) -> Array:
        """Each user's mean of a value for each entry, drawn a little towards 0."""
        sums = np.bincount(self.latest.owners, values, len(self.latest))
        return (sums / (self.latest.lengths + 0.5)).astype(np.float32)


def of_users(histories: Groups, users: Array) -> Groups:
    """Some of a batch's histories, by their places in it."""
    firsts = histories.starts[users]
    lengths = histories.starts[users + 1] - firsts
    starts = np.append(0, lengths.cumsum())
    return Groups(starts, histories.rows[np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)])


def look_up(table: Array, ids: Array) -> Array:
    """Rows of a table whose last row serves NOBODY, and every number past the others."""
    return table.take(np.minimum(ids, len(table) - 1), axis=0)
