"""How many people write to a sender, against how many never answer: one beta-binomial for people, one for spammers."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln, expit

from app.data.rows import Array, Rows

SPAM_CONCENTRATION = 40  # α + β. Spammers' reply rates vary by a few points only.
SPAM_RATES = (0.04, 0.1)  # The estimate is kept in this range, or the class would drift towards real senders.
USUAL_FAN_OUT = 10  # It centres the regression, and has no effect beyond the bounds.
REAL_BOUNDS = ((-4, 4), (-2, 0), (0, 1.8))  # Tighter classes would accuse people who are merely unpopular.


@dataclass(frozen=True)
class SenderClasses:
    """Both classes of senders, for counts with the columns `inbound`, `unanswered` and `fan_out`."""

    real: tuple[float, ...] = (0.0, -0.3, 1.0)
    """The log-odds of an answer at the usual fan-out, their slope in log fan-out, and the log of the concentration."""
    real_rate: float = 0.5
    spam_rate: float = SPAM_RATES[0]

    def refit(self, counts: Rows, spam: Array) -> "SenderClasses":
        """The most likely classes, if each sender is a spammer with the probability `spam`."""
        real = (1 - spam + 1e-9) / (1 - spam + 1e-9).sum()
        best = minimize(
            lambda guess: -real @ log_likelihood(counts.inbound, counts.unanswered, *_real_shape(guess, counts)),
            self.real,
            bounds=REAL_BOUNDS,
            tol=1e-6,
        )
        contacts = counts.inbound + counts.unanswered
        real_rate = float(real @ (counts.inbound / np.maximum(contacts, 1)))
        spam_rate = min(spam @ counts.inbound / (spam @ contacts + 1), real_rate / 4)
        return SenderClasses(tuple(best.x), real_rate, float(np.clip(spam_rate, *SPAM_RATES)))

    def evidence(self, counts: Rows) -> Array:
        """Each sender's log-odds for spam."""
        spam = SPAM_CONCENTRATION * self.spam_rate, SPAM_CONCENTRATION * (1 - self.spam_rate)
        outcomes = counts.inbound, counts.unanswered
        return log_likelihood(*outcomes, *spam) - log_likelihood(*outcomes, *_real_shape(self.real, counts))


def log_likelihood(hits: Array, misses: Array, alpha: Array | float, beta: Array | float) -> Array:
    """Beta-binomial, without the binomial coefficient. The counts may be fractions."""
    return betaln(hits + alpha, misses + beta) - betaln(alpha, beta)


def _real_shape(real: tuple[float, ...], counts: Rows) -> tuple[Array, Array]:
    """People who write to many are answered less often. α ≥ 1 keeps the class from piling up at zero."""
    level, slope, log_concentration = real
    rate = expit(level + slope * np.log(np.maximum(counts.fan_out, 1) / USUAL_FAN_OUT))
    return np.maximum(rate * np.exp(log_concentration), 1), (1 - rate) * np.exp(log_concentration)
