"""A logistic regression and extremely randomised trees (Geurts et al. 2006), averaged: their errors differ."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from app.data.rows import Array
from app.models.imports import importing

TREES, LEAF, FEATURE_SHARE = 200, 2, 0.3
STRENGTHS = (0.03, 0.1, 0.3, 1.0)
BATCH = 100_000


class Scoring(NamedTuple):
    """What is left of the two classifiers once every account is scored."""

    scores: Array  # (accounts,) log-odds; for an example, from models that did not see it
    top_features: Array  # (accounts, 2): the features that speak most against each account


def score_accounts(features: Array, emphasis: Array, examples: Array, spam: Array, folds: Array, seed: int) -> Scoring:
    """`features` is (accounts, features). The regression shrinks a feature less the higher its `emphasis`."""
    with importing:
        from sklearn.ensemble import ExtraTreesClassifier

    scaler = _Scaler.fit(features[examples], spam, emphasis)
    known = scaler.apply(features[examples])
    line, linear = _best_regression(known, spam, folds)
    # Each tree is grown on a resample, so that those which missed an example can score it.
    forest = ExtraTreesClassifier(
        TREES, min_samples_leaf=LEAF, max_features=FEATURE_SHARE, bootstrap=True, oob_score=True, random_state=seed
    ).fit(known, spam)
    chances, top_features = np.empty(len(features)), np.empty((len(features), 2), np.int16)
    lean = np.sign(known[spam].mean(axis=0) - known[~spam].mean(axis=0))
    telling = line.coef_[0] * (np.sign(line.coef_[0]) == lean)  # A weight that only offsets another explains nothing.
    for first in range(0, len(features), BATCH):
        batch = slice(first, first + BATCH)
        scaled = scaler.apply(features[batch])
        chances[batch] = (line.predict_proba(scaled)[:, 1] + forest.predict_proba(scaled)[:, 1]) / 2
        top_features[batch] = np.argsort(np.where(np.isnan(features[batch]), np.inf, -scaled * telling), axis=1)[:, :2]
    chances[examples] = (expit(linear) + forest.oob_decision_function_[:, 1]) / 2
    return Scoring(logit(np.clip(chances, 1e-3, 1 - 1e-3)), top_features)


@dataclass(frozen=True, eq=False)
class _Scaler:
    """Takes logarithms, standardises, and keeps values within the examples' range, past which nothing is known.

    A missing value gets the benefit of the doubt: it becomes the mean of the accounts that are not spam.
    """

    low: Array
    high: Array
    centre: Array
    factor: Array

    @classmethod
    def fit(cls, known: Array, spam: Array, emphasis: Array) -> "_Scaler":
        known = np.arcsinh(known)
        deviation = np.nanstd(known, axis=0)
        factor = emphasis / np.where(deviation > 1e-6, deviation, np.inf)
        honest = np.ma.masked_invalid(known[~spam]).mean(axis=0).filled(np.nanmean(known, axis=0))
        return cls(np.nanmin(known, axis=0), np.nanmax(known, axis=0), honest, factor)

    def apply(self, features: Array) -> Array:
        return np.nan_to_num((np.clip(np.arcsinh(features), self.low, self.high) - self.centre) * self.factor)


def _best_regression(known: Array, spam: Array, folds: Array) -> tuple[Any, Array]:
    """The regression whose strength does best across the folds, and its out-of-fold log-odds."""
    with importing:
        from sklearn.linear_model import LogisticRegression

    held_out = np.zeros((len(STRENGTHS), len(spam)))
    lines = [LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-3) for strength in STRENGTHS]
    for fold in np.unique(folds):
        out = folds == fold
        for odds, line in zip(held_out, lines, strict=True):
            odds[out] = line.fit(known[~out], spam[~out]).decision_function(known[out])
    best = int((np.logaddexp(0, held_out) - held_out * spam).sum(axis=1).argmin())
    return lines[best].fit(known, spam), held_out[best]
