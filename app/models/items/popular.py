"""The same list for everybody: what most users like."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.world import World
from app.models.base import Scored, Seeker, Training
from app.models.shortlist import shortlist


@dataclass(frozen=True, eq=False)
class Chart:
    points: NDArray[np.float32]

    def recommend(self, world: World, seeker: Seeker, among: NDArray[np.int32] | None = None) -> Scored:
        return self._top if among is None else shortlist(self.points, among)

    @cached_property
    def _top(self) -> Scored:
        return shortlist(self.points)


def fit_popular(world: World, training: Training) -> Chart:
    ratings = world.ratings.rows
    liked = ratings.item[ratings.value >= world.scale.midpoint]
    return Chart(np.bincount(liked, minlength=len(world.items)).astype(np.float32))
