"""`auto`: a Bayesian factorisation machine (Freudenthaler, Schmidt-Thieme & Rendle, 2011), with nothing to tune.

The model keeps samples of the items alone. A user is folded in from their current ratings and ties when asked about.
"""

import math
from dataclasses import dataclass
from itertools import islice

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.scale import Scale
from app.data.world import World
from app.models.arrays import fitted
from app.models.base import Training
from app.models.ratings.baseline import BiasBaseline
from app.models.ratings.features import describe, log_count
from app.models.ratings.gibbs import BlockState, run_chain
from app.models.ratings.kalman import forecast
from app.models.ratings.levels import Levels
from app.models.ratings.predictions import Numbers, Predictions
from app.models.ratings.reading import latest, sums, without_spammers
from app.models.ratings.samples import Samples
from app.models.ratings.trust import trusted

MIN_RATINGS = 20  # Fewer say too little even about the scale.
MIN_SWEEPS, MAX_SWEEPS = 32, 200
WORK = 60_000_000  # ratings × sweeps, between those bounds
MAX_STRIDE = 4  # It halves a sweep's time, for under 1% in RMSE.
MIN_SAMPLES, MAX_SAMPLES = 2, 12
ITEM_SAMPLES = 3_200_000  # items × samples, of 48 bytes each
MAX_HISTORY = 3_000  # ratings of one user
USER_NOISE_SHAPE, ITEM_NOISE_SHAPE = 8.0, 16.0
"""Of the gamma priors on noise precision: it takes twice as many ratings to show that one is unusually erratic."""


@dataclass(frozen=True, eq=False)
class BayesianFM:
    """The last of the samples' items stands for all that the fit did not see."""

    scale: Scale
    levels: Levels
    samples: Samples
    was_rated: Array  # (items + 1,)

    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        samples, order = self.samples, np.argsort(users, kind="stable")
        distinct_users, firsts = np.unique(users[order], return_index=True)
        rated = latest(world.ratings.by("user", distinct_users), MAX_HISTORY)
        seen, asked = self._item_rows(rated.rows.item), self._item_rows(items)
        user_noise = fitted(samples.user_noise, distinct_users, 1.0)
        means, squares = np.empty((2, len(users)))
        means[order], squares[order] = forecast(
            samples.packed,
            samples.steps,
            samples.spreads,
            self._priors(world, distinct_users, np.diff(rated.starts)),
            rated.starts,
            seen,
            *self.levels.bounds(rated.rows.value),
            user_noise[rated.owners] * samples.item_noise[seen]
            + samples.item_uncertainty[seen] * ~self.was_rated[seen],
            np.append(firsts, len(users)),
            asked[order],
        )
        noise = fitted(samples.user_noise, users, 1.0) * samples.item_noise[asked] + samples.item_uncertainty[asked]
        expected = self.levels.expect(means + self._new_item_biases(world, items, asked), squares - means**2 + noise)
        return Predictions.on_scale(self.scale, *expected)

    def warm_up(self, world: World) -> None:
        self.predict(world, np.zeros(1, np.int32), np.zeros(1, np.int32))

    def _item_rows(self, items: Array) -> Array:
        unseen = len(self.was_rated) - 1
        return np.where(items == NOBODY, unseen, np.minimum(items, unseen)).astype(np.int32, copy=False)

    def _priors(self, world: World, users: Array, counts: Array) -> Array:
        activity = self.samples.activity
        priors = activity[:, 0] + activity[:, 1] * log_count(counts)[:, None, None]
        ties = trusted(world, users, 1.0)
        pull = sums(ties, fitted(self.samples.influence, ties.rows.other)) / np.sqrt(np.diff(ties.starts).clip(1))
        priors[:, :, 0] += pull[:, None] * world.semantics.ratings.public  # It is learned from others' ratings.
        return priors

    def _new_item_biases(self, world: World, items: Array, rows: Array) -> Array:
        """(items,): for those that had no rating at the fit, the bias that their ratings since give them."""
        biases, fresh = np.zeros(len(items)), ~self.was_rated[rows]
        if fresh.any():
            distinct, which = np.unique(items[fresh], return_inverse=True)
            rated = without_spammers(world, world.ratings.by("item", distinct))
            expected = self.samples.biases(self._item_rows(distinct)) + self.samples.activity[:, 0, 0].mean()
            gaps = self.levels.scores(rated.rows.value) - expected[rated.owners]
            biases[fresh] = (sums(rated, gaps) / (np.diff(rated.starts) + 1 / self.samples.item_uncertainty[-1]))[which]
        return biases


def fit_bayesian_fm(world: World, training: Training) -> BayesianFM | BiasBaseline:
    ratings, rng = world.ratings.rows, np.random.default_rng(training.seed)
    if len(ratings) < MIN_RATINGS:
        return BiasBaseline()
    levels = Levels.fit(world.scale, ratings.value)
    user_features, item_features = describe(world)
    users = BlockState(ratings.user, user_features, USER_NOISE_SHAPE, rng)
    items = BlockState(ratings.item, item_features, ITEM_NOISE_SHAPE, rng)
    burn_in, count, sweeps_each = _schedule(len(ratings), len(world.users), len(world.items))
    stride = _stride(len(ratings) + len(world.users) + len(world.items))
    chain = islice(run_chain(users, items, *levels.bounds(ratings.value), stride), burn_in, None)
    return BayesianFM(world.scale, levels, Samples.collect(chain, users, items, count, sweeps_each), items.counts > 0)


def _stride(size: int) -> int:
    """Where even MIN_SWEEPS cost more than WORK, each sweep draws only a share of the minor factors."""
    return min(math.ceil(size * MIN_SWEEPS / WORK), MAX_STRIDE)


def _schedule(ratings: int, users: int, items: int) -> tuple[int, int, int]:
    """The sweeps to discard, the samples to keep and the sweeps in each."""
    sweeps = int(np.clip(min(WORK // (ratings + users + items), ratings // 200), MIN_SWEEPS, MAX_SWEEPS))
    kept = sweeps - max(sweeps // 5, 14)
    count = int(np.clip(min(ITEM_SAMPLES // items, kept // 3), MIN_SAMPLES, MAX_SAMPLES))
    return sweeps - kept // count * count, count, kept // count
