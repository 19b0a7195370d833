"""What every rating model returns, and how its confidence is defined."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.scale import Scale
from app.data.world import World

Numbers = NDArray[np.int32]


class Predictions(NamedTuple):
    """(pairs,) arrays. Where a model has no basis, the value is NaN and the confidence 0."""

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


def each_key(keys: Array) -> Iterator[tuple[int, list[int]]]:
    """Each distinct key, with the positions of the pairs that have it."""
    pairs: dict[int, list[int]] = {}
    for pair, key in enumerate(keys.tolist()):
        pairs.setdefault(key, []).append(pair)
    return iter(pairs.items())
