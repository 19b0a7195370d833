"""A/B statistics on events per list, with the user as the unit, which stay valid however often they are looked at.

The interval is that of the mixture sequential probability ratio test (Johari, Pekelis and Walsh, "Always Valid
Inference", 2015), on the logarithm of two arms' ratio of rates. Its variance comes from buckets of users, by the delta
method (Deng, Knoblich and Lu, 2018).
"""

from typing import NamedTuple

import numpy as np

from app.data.rows import Array

ERROR_RATE = 0.05
EFFECT_SPREADS = {0.1: 0.8, 1.0: 0.2}
"""The normal priors on the log ratio, with their shares of the error rate: most lifts are small, and a few huge."""
FEWEST_BUCKETS = 30
"""With lists in fewer, an arm's variance is too rough to go by."""
MISMATCH_DEVIATIONS = 4.5
"""By chance, a share is this many standard errors off in under one look in 100,000."""


class Lift(NamedTuple):
    """An arm's rate over the control's, less 1."""

    estimate: float | None
    interval: tuple[float, float] | None


def lifts(lists: Array, events: Array) -> list[Lift]:
    """From (arms, buckets) counts, of which the first row is the control's. All intervals hold together."""
    list_totals, event_totals = lists.sum(axis=1), events.sum(axis=1)
    rates = event_totals / np.maximum(list_totals, 1)
    log_rates, variances = _log_rates(lists, events)
    enough = np.count_nonzero(lists, axis=1) >= FEWEST_BUCKETS
    found = [Lift(0.0, (0.0, 0.0))]
    for arm in range(1, len(lists)):
        estimate = float(rates[arm] / rates[0] - 1) if rates[0] and list_totals[arm] else None
        interval = None
        if enough[0] and enough[arm] and event_totals[0] + event_totals[arm]:
            centre = log_rates[arm] - log_rates[0]
            radius = _radius(variances[0] + variances[arm], ERROR_RATE / (len(lists) - 1))
            interval = float(np.expm1(centre - radius)), float(np.expm1(centre + radius))
        found.append(Lift(estimate, interval))
    return found


def winner(found: list[Lift]) -> int | None:
    """Of the arms that beat the control, the one that surely does so by most; the control, if it beats all others."""
    intervals = {arm: lift.interval for arm, lift in enumerate(found) if arm and lift.interval}
    if better := {arm: low for arm, (low, _) in intervals.items() if low > 0}:
        return max(better, key=better.__getitem__)
    return 0 if 0 < len(intervals) == len(found) - 1 and all(high < 0 for _, high in intervals.values()) else None


def shares_mismatch(lists: Array, shares: Array) -> bool:
    """Whether the arms' (arms, buckets) lists are further from their shares than chance explains."""
    if np.count_nonzero(lists.sum(axis=0)) < FEWEST_BUCKETS:
        return False
    shares = shares / shares.sum()
    excess = lists - shares[:, None] * lists.sum(axis=0)
    binomial = shares * (1 - shares) * lists.sum()  # if no user had more than one list
    variances = np.maximum(excess.var(axis=1, ddof=1) * lists.shape[1], binomial)
    return bool((np.abs(excess.sum(axis=1)) > MISMATCH_DEVIATIONS * np.sqrt(variances)).any())


def _log_rates(lists: Array, events: Array) -> tuple[Array, Array]:
    """Each arm's log rate and its variance. Half an event is added, so that an arm with none has both."""
    list_totals, event_totals = np.maximum(lists.sum(axis=1), 1), events.sum(axis=1) + 0.5
    residuals = events - (events.sum(axis=1) / list_totals)[:, None] * lists
    used = np.maximum(np.count_nonzero(lists, axis=1), 2)
    spread = (residuals**2).sum(axis=1) * used / (used - 1)
    return np.log(event_totals / list_totals), (spread + 0.5) / event_totals**2


def _radius(variance: float, error_rate: float) -> float:
    """The half-width at which the likelihood ratio, mixed over one of the priors, reaches 1 over its error rate."""
    spreads, shares = np.array(list(EFFECT_SPREADS.items())).T
    inflation = 1 + variance / spreads**2
    evidence = 2 * np.log(1 / (error_rate * shares)) + np.log1p(spreads**2 / variance)
    return float(np.sqrt(variance * inflation * evidence).min())
