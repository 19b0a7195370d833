"""Negative feedback: how near a candidate is to what the user rated poorly or refused."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.items.auto.lookups import neighbour_scores
from app.models.items.auto.profiles import Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.auto.signals.walks import Walks

WEIGHTINGS = np.array([Weighting.POORLY_RATED, Weighting.REFUSED])


@dataclass(frozen=True, eq=False)
class Dislikes(Signal):
    walks: Walks

    essential: ClassVar = True
    features: ClassVar = (Feature("near_poorly_rated", -1.5, -4.0), Feature("near_refused", -4.0, -4.0))

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        walks = data.signal(Walks)
        return cls(walks) if walks else None

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        neighbour_scores(queries.profiles, WEIGHTINGS, self.walks.table, ids, out)
