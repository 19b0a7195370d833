"""A user's parameters given their ratings, in each sample of the items: assumed-density filtering (Opper, 1998).

Each rating updates a normal belief once, as in a Kalman filter, so the cost is linear in the user's ratings.
"""

import math

import numba
import numpy as np

from app.data.rows import Array
from app.models.ratings.gibbs import WIDTH
from app.models.ratings.samples import DRAWN, IMPLIED, SMOOTHED

MEAN, ITEM, GAIN = range(WIDTH, WIDTH + 3)
"""A belief's rows after its covariance: its mean, the item in hand, and covariance × item."""


@numba.njit(cache=True, nogil=True, fastmath=True)
def forecast(
    packed: Array, steps: Array, spreads: Array, priors: Array, starts: Array, rated: Array, low: Array, high: Array,
    noise: Array, asked_starts: Array, asked: Array,
) -> tuple[Array, Array]:  # fmt: skip
    """The mean and the mean square, without noise, of each user's latent variable for each item `asked` about.

    The first three are those of `Samples`, and `priors` is (users, samples, WIDTH). User u's ratings begin at
    `starts[u]` in `rated`, `low`, `high` and `noise`, and the items asked about at `asked_starts[u]`.
    """
    samples = len(spreads)
    means, squares = np.zeros(len(asked)), np.zeros(len(asked))
    belief = np.empty((GAIN + 1, WIDTH), np.float32)
    for user in range(len(priors)):
        first, end = starts[user], starts[user + 1]
        share = np.float32(1 / math.sqrt(max(end - first, 1)))
        for sample in range(samples):
            for j in range(WIDTH):
                for k in range(WIDTH):
                    belief[j, k] = 0
                belief[j, j] = spreads[sample, j]
                belief[MEAN, j] = priors[user, sample, j]
            for entry in range(first, end):
                for k in range(WIDTH):
                    belief[MEAN, k] += share * steps[sample, IMPLIED, k] * packed[rated[entry], sample, IMPLIED, k]
            for entry in range(first, end):
                mean, variance = _project(belief, packed[rated[entry], sample, DRAWN], steps[sample, DRAWN])
                deviation = math.sqrt(variance + noise[entry])
                move, narrowing = truncate((low[entry] - mean) / deviation, (high[entry] - mean) / deviation)
                _update(belief, np.float32(move / deviation), np.float32(narrowing / deviation**2))
            for pair in range(asked_starts[user], asked_starts[user + 1]):
                mean, variance = _project(belief, packed[asked[pair], sample, SMOOTHED], steps[sample, SMOOTHED])
                means[pair] += mean / samples
                squares[pair] += (variance + mean * mean) / samples
    return means, squares


@numba.njit(cache=True, nogil=True, fastmath=True)
def truncate(low: float, high: float) -> tuple[float, float]:
    """The mean of a standard normal variable that is known to lie in an interval, and 1 less its variance."""
    mass = (math.erf(high / math.sqrt(2)) - math.erf(low / math.sqrt(2))) * math.sqrt(math.pi / 2)
    if mass < 1e-9:
        return (low if low > 0 else high), 1.0
    at_low, at_high = math.exp(-low * low / 2) / mass, math.exp(-high * high / 2) / mass
    mean = at_low - at_high
    return mean, min(mean * mean + high * at_high - low * at_low, 1.0)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _project(belief: Array, item: Array, steps: Array) -> tuple[float, float]:
    """The item's first parameter is its bias, which is added; the user's bias is multiplied by 1 instead."""
    for k in range(WIDTH):
        belief[ITEM, k] = item[k] * steps[k]
    mean, variance = belief[ITEM, 0], np.float32(0)
    belief[ITEM, 0] = 1
    for j in range(WIDTH):
        gain = np.float32(0)
        for k in range(WIDTH):
            gain += belief[j, k] * belief[ITEM, k]
        belief[GAIN, j] = gain
        mean += belief[ITEM, j] * belief[MEAN, j]
        variance += belief[ITEM, j] * gain
    return float(mean), max(float(variance), 0.0)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _update(belief: Array, move: np.float32, narrowing: np.float32) -> None:
    for j in range(MEAN + 1):
        factor = move if j == MEAN else -narrowing * belief[GAIN, j]
        for k in range(WIDTH):
            belief[j, k] += factor * belief[GAIN, k]
