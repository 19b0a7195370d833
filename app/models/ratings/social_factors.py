"""The mathematics of SocialMF (Jamali & Ester, 2010): each user's vector is drawn to those of the users they trust.

    L = weight · Σ loss(U_u·V_i, y_ui) + (λ/2)(Σ‖U_u‖² + Σ‖V_i‖²) + (λ_T/2) Σ‖U_u − Σ_v T_uv U_v‖²

L is lowered by Gauss-Newton steps on the users and the items in turn, which needs no learning rate.
"""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from app.data.rows import Array

MIN_CURVATURE = 0.02  # The logistic is flat far from 0, where a full step would overshoot.
BIAS_SCALE = 1.7  # Biases are stored this much smaller, so that the ridge holds them back less than the factors.
FIT_ITERATIONS = 3  # of conjugate gradients, in one step
FOLD_IN_STEPS = 4


@dataclass(frozen=True)
class Objective:
    """With `logistic`, the loss is the paper's, ½(σ(offset + U·V) − y)², and the vectors' first numbers are biases.

    Otherwise it is ½(U·V − y)², and every pair also costs an unweighted ½(U·V)² (Hu, Koren & Volinsky, 2008).
    That is what a list needs: it tells the items that a user would pick from those that they would pass over.
    """

    rank: int
    ridge: float  # λ
    trust: float  # λ_T
    logistic: bool
    weight: float = 1.0


@dataclass(frozen=True, eq=False)
class SocialFactors:
    objective: Objective
    offset: float
    users: Array  # (users, rank)
    items: Array  # (items, rank)
    gram: Array  # (rank, rank): what the pairs that were not observed cost a user

    def shares(self, vectors: Array, items: Array) -> Array:
        """σ(offset + U·V) for each user's vector and item's vector."""
        others, offsets = as_partners(self.objective, items, self.offset)
        return expit(offsets + np.sum(vectors * others, axis=1, dtype=np.float64))

    def fold_in(self, vectors: Array, observed: csr_array, anchors: Array, tied: Array) -> Array:
        """Refit some users' vectors to what they have done by now. `anchors` are Σ_v T_uv U_v, for those `tied`."""
        objective, pull = self.objective, self.objective.trust * tied.astype(np.float32)
        items, columns = np.unique(observed.indices, return_inverse=True)
        observed = csr_array((observed.data, columns, observed.indptr), (len(vectors), len(items)))
        others, offsets = as_partners(objective, self.items[items], self.offset)
        for _ in range(FOLD_IN_STEPS if objective.logistic else 1):
            gradient = objective.ridge * vectors + pull[:, None] * (vectors - anchors)
            curvature_bound = objective.ridge + pull
            descend(objective, observed, vectors, others, offsets, gradient, curvature_bound, self.gram, objective.rank)
        return vectors


def fit_factors(
    objective: Objective, observed: csr_array, trust: csr_array, offset: float, sweeps: int, seed: int
) -> SocialFactors:
    """`observed` holds y, users by items. Each row of `trust` sums to 1, or is empty."""
    users = np.zeros((observed.shape[0], objective.rank), np.float32)
    items = 0.1 * np.random.default_rng(seed).standard_normal((observed.shape[1], objective.rank), np.float32)
    by_item = observed.T.tocsr()
    items[np.diff(by_item.indptr) == 0] = 0
    active = np.diff(observed.indptr) > 0
    # All users step at once, so each takes a curvature that bounds the trust term's whatever the others do.
    curvature_bound = objective.ridge + 2 * objective.trust * ((np.diff(trust.indptr) > 0) + trust.sum(axis=0))
    for _ in range(sweeps):
        gradient = objective.ridge * users + objective.trust * trust_gradient(trust, users)
        partners = as_partners(objective, items, offset)
        descend(objective, observed, users, *partners, gradient, curvature_bound, _gram(objective, items))
        partners, ridge = as_partners(objective, users, offset), np.full(len(items), objective.ridge)
        descend(objective, by_item, items, *partners, objective.ridge * items, ridge, _gram(objective, users[active]))
    return SocialFactors(objective, offset, users, items, _gram(objective, items))


def trust_gradient(trust: csr_array, users: Array) -> Array:
    gaps = users - trust @ users
    gaps[np.diff(trust.indptr) == 0] = 0
    return gaps - trust.T @ gaps


def as_partners(objective: Objective, vectors: Array, offset: float) -> tuple[Array, Array]:
    """One side as the other sees it: what to multiply by, and what to add."""
    if not objective.logistic:
        return vectors, np.zeros(len(vectors), np.float32)
    partners = vectors.copy()
    partners[:, 0] = BIAS_SCALE
    return partners, offset + BIAS_SCALE * vectors[:, 0]


def descend(
    objective: Objective,
    observed: csr_array,
    vectors: Array,
    others: Array,
    offsets: Array,
    gradient: Array,
    curvature_bound: Array,
    gram: Array,
    iterations: int = FIT_ITERATIONS,
) -> None:
    """One step on `vectors`, given the priors' `gradient` and `curvature_bound`. `gradient` ends as all of ∂L."""
    pattern = observed.indptr.astype(np.int64), observed.indices.astype(np.int32, copy=False), observed.data
    loss = objective.logistic, np.float32(objective.weight)
    _descend(*pattern, *loss, vectors, others, offsets, gradient, curvature_bound.astype(np.float32), gram, iterations)


def _gram(objective: Objective, vectors: Array) -> Array:
    return np.zeros((0, 0), np.float32) if objective.logistic else vectors.T @ vectors


@numba.njit(cache=True, nogil=True, fastmath=True)
def _descend(
    starts: Array, columns: Array, targets: Array, logistic: bool, weight: np.float32, vectors: Array, others: Array,
    offsets: Array, gradient: Array, curvature_bound: Array, gram: Array, iterations: int,
) -> None:  # fmt: skip
    rank = vectors.shape[1]
    longest = np.diff(starts).max() if len(vectors) else 0
    partners = np.empty((longest, rank), np.float32)
    guesses, curvatures = np.empty(longest, np.float32), np.empty(longest, np.float32)
    work = np.empty((3, rank), np.float32)  # Conjugate gradients' residual, direction and product.
    for row in range(len(vectors)):
        first, count = starts[row], starts[row + 1] - starts[row]
        gram_rows = len(gram) if count else 0  # A row without feedback has no negatives either.
        for entry in range(count):  # In a loop of their own, the trips to memory overlap.
            column = np.uint32(columns[first + entry])
            guesses[entry] = offsets[column]
            for k in range(rank):
                partners[entry, k] = others[column, k]
        for entry in range(count):
            guess = guesses[entry] + dot(vectors, row, partners, entry)
            slope = np.float32(1)
            if logistic:
                guess = np.float32(1 / (1 + np.exp(min(-guess, 50.0))))
                slope = guess * (np.float32(1) - guess)
            curvatures[entry] = weight * max(float(slope * slope), MIN_CURVATURE)
            add(gradient, row, weight * slope * (guess - targets[first + entry]), partners, entry)
        for k in range(gram_rows):
            add(gradient, row, vectors[row, k], gram, k)
        for k in range(rank):
            work[0, k] = work[1, k] = -gradient[row, k]
        left = dot(work, 0, work, 0)
        for _ in range(iterations):
            if left < 1e-12:
                break
            for k in range(rank):
                work[2, k] = curvature_bound[row] * work[1, k]
            for k in range(gram_rows):
                add(work, 2, work[1, k], gram, k)
            for entry in range(count):
                add(work, 2, curvatures[entry] * dot(work, 1, partners, entry), partners, entry)
            length = left / dot(work, 1, work, 2)
            add(vectors, row, length, work, 1)
            add(work, 0, -length, work, 2)
            before, left = left, dot(work, 0, work, 0)
            for k in range(rank):
                work[1, k] = work[0, k] + left / before * work[1, k]


@numba.njit(cache=True, nogil=True, fastmath=True)
def dot(left: Array, left_row: int, right: Array, right_row: int) -> np.float32:
    total = np.float32(0)
    for k in range(left.shape[1]):
        total += left[left_row, k] * right[right_row, k]
    return total


@numba.njit(cache=True, nogil=True, fastmath=True)
def add(total: Array, total_row: int, factor: np.float32, term: Array, term_row: int) -> None:
    for k in range(total.shape[1]):
        total[total_row, k] += factor * term[term_row, k]
