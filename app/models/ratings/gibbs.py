"""Gibbs sampling for a Bayesian factorisation machine with blocks (Rendle, 2012 and 2013).

A rating's latent variable (see `levels`) is user bias + item bias + user factors · item factors + noise. Each of a
user's or an item's parameters is a weighted sum of its features plus a part of its own, and each has its own noise
level. The features' weights are drawn with the own parts integrated out, which mixes far faster than taking turns.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numba
import numpy as np
from scipy.sparse import csr_array

from app.data.rows import Array

WIDTH = 16  # A bias and 15 factors.
LEADING = 3  # the bias and two factors, which explain most
WEIGHT_PRECISION = 60.0
OWN_PRECISIONS = (8.0, 5.0, 15.0, *[30.0] * (WIDTH - LEADING))
"""Where the precisions start. Two factors start low, or sparse data would never reveal even a strong split in taste."""
RESIDUAL, RESIDUAL_PRECISION = range(2)
"""The columns of what features are regressed on. Side by side, both cost one trip to memory."""
FIXED_PRECISION_SWEEPS = 8  # Precisions that are learned from a random start switch the factors off.


@dataclass(frozen=True, eq=False)
class Features:
    """A group of features whose weights share a prior."""

    members: csr_array  # (features, users or items)
    width: int = WIDTH  # 1 if they bear on the bias alone


class PendingUpdate(NamedTuple):
    """A draw that the errors do not reflect yet. The next draw applies it, which saves a pass over the ratings."""

    change: Array  # of one side's parameter
    partner: Array  # the other side's parameter, which the ratings multiply it by


class BlockState:
    """The sampler's state for the users, or for the items. Each has WIDTH parameters: a bias, then factors."""

    def __init__(self, owners: Array, groups: list[Features], noise_shape: float, rng: np.random.Generator) -> None:
        size = groups[0].members.shape[1]
        self.owners, self.groups, self.noise_shape, self.rng = owners, groups, noise_shape, rng
        self.counts = np.bincount(owners, minlength=size)
        self.vectors = np.zeros((WIDTH, size), np.float32)
        self.priors = np.zeros((WIDTH, size), np.float32)
        """The part of `vectors` that the features give."""
        self.weights = [np.zeros((group.width, group.members.shape[0]), np.float32) for group in groups]
        self.precisions = np.column_stack([np.full((WIDTH, len(groups)), WEIGHT_PRECISION), OWN_PRECISIONS])
        """For each parameter, those of the groups' weights, and last that of the own parts."""
        self.noise_precision = np.ones(size, np.float32)
        """The precision of each one's noise, as a multiple of the global one."""

    def draw(
        self, k: int, other: "BlockState", noise_precision: Array, errors: Array, last: PendingUpdate, learn: bool
    ) -> PendingUpdate:
        """Draw everybody's k-th parameter, after applying the other side's `last` update to `errors`."""
        partner = other.vectors[k] if k else np.ones_like(other.vectors[k])
        curvature, slope = _likelihood_terms(self.owners, other.owners, partner, noise_precision, errors, last).T.copy()
        own_precision = np.float32(self.precisions[k, -1])
        precision = curvature + own_precision
        before = self.vectors[k] + slope / np.maximum(curvature, 1e-12) - self.priors[k]
        regressed = np.stack([before, curvature * own_precision / precision], axis=1)
        for g, group in enumerate(self.groups):
            if k < group.width:
                members, weights = group.members, self.weights[g][k]
                noise = self.rng.standard_normal(len(weights), np.float32)
                parts = members.indptr, members.indices, members.data
                learned = _draw_weights(*parts, regressed, weights, self.precisions[k, g], noise)
                if learn:
                    self.precisions[k, g] = _precision(self.precisions[k, g], *learned)
        residuals = regressed[:, RESIDUAL]
        self.priors[k] += before - residuals
        determined = curvature / precision
        own = determined * residuals
        deviation = self.rng.standard_normal(len(own), np.float32) * (self.counts > 0) / np.sqrt(precision)
        change = self.priors[k] + own + deviation - self.vectors[k]
        self.vectors[k] += change
        if learn:
            self.precisions[k, -1] = _precision(float(own_precision), float(determined.sum()), float(own @ own))
        return PendingUpdate(change, partner)

    def draw_noise_precision(self, squares: Array) -> None:
        rates = self.noise_shape + _totals(self.owners, squares, len(self.counts)) / 2
        self.noise_precision = (self.rng.standard_gamma(self.noise_shape + self.counts / 2) / rates).astype(np.float32)


def run_chain(users: BlockState, items: BlockState, low: Array, high: Array, stride: int) -> Iterator[float]:
    """Sweep over both sides without end, and after each sweep yield the global precision of the noise.

    A sweep draws the LEADING parameters, and of the others every `stride`-th, in rotation.
    """
    rng, global_precision = users.rng, 1.5
    items.vectors[1:] = 0.1 * rng.standard_normal(items.vectors[1:].shape, np.float32) * (items.counts > 0)
    latents, noise_precision = np.float32(0).clip(low, high), np.full(len(low), global_precision, np.float32)
    errors = latents.copy()
    for sweep in count():
        # Slice sampling takes an exponential draw for the height, and a uniform one within the slice.
        depths, shares = rng.standard_exponential(len(low), np.float32), rng.random(len(low), np.float32)
        _draw_latents(low, high, noise_precision, depths, shares, latents, errors)
        pending = PendingUpdate(np.zeros_like(items.vectors[0]), users.vectors[0])
        for k in (*range(LEADING), *range(LEADING + sweep % stride, WIDTH, stride)):
            for side, other in ((users, items), (items, users)):
                pending = side.draw(k, other, noise_precision, errors, pending, sweep >= FIXED_PRECISION_SWEEPS)
        errors -= pending.change[items.owners] * pending.partner[users.owners]
        squares = errors**2
        users.draw_noise_precision(global_precision * squares * items.noise_precision[items.owners])
        noise_precision = users.noise_precision[users.owners]
        items.draw_noise_precision(global_precision * squares * noise_precision)
        noise_precision *= items.noise_precision[items.owners]
        rate = 2 + np.sum(squares * noise_precision, dtype=np.float64) / 2
        global_precision = float(rng.gamma(3 + len(low) / 2) / rate)
        noise_precision *= global_precision
        yield global_precision


def _precision(before: float, determined: float, squares: float) -> float:
    """Half of MacKay's (1992) update, from the number of well-determined weights and their means' squares.

    Drawing the precision instead would take hundreds of sweeps to move it where most weights have little evidence.
    """
    return (before * (determined + 2) / (squares + 0.02)) ** 0.5


@numba.njit(cache=True, nogil=True, fastmath=True)
def _draw_latents(
    low: Array, high: Array, noise_precision: Array, depths: Array, shares: Array, latents: Array, errors: Array
) -> None:
    """Move each rating's latent variable within its level, by slice sampling (Damien & Walker, 2001)."""
    for rating in range(len(latents)):
        mean = latents[rating] - errors[rating]
        half_width = np.sqrt(errors[rating] ** 2 + np.float32(2) * depths[rating] / noise_precision[rating])
        start, end = max(low[rating], mean - half_width), min(high[rating], mean + half_width)
        latents[rating] = start + shares[rating] * (end - start)
        errors[rating] = latents[rating] - mean


@numba.njit(cache=True, nogil=True, fastmath=True)
def _likelihood_terms(
    owners: Array, others: Array, partner: Array, noise_precision: Array, errors: Array, last: PendingUpdate
) -> Array:
    """The curvature and the slope of each owner's likelihood, side by side."""
    sums = np.zeros((len(last.partner), 2), np.float32)
    current, curvature, slope = np.uint32(0), np.float32(0), np.float32(0)
    for rating in range(len(owners)):
        owner, other = np.uint32(owners[rating]), np.uint32(others[rating])
        if owner != current:  # Through a run of one owner's ratings, the sums need not wait for memory.
            current, curvature, slope = owner, sums[owner, 0], sums[owner, 1]
        error = errors[rating] - last.change[other] * last.partner[owner]
        weighted = noise_precision[rating] * partner[other]
        curvature += weighted * partner[other]
        slope += weighted * error
        errors[rating], sums[owner, 0], sums[owner, 1] = error, curvature, slope
    return sums


@numba.njit(cache=True, nogil=True)
def _totals(owners: Array, values: Array, size: int) -> Array:
    """As np.bincount, which would first copy both arrays at twice their size."""
    totals = np.zeros(size)
    for rating in range(len(owners)):
        totals[np.uint32(owners[rating])] += values[rating]
    return totals


@numba.njit(cache=True, nogil=True)
def _draw_weights(
    starts: Array, members: Array, values: Array, regressed: Array, weights: Array, prior: float, noise: Array
) -> tuple[float, float]:
    """Regress the residuals on one feature after another. Returns what `_precision` takes."""
    determined = squares = 0.0
    for feature in range(len(weights)):
        first, end = np.uint32(starts[feature]), np.uint32(starts[feature + 1])
        if first == end:
            continue
        curvature = slope = np.float32(0)
        for entry in range(first, end):
            weighted = values[entry] * regressed[np.uint32(members[entry]), RESIDUAL_PRECISION]
            curvature += weighted * values[entry]
            slope += weighted * regressed[np.uint32(members[entry]), RESIDUAL]
        mean = (slope + curvature * weights[feature]) / (curvature + prior)
        change = np.float32(mean + noise[feature] / np.sqrt(curvature + prior) - weights[feature])
        weights[feature] += change
        for entry in range(first, end):
            regressed[np.uint32(members[entry]), RESIDUAL] -= change * values[entry]
        determined += float(curvature / (curvature + prior))
        squares += mean * mean
    return determined, squares
