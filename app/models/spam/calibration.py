"""Turning a classifier's scores into verdicts that the moderators' own decisions bear out."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from app.data.rows import Array, Rows
from app.models.imports import importing
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN

MIN_TO_LEARN, MIN_TO_ACCUSE = 10, 30  # decisions of each kind
OK_PROBABILITY = 0.2
CLEAREST_SHARE = 0.55  # of the offenders. Within a policy's band, the threshold for acting lets this many past.


class Policy(NamedTuple):
    min_auc: float
    suspect_probability: float
    acting_probabilities: tuple[float, float]
    """The band in which the threshold for acting lies, unless too many of the cleared would be past it."""
    false_alarms: float
    """The share of the cleared examples that may lie past that threshold."""


ACCOUNT_POLICY = Policy(0.8, 0.45, (0.93, 0.96), 0.015)
"""Cleared accounts are those that looked doubtful, so false alarms among all accounts are rarer than among them."""
POST_POLICY = Policy(0.7, 0.4, (0.7, 0.7), 0.003)
"""A member writes many posts, so fewer may be wronged. Moderators often disagree on abuse, which lowers any AUC."""


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    suspect_from: float
    spam_from: float | None
    """The score from which the verdict is `spam`. None while there are too few decisions to trust one."""
    may_clear: bool = True
    """False if undecided examples stood in for cleared ones: to resemble those speaks for nobody."""

    def judge(self, scores: Array) -> Rows:
        probability = expit(self.slope * scores + self.intercept)
        rules = {
            SPAM: scores > (np.inf if self.spam_from is None else self.spam_from),
            SUSPECT: scores > self.suspect_from,
            OK: (probability < OK_PROBABILITY) & self.may_clear,
        }
        verdict = np.select(list(rules.values()), list(rules), UNKNOWN)
        return Rows(verdict=verdict.astype(np.int8), probability=probability.astype(np.float32))


def calibrate(
    scores: Array, spam: Array, undecided: Array, *, presumed: bool, policy: Policy = ACCOUNT_POLICY
) -> Calibration | None:
    """Fit on the out-of-fold `scores` of decided examples. None if they do not tell `spam` from the rest.

    With `presumed`, the rest are undecided examples that stand in for cleared ones.
    """
    with importing:
        from sklearn.metrics import roc_auc_score

    cleared = scores[~spam]
    if roc_auc_score(spam, scores) < policy.min_auc:
        return None
    slope, intercept = _platt(scores, spam)
    # Moderators look at far more spam than the app holds, and its share must not become everybody's prior.
    share = _max_prevalence(slope * scores + intercept > 0, spam, slope * undecided + intercept > 0)
    shifted = intercept + min(float(logit(share) - logit(spam.mean())), 0)
    # However rare spam is, what looks more like it than nearly every cleared example is worth a look.
    suspect_band = (logit(policy.suspect_probability) - np.array([intercept, shifted])) / slope
    past_most_cleared = np.quantile(cleared, 1 - ACCOUNT_POLICY.false_alarms)
    if presumed:  # The top of the stand-ins is spam too, and would set the threshold above most offenders.
        past_most_cleared = min(past_most_cleared, np.quantile(scores[spam], 0.25))
    suspect_from = float(np.clip(past_most_cleared, *suspect_band))
    if presumed or min(spam.sum(), len(cleared)) < MIN_TO_ACCUSE:
        return Calibration(slope, shifted, suspect_from, None, may_clear=not presumed)
    # With too few cleared examples to show the policy's false alarms, the higher band has to bound them.
    band = (policy if len(cleared) * policy.false_alarms >= 1 else ACCOUNT_POLICY).acting_probabilities
    # The far end of a fitted curve is shaky, so within the band the threshold follows the offenders' ranks.
    threshold = np.clip(np.quantile(scores[spam], 1 - CLEAREST_SHARE), *(logit(band) - shifted) / slope)
    past_cleared = np.quantile(cleared, 1 - policy.false_alarms)
    return Calibration(slope, shifted, suspect_from, float(max(threshold, past_cleared)))


def draw_folds(positive: Array, seed: int) -> Array:
    """(examples,) stratified fold numbers: ten folds, or five where there are enough examples to spare a fifth."""
    with importing:
        from sklearn.model_selection import StratifiedKFold

    splitter = StratifiedKFold(10 if len(positive) < 1000 else 5, shuffle=True, random_state=seed)
    folds = np.empty(len(positive), np.int64)
    for fold, (_, held_out) in enumerate(splitter.split(positive, positive)):
        folds[held_out] = fold
    return folds


def _platt(scores: Array, spam: Array) -> tuple[float, float]:
    """A logistic fit to softened labels (Platt 1999), so that a few decisions cannot yield certainty."""
    targets = np.where(spam, (spam.sum() + 1) / (spam.sum() + 2), 1 / ((~spam).sum() + 2))

    def loss(line: Array) -> float:
        odds = line[0] * scores + line[1]
        return float(np.mean(np.logaddexp(0, odds) - targets * odds))

    slope, intercept = minimize(loss, (1.0, 0.0), bounds=((0.01, 100), (None, None))).x
    return float(slope), float(intercept)


def _max_prevalence(flagged: Array, spam: Array, flagged_undecided: Array) -> float:
    """A high estimate of the share of spammers among the undecided, by adjusted count (Forman 2005)."""
    if not len(flagged_undecided):
        return float(spam.mean())
    recall, false_alarms, share = flagged[spam].mean(), flagged[~spam].mean(), flagged_undecided.mean()
    error = np.sqrt(false_alarms * (1 - false_alarms) / (~spam).sum() + (share + 0.01) / len(flagged_undecided))
    return float(np.clip((share - false_alarms + 2 * error) / max(recall - false_alarms, 0.1), 0.01, 0.99))
