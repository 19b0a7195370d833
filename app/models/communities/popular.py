"""The same list for everybody: the communities with the most members."""

import numpy as np

from app.data.world import World
from app.models.base import Training
from app.models.items.popular import Chart


def fit_popular(world: World, training: Training) -> Chart:
    return Chart(np.bincount(world.memberships.rows.community, minlength=len(world.communities)).astype(np.float32))
