"""Mixtures of one-dimensional densities, fitted by EM from a fuzzy c-means start (Dempster et al. 1977; Bezdek 1981).

The data are distinct values with their multiplicities, so a fit costs the same for a thousand users as for a million.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.special import entr

from app.data.rows import Array

START_ROUNDS = 100
MAX_ROUNDS = 500
TOLERANCE = 1e-9  # gain in log-likelihood per point


class Family(Protocol):
    """A kind of density, such as beta or gamma. `parameters` are those of one component."""

    def estimate(self, values: Array, weights: Array) -> tuple[float, ...]:
        """The most likely parameters. The weights sum to 1."""

    def log_density(self, values: Array, parameters: Array) -> Array: ...

    def mean(self, parameters: Array) -> float: ...


@dataclass(frozen=True, eq=False)
class Mixture:
    """Components in ascending order of their means."""

    shares: Array  # (m,), sums to 1
    parameters: Array  # (m, parameters of a component)
    means: Array  # (m,)
    log_likelihood: float
    entropy: float  # of the points' memberships
    points: int

    @property
    def bic(self) -> float:
        """Lower is better (Schwarz 1978)."""
        free = self.parameters.size + len(self.shares) - 1
        return -2 * self.log_likelihood + free * float(np.log(self.points))

    @property
    def icl_bic(self) -> float:
        """BIC with a penalty for components that overlap (Biernacki, Celeux & Govaert 2000)."""
        return self.bic + 2 * self.entropy

    def memberships(self, family: Family, values: Array) -> Array:
        """The probability that each value comes from each component, as (values, m)."""
        return _expect(family, values, self.shares, self.parameters)[0]


def fit_mixture(family: Family, values: Array, counts: Array, components: int) -> Mixture | None:
    """Fit distinct `values` that occur `counts` times. None if they are too few or leave a component empty."""
    if len(values) < components:
        return None
    values, points = values.astype(np.float64), int(counts.sum())
    memberships = np.eye(components)[_nearest_centres(values, counts, components)]
    log_likelihood = -np.inf
    for _ in range(MAX_ROUNDS):
        weights = memberships.T * counts
        sizes = weights.sum(axis=1)
        if sizes.min() < TOLERANCE:
            return None
        shares = sizes / points
        parameters = np.array([family.estimate(values, row) for row in weights / sizes[:, None]])
        memberships, log_densities = _expect(family, values, shares, parameters)
        previous, log_likelihood = log_likelihood, float(counts @ log_densities)
        if log_likelihood - previous < TOLERANCE * points:
            break
    means = np.array([family.mean(row) for row in parameters])
    order = np.argsort(means, kind="stable")
    entropy = float(counts @ entr(memberships).sum(axis=1))
    return Mixture(shares[order], parameters[order], means[order], log_likelihood, entropy, points)


def _expect(family: Family, values: Array, shares: Array, parameters: Array) -> tuple[Array, Array]:
    """Each value's memberships, and its log density under the whole mixture."""
    joint = np.log(shares) + np.column_stack([family.log_density(values, row) for row in parameters])
    total = np.logaddexp.reduce(joint, axis=1)
    return np.exp(joint - total[:, None]), total


def _nearest_centres(values: Array, counts: Array, components: int) -> Array:
    """Fuzzy c-means from evenly spaced centres, then each value's nearest centre."""
    centres = np.linspace(values.min(), values.max(), components)
    for _ in range(START_ROUNDS):
        closeness = 1 / np.maximum((values[:, None] - centres) ** 2, 1e-200)  # A value may lie on a centre.
        weights = (closeness / closeness.sum(axis=1, keepdims=True)) ** 2 * counts[:, None]
        totals = weights.sum(axis=0)
        np.divide(values @ weights, totals, out=centres, where=totals > 0)
    return np.abs(values[:, None] - centres).argmin(axis=1)
