"""Turning a classifier's scores into verdicts that the moderators' own decisions bear out."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from app.data.rows import Array, Rows
from app.models.imports import importing
from app.models.spam.verdict import OK, SPAM, SUSPECT, UNKNOWN

MIN_TO_LEARN, MIN_TO_ACCUSE = 10, 30  # decisions of each kind
LEAST_AUC = 0.8
SUSPECT_PROBABILITY, OK_PROBABILITY = 0.45, 0.2
SPAM_PROBABILITIES = (0.93, 0.96)
CLEAREST_SPAM, MOST_CLEARED = 0.55, 0.015  # shares of each kind of decision that may lie past the cut for `spam`


@dataclass(frozen=True)
class Calibration:
    slope: float
    intercept: float
    suspect_from: float
    spam_from: float | None
    """The score from which the verdict is `spam`. None while there are too few decisions to trust one."""

    def judge(self, scores: Array) -> Rows:
        probability = expit(self.slope * scores + self.intercept)
        rules = {
            SPAM: scores > (np.inf if self.spam_from is None else self.spam_from),
            SUSPECT: scores > self.suspect_from,
            OK: probability < OK_PROBABILITY,
        }
        verdict = np.select(list(rules.values()), list(rules), UNKNOWN)
        return Rows(verdict=verdict.astype(np.int8), probability=probability.astype(np.float32))


def calibrate(scores: Array, spam: Array, undecided: Array, *, may_accuse: bool) -> Calibration | None:
    """Fit on the out-of-fold `scores` of decided accounts. None if they do not tell `spam` from the rest."""
    with importing:
        from sklearn.metrics import roc_auc_score

    real = scores[~spam]
    if roc_auc_score(spam, scores) < LEAST_AUC:
        return None
    slope, intercept = _platt(scores, spam)
    # Moderators look at far more spammers than the app holds, and their share must not become everybody's prior.
    share = _most_spammers(slope * scores + intercept > 0, spam, slope * undecided + intercept > 0)
    shifted = intercept + min(float(logit(share) - logit(spam.mean())), 0)
    past_cleared = np.quantile(real, 1 - MOST_CLEARED)
    # However rare spam is, an account that looks more like it than nearly every cleared one is worth a look.
    suspect_from = np.clip(past_cleared, *(logit(SUSPECT_PROBABILITY) - np.array([intercept, shifted])) / slope)
    if not may_accuse or min(spam.sum(), len(real)) < MIN_TO_ACCUSE:
        return Calibration(slope, shifted, float(suspect_from), None)
    # The far end of a fitted curve is shaky, so within a band of probabilities the cut follows the spammers' ranks.
    cut = np.clip(np.quantile(scores[spam], 1 - CLEAREST_SPAM), *(logit(SPAM_PROBABILITIES) - shifted) / slope)
    return Calibration(slope, shifted, float(suspect_from), float(max(cut, past_cleared)))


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


def _most_spammers(flagged: Array, spam: Array, flagged_undecided: Array) -> float:
    """A high estimate of the share of spammers among the undecided, by adjusted count (Forman 2005)."""
    if not len(flagged_undecided):
        return float(spam.mean())
    caught, wronged, share = flagged[spam].mean(), flagged[~spam].mean(), flagged_undecided.mean()
    error = np.sqrt(wronged * (1 - wronged) / (~spam).sum() + (share + 0.01) / len(flagged_undecided))
    return float(np.clip((share - wronged + 2 * error) / max(caught - wronged, 0.1), 0.01, 0.99))
