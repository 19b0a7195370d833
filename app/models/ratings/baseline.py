"""The mean rating, plus shrunk biases for the item and the user (Koren, 2008), from the current ratings alone.

It needs no fit, so it is what `auto` answers with until a refresh has seen a rating.
"""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array, Groups, last_of_each
from app.data.scale import infer_scale
from app.data.world import World
from app.models.ratings.predictions import Numbers, Predictions
from app.models.ratings.reading import clipped, sums, without_spammers

SAMPLE = 10_000
SHRINKAGE = 4  # in ratings


@dataclass(frozen=True, eq=False)
class BiasBaseline:
    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        sample = _sample(world)
        if not len(sample):
            return Predictions(np.full(len(users), np.nan), np.zeros(len(users)))
        # A snapshot without ratings has the default scale, which the first ratings need not be on.
        scale = world.scale if np.mean(clipped(world.scale, sample) == sample) > 0.9 else infer_scale(sample)
        sample = clipped(scale, sample)
        mean, variance = sample.mean(), sample.var() + ((scale.high - scale.low) / 2) ** 2 / len(sample)

        def bias(rated: Groups) -> tuple[Array, Array]:
            counts = np.diff(rated.starts) + SHRINKAGE
            return sums(rated, clipped(scale, rated.rows.value) - mean) / counts, SHRINKAGE / counts

        (distinct_users, user_of_pair), (distinct_items, item_of_pair) = (
            np.unique(keys, return_inverse=True) for keys in (users, items)
        )
        user_bias, user_uncertainty = bias(world.ratings.by("user", distinct_users))
        item_bias, item_uncertainty = bias(without_spammers(world, world.ratings.by("item", distinct_items)))
        variances = variance * (0.7 + 0.15 * (user_uncertainty[user_of_pair] + item_uncertainty[item_of_pair]))
        return Predictions.on_scale(scale, mean + user_bias[user_of_pair] + item_bias[item_of_pair], variances)


def _sample(world: World) -> Array:
    """The values of some of the snapshot's ratings, and of the latest that were written since and still stand."""
    recent, stored = world.ratings.recent[-SAMPLE:], world.ratings.rows.value
    recent = recent[last_of_each(recent.user, recent.item)]
    return np.concatenate([stored[:: 1 + len(stored) // SAMPLE], recent.value[~recent.removed]])
