"""The feed's scores for `kith evaluate`: those that its fit measures on the latest engagements."""

from app.data.world import World
from app.models.base import Score, Training
from app.models.feed.fit import fit_feed


def evaluate(world: World, training: Training) -> list[Score]:
    return list(fit_feed(world, training).scores)
