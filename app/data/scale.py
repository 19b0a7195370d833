"""The scale that ratings are on."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array

USUAL_SCALES = ((0, 1), (-1, 1), (1, 5), (0.5, 5), (0, 5), (1, 10), (0, 10), (-10, 10), (0, 20), (0, 100))
NEARLY_ALL = 0.995


@dataclass(frozen=True)
class Scale:
    low: float = 1.0
    high: float = 5.0

    @property
    def midpoint(self) -> float:
        """A rating under this is a dislike."""
        return (self.low + self.high) / 2


def infer_scale(values: Array) -> Scale:
    """The smallest usual scale that holds nearly all the values, or else their own range without its outliers."""
    if not len(values):
        return Scale()
    for low, high in USUAL_SCALES:
        if np.mean((values >= low) & (values <= high)) >= NEARLY_ALL:
            return Scale(float(low), float(high))
    low, high = np.quantile(values, [(1 - NEARLY_ALL) / 2, (1 + NEARLY_ALL) / 2], method="nearest").tolist()
    return Scale(low if low < high else high - 1, high)
