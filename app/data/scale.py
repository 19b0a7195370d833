"""The scale that ratings are on."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Rows
from app.data.sets import distinct

USUAL_SCALES = (
    ((0, 1), (-1, 1)),
    ((1, 5), (0.5, 5), (0, 5)),
    ((1, 10), (0, 10)),
    ((-10, 10),),
    ((0, 20),),
    ((0, 100),),
)
"""In families that differ at the lower end only. The last of each holds the others."""
NEARLY_ALL = 0.995
OUTLIER_SHARE = 0.1
"""Honest ratings crowd a scale's top, so on the next larger scale far more than this would lie beyond a smaller one."""
SAMPLE = 1_000_000


@dataclass(frozen=True)
class Scale:
    low: float = 1.0
    high: float = 5.0

    @property
    def midpoint(self) -> float:
        """A rating under this is a dislike."""
        return (self.low + self.high) / 2


def infer_scale(values: Array, users: Array | None = None) -> Scale:
    """The smallest usual scale that holds the ratings but for outliers, or else their own range without its tails.

    Without `users`, each rating is taken to be another user's.
    """
    if not len(values):
        return Scale()
    sample = Rows(value=values, user=np.arange(len(values)) if users is None else users)[:: len(values) // SAMPLE + 1]
    weights = 1 / np.bincount(sample.user)[sample.user]  # Every user counts the same.
    for family in USUAL_SCALES:
        inside = _within(sample.value, *family[-1])
        if inside.mean() >= NEARLY_ALL or _are_outliers(sample, weights, ~inside, Scale(*family[-1])):
            kept = sample.value[inside]
            return next(Scale(*map(float, ends)) for ends in family if _within(kept, *ends).mean() >= NEARLY_ALL)
    low, high = np.quantile(sample.value, [(1 - NEARLY_ALL) / 2, (1 + NEARLY_ALL) / 2], method="nearest").tolist()
    return Scale(low if low < high else high - 1, high)


def _within(values: Array, low: float, high: float) -> Array:
    return (values >= low) & (values <= high)


def _are_outliers(ratings: Rows, weights: Array, outside: Array, scale: Scale) -> bool:
    """Whether the ratings outside a scale are few, or one user's, while the rest make use of it."""
    inside = ratings.value[~outside]
    if inside.max(initial=scale.low) <= scale.midpoint:
        return False
    if scale.high <= 1 and inside.min() == 1:  # These may be single stars.
        return False
    share = weights[outside].sum() / weights.sum()
    return bool(share <= OUTLIER_SHARE or (share < 0.5 and len(distinct(ratings.user[outside])) == 1))
