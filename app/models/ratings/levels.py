"""Ratings as ordered levels: each is the interval of a standard normal variable that holds its share of the ratings.

This is an ordered probit link (McKelvey & Zavoina, 1975). It makes a model indifferent to the scale and to outliers,
and lets it know that nobody can rate higher than the top.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from app.data.rows import Array
from app.data.scale import Scale
from app.models.ratings.reading import clipped

MAX_LEVELS = 32
FAR = 50.0  # stands for infinity


@dataclass(frozen=True, eq=False)
class Levels:
    values: Array  # (levels,), ascending
    cuts: Array  # (levels + 1,): level k runs from cuts[k] to cuts[k + 1]

    @classmethod
    def fit(cls, scale: Scale, ratings: Array) -> "Levels":
        """The ends of the scale are levels even if nobody has used them yet."""
        ratings = clipped(scale, ratings)
        values = np.unique(ratings)
        if len(values) > MAX_LEVELS:
            values = np.quantile(ratings, (np.arange(MAX_LEVELS) + 0.5) / MAX_LEVELS, method="nearest")
        values = np.union1d(values, [scale.low, scale.high])
        counts = np.bincount(_nearest(values, ratings), minlength=len(values)) + 0.5
        cuts = ndtri(np.cumsum(counts)[:-1] / counts.sum())
        return cls(values, np.concatenate([[-FAR], cuts, [FAR]]).astype(np.float32))

    def bounds(self, ratings: Array) -> tuple[Array, Array]:
        """Where each rating's interval starts and ends."""
        levels = _nearest(self.values, ratings)
        return self.cuts[levels], self.cuts[levels + 1]

    def scores(self, ratings: Array) -> Array:
        """The mean of each rating's interval."""
        cuts = self.cuts.astype(np.float64)
        means = -np.diff(np.exp(-(cuts**2) / 2)) / np.sqrt(2 * np.pi) / np.diff(ndtr(cuts))
        return means.astype(np.float32)[_nearest(self.values, ratings)]

    def expect(self, means: Array, variances: Array) -> tuple[Array, Array]:
        """The mean and variance of the rating, given those of the latent variable."""
        chances = np.diff(ndtr((self.cuts - means[:, None]) / np.sqrt(variances)[:, None]))
        expected = chances @ self.values
        return expected, np.sum(chances * (self.values - expected[:, None]) ** 2, axis=1)


def _nearest(values: Array, ratings: Array) -> Array:
    return np.searchsorted((values[1:] + values[:-1]) / 2, ratings)
