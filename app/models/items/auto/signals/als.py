"""Implicit ALS (Hu, Koren and Volinsky, 2008): each user is folded in afresh, and scores the others' candidates."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.arrays import Mask, fitted
from app.models.blend.fold_in import fold_in
from app.models.blend.sparse import Sparse
from app.models.items.als import factorise
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData

CONFIDENCE, PENALTY = 5.0, 20.0  # strongly regularised: the other signals have the detail


@dataclass(frozen=True, eq=False)
class Als(Signal):
    factors: Array  # (items, factors)
    gram: Array
    isolated: Mask

    features: ClassVar = (Feature("als"),)

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        plain, count = data.profiles.plain, data.config.als_factors
        confidence = plain.with_values(1 + CONFIDENCE * plain.values).where(plain.values > 0)
        if not (count and len(confidence.ids)):
            return None
        factors = factorise(confidence.to_scipy(data.size), count, PENALTY, data.training.seed)[1]
        return cls(factors, factors.T @ factors + PENALTY * np.eye(count, dtype=np.float32), data.isolated)

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        plain = queries.profiles.plain
        linked = plain.with_values(plain.values * ~self.isolated.take(plain.ids, mode="clip"))
        users = fold_in(linked, self.factors, self.gram, CONFIDENCE)
        out[0] = (fitted(self.factors, ids) @ users[..., None])[..., 0]
