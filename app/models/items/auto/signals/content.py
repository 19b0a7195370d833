"""Content-based filtering: how well an item's words, creators, attributes and vector match those of a user's items."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.content.index import ContentIndex
from app.models.items.auto.profiles import Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData

WEIGHTINGS = (Weighting.VALUED, Weighting.RECENT, Weighting.LAST)


@dataclass(frozen=True, eq=False)
class Content(Signal):
    index: ContentIndex

    retrieval_weight: ClassVar = 0.5
    features: ClassVar = (Feature("content", 1.0), Feature("content_recent"), Feature("content_last"))

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        return cls(data.content) if len(data.content.items.ids) else None

    def candidates(self, queries: Queries) -> list[Sparse]:
        weights = queries.profiles.weights
        items = queries.profiles.plain.with_values(weights[Weighting.VALUED] + 2 * weights[Weighting.SESSION])
        return [self.index.candidates(self.index.profiles(queries.world, items), queries.seen)]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        for feature, weighting in enumerate(WEIGHTINGS):
            if (items := queries.profiles.weighted(weighting)).values.any():
                out[feature] = self.index.scores(queries.world, self.index.profiles(queries.world, items), ids)
