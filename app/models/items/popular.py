"""The same list for everybody: what most users like, of all time or lately."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from app.data.world import World
from app.models.base import RecQuery, Scored, Training
from app.models.items.feedback import all_histories
from app.models.shortlist import shortlist

DAY_SECONDS = 86_400
GRAVITY = 1.5
UNKNOWN_AGE_DAYS = 20_000


@dataclass(frozen=True, eq=False)
class Chart:
    points: NDArray[np.float32]

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        return self._top if among is None else shortlist(self.points, among)

    @cached_property
    def _top(self) -> Scored:
        return shortlist(self.points)


def fit_popular(world: World, training: Training) -> Chart:
    """An item's points are the users who like it."""
    rows = all_histories(world).rows
    return Chart(np.bincount(rows.item[rows.liked], minlength=len(world.items)).astype(np.float32))


def fit_trending(world: World, training: Training) -> Chart:
    """A like counts (1 + its age in days)^−1.5. Unlike a half-life, a power suits quiet and busy sites alike."""
    rows = all_histories(world).rows
    age_days = np.clip((world.now - rows.at[rows.liked]) / DAY_SECONDS, 0, UNKNOWN_AGE_DAYS)
    return Chart(np.bincount(rows.item[rows.liked], (1 + age_days) ** -GRAVITY, len(world.items)).astype(np.float32))
