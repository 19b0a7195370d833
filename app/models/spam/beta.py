"""Spammers as the lowest component of a beta mixture over communication reciprocity (Bouguessa 2011).

An account's reciprocity is the share of its recipients who wrote to it too. The method is here as published, and so it
accuses a newcomer with one unanswered message, and misses a ring of accounts that answer one another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, digamma, zeta

from app.data.rows import Array, Rows
from app.data.sets import distinct
from app.data.world import World
from app.models.base import Reason, Training
from app.models.mixtures import Mixture, fit_mixture
from app.models.spam.contacts import all_contacts, reply_counts
from app.models.spam.verdict import OK, SPAM, fitted_verdicts, unjudged

MAX_COMPONENTS = 5
EDGE = 0.001  # Exact 0 and 1 have no finite density.
MAX_CONCENTRATION = 1000.0  # Tied scores would drive the likelihood to infinity.
HIGHEST_SPAM_MEAN = 0.25  # Or a clean network would always yield spammers.
MAX_SCORES = 2_000  # Past this many distinct ones, scores are rounded to three decimals.
BINS = 20


class Beta:
    """The beta family, with α + β at most MAX_CONCENTRATION."""

    def estimate(self, values: Array, weights: Array) -> tuple[float, ...]:
        logs, cap = (float(weights @ np.log(values)), float(weights @ np.log1p(-values))), MAX_CONCENTRATION
        alpha = brentq(lambda a: digamma(a) - digamma(cap - a) - logs[0] + logs[1], 1e-6, cap - 1e-6)
        if logs[0] - digamma(alpha) + digamma(cap) >= 0:
            return alpha, cap - alpha
        mean = float(weights @ values)
        concentration = min(mean * (1 - mean) / float(weights @ (values - mean) ** 2) - 1, cap)
        return _newton(mean * concentration, (1 - mean) * concentration, logs)

    def log_density(self, values: Array, parameters: Array) -> Array:
        alpha, beta = parameters
        return (alpha - 1) * np.log(values) + (beta - 1) * np.log1p(-values) - betaln(alpha, beta)

    def mean(self, parameters: Array) -> float:
        return float(parameters[0] / parameters.sum())


def _newton(alpha: float, beta: float, logs: tuple[float, float]) -> tuple[float, float]:
    """Solve ψ(α) − ψ(α + β) = mean ln x and ψ(β) − ψ(α + β) = mean ln(1 − x). ζ(2, ·) is the derivative of ψ."""
    for _ in range(100):
        points = np.array([alpha, beta, alpha + beta])
        psi, (own_a, own_b, both) = digamma(points).tolist(), zeta(2, points).tolist()
        error_a, error_b = psi[0] - psi[2] - logs[0], psi[1] - psi[2] - logs[1]
        determinant = own_a * own_b - both * (own_a + own_b)
        step_a = ((own_b - both) * error_a + both * error_b) / determinant
        step_b = ((own_a - both) * error_b + both * error_a) / determinant
        while step_a >= alpha or step_b >= beta:
            step_a, step_b = step_a / 2, step_b / 2
        alpha, beta = alpha - step_a, beta - step_b
        if abs(step_a) < 1e-5 * alpha and abs(step_b) < 1e-5 * beta:
            break
    return alpha, beta


@dataclass(frozen=True, eq=False)
class BetaMixture:
    users: Rows
    """By user number: `verdict` and `probability`."""
    mixtures: tuple[Mixture, ...]
    """One for each number of components that could be fitted."""
    histogram: Array
    """Senders by reciprocity, in BINS equal steps from 0 to 1."""

    @property
    def best(self) -> Mixture | None:
        return min(self.mixtures, key=lambda mixture: mixture.icl_bic, default=None)

    @property
    def accuses(self) -> bool:
        """Whether the lowest component is taken for spammers."""
        return self.best is not None and _accuses(self.best)

    def judge(self, world: World, users: Array, now: float) -> Rows:
        return fitted_verdicts(self.users, users).replace(since=np.zeros(len(users)))

    def candidates(self, world: World, now: float) -> Array:
        return np.flatnonzero(self.users.verdict == SPAM)

    def reasons(self, world: World, users: Array, now: float) -> list[list[Reason]]:
        if self.best is None:
            return [[] for _ in users]
        groups, mean = len(self.best.means), self.best.means[0]
        text = f"its reciprocity falls in the lowest of {groups} groups of senders, whose mean is {mean:.1%}"
        return [[Reason("mixture", text, [])] if code == SPAM else [] for code in self.judge(world, users, now).verdict]


def fit_beta_mixture(world: World, training: Training) -> BetaMixture:
    contacts = all_contacts(world)
    senders = distinct(contacts.sender)
    counts = reply_counts(contacts, senders)
    scores = counts.replied / counts.written
    histogram = np.bincount(np.minimum(scores * BINS + 1e-9, BINS - 1).astype(int), minlength=BINS)
    mixtures, judged = split_scores(scores)
    users = unjudged(int(senders.max(initial=-1)) + 1)
    users.verdict[senders], users.probability[senders] = judged.verdict, judged.probability
    return BetaMixture(users, mixtures, histogram)


def split_scores(scores: Array) -> tuple[tuple[Mixture, ...], Rows]:
    """The mixtures of 1 to 5 components, and what the one with the lowest ICL-BIC makes of each score."""
    if len(np.unique(scores)) > MAX_SCORES:
        scores = scores.round(3)
    values, positions, counts = np.unique(np.clip(scores, EDGE, 1 - EDGE), return_inverse=True, return_counts=True)
    fits = (fit_mixture(Beta(), values, counts, components) for components in range(1, MAX_COMPONENTS + 1))
    mixtures = tuple(mixture for mixture in fits if mixture is not None)
    judged = unjudged(len(values))
    judged.verdict[:] = OK
    if mixtures and _accuses(best := min(mixtures, key=lambda mixture: mixture.icl_bic)):
        memberships = best.memberships(Beta(), values)
        judged.verdict[memberships.argmax(axis=1) == 0] = SPAM
        judged.probability[:] = memberships[:, 0]
    return mixtures, judged[positions]


def _accuses(mixture: Mixture) -> bool:
    return len(mixture.means) > 1 and bool(mixture.means[0] < HIGHEST_SPAM_MEAN)
