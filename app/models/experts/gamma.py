"""Authorities without a hand-set threshold: the upper of two gamma densities (Bouguessa, Dumoulin & Wang, 2008)."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma

from app.data.rows import Array
from app.models.mixtures import fit_mixture

MAX_SHAPE = 100.0
NO_AUTHORITIES = 2**31
"""A number of best answers that nobody has."""


@dataclass(frozen=True)
class Gamma:
    """Parameters are the shape and the scale. The cap on the shape keeps a component from collapsing onto one value."""

    max_shape: float = MAX_SHAPE

    def estimate(self, values: Array, weights: Array) -> tuple[float, ...]:
        mean = float(weights @ values)
        spread = math.log(mean) - float(weights @ np.log(values))

        def excess(shape: float) -> float:
            return math.log(shape) - digamma(shape) - spread

        shape = self.max_shape if excess(self.max_shape) >= 0 else brentq(excess, 1e-3, self.max_shape)
        return shape, mean / shape

    def log_density(self, values: Array, parameters: Array) -> Array:
        shape, scale = parameters.tolist()
        return (shape - 1) * np.log(values) - values / scale - (math.lgamma(shape) + shape * math.log(scale))

    def mean(self, parameters: Array) -> float:
        return float(parameters.prod())


def authority_cut(best_answers: Array) -> int:
    """The fewest best answers that make an authority, among users who have these positive numbers of them."""
    values, users = np.unique(best_answers, return_counts=True)
    return _cut(tuple(values.tolist()), tuple(users.tolist())) if len(values) > 1 else NO_AUTHORITIES


@lru_cache(maxsize=10_000)  # Small topics often have the same counts.
def _cut(distinct: tuple[float, ...], multiplicities: tuple[int, ...]) -> int:
    values, users = np.array(distinct), np.array(multiplicities)
    # Where most have the smallest count, a narrow component would sit on it and make authorities of all the others.
    family = Gamma(1.0 if 2 * users[0] > users.sum() else MAX_SHAPE)
    one, two = (fit_mixture(family, values, users, components) for components in (1, 2))
    if one is None or two is None or one.bic <= two.bic:
        return NO_AUTHORITIES
    upper = (values > two.means[0]) & (two.memberships(family, values)[:, 1] > 0.5)
    return int(values[upper].min(initial=NO_AUTHORITIES))
