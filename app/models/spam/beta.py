"""Spammers as the lowest component of a beta mixture over communication reciprocity (Bouguessa 2011).

An account's reciprocity is the share of its recipients who wrote to it too. The method is here as published, and so it
accuses a newcomer with one unanswered message, and misses a ring of accounts that answer one another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import betaln, digamma, zeta

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Reason, Training
from app.models.mixtures import Mixture, fit_mixture
from app.models.spam.contacts import all_contacts
from app.models.spam.verdict import OK, SPAM, padded_rows, unjudged

MOST_COMPONENTS = 5
EDGE = 0.001  # Exact 0 and 1 have no finite density.
MOST_CONCENTRATION = 1000.0  # Tied scores would drive the likelihood to infinity.
HIGHEST_SPAM_MEAN = 0.25  # Or a clean network would always yield spammers.
MOST_SCORES = 2_000  # Past this many distinct ones, scores are rounded to three places.
BINS = 20


class Beta:
    """The beta family, with α + β at most MOST_CONCENTRATION."""

    def estimate(self, values: Array, weights: Array) -> tuple[float, ...]:
        logs, cap = (float(weights @ np.log(values)), float(weights @ np.log1p(-values))), MOST_CONCENTRATION
        alpha = brentq(lambda a: digamma(a) - digamma(cap - a) - logs[0] + logs[1], 1e-6, cap - 1e-6)
        if logs[0] - digamma(alpha) + digamma(cap) >= 0:
            return alpha, cap - alpha
        mean = weights @ values
        concentration = np.clip(mean * (1 - mean) / max(weights @ (values - mean) ** 2, 1e-12) - 1, 1e-3, cap)
        return _newton(np.array([mean, 1 - mean]) * concentration, np.array(logs))

    def log_density(self, values: Array, parameters: Array) -> Array:
        alpha, beta = parameters
        return (alpha - 1) * np.log(values) + (beta - 1) * np.log1p(-values) - betaln(alpha, beta)

    def mean(self, parameters: Array) -> float:
        return float(parameters[0] / parameters.sum())


def _newton(shape: Array, logs: Array) -> tuple[float, ...]:
    """Solve ψ(α) − ψ(α + β) = mean ln x and ψ(β) − ψ(α + β) = mean ln(1 − x). ζ(2, ·) is the derivative of ψ."""
    for _ in range(100):
        error, own = digamma(shape) - digamma(shape.sum()) - logs, zeta(2, shape)
        step = np.linalg.solve(np.diag(own) - zeta(2, shape.sum()), error)
        while (step >= shape).any():
            step /= 2
        shape = shape - step
        if (np.abs(step) < 1e-6 * shape).all():
            break
    return tuple(shape)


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
        return padded_rows(self.users, users)

    def reasons(self, world: World, user: int, now: float) -> list[Reason]:
        if self.best is None or self.judge(world, np.array([user]), now).verdict[0] != SPAM:
            return []
        text = (
            f"its reciprocity falls in the lowest of {len(self.best.shares)} groups of senders, "
            f"whose mean is {self.best.means[0]:.1%}"
        )
        return [Reason("mixture", text, [])]


def fit_beta_mixture(world: World, training: Training) -> BetaMixture:
    contacts = all_contacts(world)
    written = np.bincount(contacts.sender)
    senders = np.flatnonzero(written)
    scores = np.bincount(contacts.sender, contacts.mutual)[senders] / written[senders]
    histogram = np.bincount(np.minimum(scores * BINS + 1e-9, BINS - 1).astype(int), minlength=BINS)
    mixtures, judged = split_scores(scores)
    users = unjudged(len(written))
    users.verdict[senders], users.probability[senders] = judged.verdict, judged.probability
    return BetaMixture(users, mixtures, histogram)


def split_scores(scores: Array) -> tuple[tuple[Mixture, ...], Rows]:
    """The mixtures of 1 to 5 components, and what the one with the lowest ICL-BIC makes of each score."""
    if len(np.unique(scores)) > MOST_SCORES:
        scores = scores.round(3)
    values, places, counts = np.unique(np.clip(scores, EDGE, 1 - EDGE), return_inverse=True, return_counts=True)
    fits = (fit_mixture(Beta(), values, counts, components) for components in range(1, MOST_COMPONENTS + 1))
    mixtures = tuple(mixture for mixture in fits if mixture is not None)
    judged = unjudged(len(values))
    judged.verdict[:] = OK
    if mixtures and _accuses(best := min(mixtures, key=lambda mixture: mixture.icl_bic)):
        memberships = best.memberships(Beta(), values)
        judged.verdict[memberships.argmax(axis=1) == 0] = SPAM
        judged.probability[:] = memberships[:, 0]
    return mixtures, judged[places]


def _accuses(mixture: Mixture) -> bool:
    return len(mixture.means) > 1 and bool(mixture.means[0] < HIGHEST_SPAM_MEAN)
