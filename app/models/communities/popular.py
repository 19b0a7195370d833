"""The popularity baseline: the same list for everybody. It fits nothing, and reads the live counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.popularity import community_popularity
from app.data.world import World
from app.models.base import RecQuery, Scored, Training
from app.models.items.popular import by_count


@dataclass(frozen=True, eq=False)
class Popular:
    """A community's score is the number of its members."""

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        counts = community_popularity(world)
        return by_count(counts.total, counts.top(), query, among)


def fit_popular(world: World, training: Training) -> Popular:
    return Popular()
