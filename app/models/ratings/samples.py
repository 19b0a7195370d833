"""What is kept of the Gibbs chain: a few samples of the items, at one byte a number."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from app.data.rows import Array
from app.models.ratings.features import ACTIVITY, LINKS, TIES
from app.models.ratings.gibbs import WIDTH, BlockState

DRAWN, IMPLIED, SMOOTHED = range(3)
"""An item's three vectors in a sample: its parameters in one sweep, from which a user who rated it is folded in; what
having rated it says about a user; and its mean over the sweeps around that one, from which its rating is predicted.
Folding a user in from means would overfit, and predicting from single sweeps would need many more samples.
"""


@dataclass(frozen=True, eq=False)
class Samples:
    packed: Array  # (items, samples, 3, WIDTH), in `steps`
    steps: Array  # (samples, 3, WIDTH)
    activity: Array  # (samples, 2, WIDTH): the weights of a user's ACTIVITY features
    spreads: Array  # (samples, WIDTH): the variances of a user's own parts
    influence: Array  # (users,): what trusting this user says about another's bias
    user_noise: Array  # (users,), as a multiple of the item's
    item_noise: Array  # (items,), a variance
    item_uncertainty: Array  # (items,): the variance of the item's own parts, as it bears on a rating

    @classmethod
    def collect(
        cls, chain: Iterator[float], users: BlockState, items: BlockState, count: int, sweeps_each: int
    ) -> "Samples":
        user_count, item_count = len(users.counts), len(items.counts)
        shapes = (count, 3, WIDTH), (count, 2, WIDTH), (count, WIDTH), user_count, user_count, item_count, item_count
        kept = cls(np.empty((item_count, count, 3, WIDTH), np.int8), *(np.zeros(shape, np.float32) for shape in shapes))
        for sample in range(count):
            smoothed = np.zeros_like(items.vectors)
            for sweep, precision in enumerate(islice(chain, sweeps_each)):
                smoothed += items.vectors / sweeps_each
                kept._add_to_means(users, items, precision, 1 / (count * sweeps_each))
                if sweep == sweeps_each // 2:
                    kept._pack(sample, DRAWN, items.vectors)
                    kept._pack(sample, IMPLIED, users.weights[LINKS])
                    kept.activity[sample] = users.weights[ACTIVITY].T
                    kept.spreads[sample] = 1 / users.precisions[:, -1]
            kept._pack(sample, SMOOTHED, smoothed)
        return kept

    def biases(self, items: Array) -> Array:
        return np.mean(self.packed[items, :, SMOOTHED, 0] * self.steps[:, SMOOTHED, 0], axis=1)

    def _pack(self, sample: int, role: int, vectors: Array) -> None:
        self.steps[sample, role] = np.maximum(np.abs(vectors).max(axis=1), 1e-9) / 127
        self.packed[:, sample, role] = np.rint(vectors.T / self.steps[sample, role])

    def _add_to_means(self, users: BlockState, items: BlockState, precision: float, share: float) -> None:
        own = 1 / items.precisions[:, -1]
        uncertainty = own[0] + own[1:] @ np.einsum("ku,ku->k", users.vectors[1:], users.vectors[1:]) / len(users.counts)
        self.influence[:] += share * users.weights[TIES][0]
        self.user_noise[:] += share / users.noise_precision
        self.item_noise[:] += share / (precision * items.noise_precision)
        self.item_uncertainty[:] += share / (1 / uncertainty + precision * items.counts)
