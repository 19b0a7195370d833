"""Extremely randomised trees (Geurts et al. 2006), averaged with a model whose errors differ.

That is a logistic regression, or gradient boosting where there are many examples. The regression gives the reasons.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit

from app.data.rows import Array
from app.models.imports import importing

TREES = 200  # About 70 of them miss any one example, and give its out-of-bag score.
LEAF, FEATURE_SHARE = 2, 0.3  # A leaf of one would trust each decision wholly.
STRENGTHS = (0.03, 0.1, 0.3, 1.0)  # the grid for the regression's inverse penalty
BOOSTING_FROM = 2_000  # examples. With 3,800, boosting has an AUC of 0.85 on Tolokers, and the regression 0.81.
BATCH = 100_000  # accounts scored at once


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
    regression, held_out = _best_regression(known, spam, folds)
    second, held_out = _boosting(known, spam, folds, seed) if len(spam) >= BOOSTING_FROM else (regression, held_out)
    # Each tree is grown on a resample, so that those which missed an example can score it.
    forest = ExtraTreesClassifier(
        TREES, min_samples_leaf=LEAF, max_features=FEATURE_SHARE, bootstrap=True, oob_score=True, random_state=seed
    ).fit(known, spam)
    chances, top_features = np.empty(len(features)), np.empty((len(features), min(features.shape[1], 2)), np.int16)
    direction = np.sign(known[spam].mean(axis=0) - known[~spam].mean(axis=0))
    # A weight that only offsets another explains nothing.
    explaining = regression.coef_[0] * (np.sign(regression.coef_[0]) == direction)
    for first in range(0, len(features), BATCH):
        batch = slice(first, first + BATCH)
        scaled = scaler.apply(features[batch])
        chances[batch] = (second.predict_proba(scaled)[:, 1] + forest.predict_proba(scaled)[:, 1]) / 2
        contributions = np.where(np.isnan(features[batch]), -np.inf, scaled * explaining)
        top_features[batch] = np.argsort(-contributions, axis=1)[:, :2]
    chances[examples] = (expit(held_out) + forest.oob_decision_function_[:, 1]) / 2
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


def _boosting(known: Array, spam: Array, folds: Array, seed: int) -> tuple[Any, Array]:
    """Boosted trees, and their out-of-fold log-odds."""
    with importing:
        from sklearn.ensemble import HistGradientBoostingClassifier
        from sklearn.model_selection import PredefinedSplit, cross_val_predict
        from threadpoolctl import threadpool_limits

    # Small trees and small steps, since a few thousand examples are soon overfitted.
    model = HistGradientBoostingClassifier(
        learning_rate=0.05, max_iter=150, max_leaf_nodes=15, max_features=FEATURE_SHARE, random_state=seed
    )
    with threadpool_limits(1, "openmp"):  # Other models are fitted beside it.
        held_out = cross_val_predict(model, known, spam, cv=PredefinedSplit(folds), method="decision_function")
        return model.fit(known, spam), held_out


def _best_regression(known: Array, spam: Array, folds: Array) -> tuple[Any, Array]:
    """The regression whose strength does best across the folds, and its out-of-fold log-odds."""
    with importing:
        from sklearn.linear_model import LogisticRegression
        from sklearn.model_selection import PredefinedSplit, cross_val_predict

    models = [LogisticRegression(C=strength, solver="newton-cholesky", tol=1e-3) for strength in STRENGTHS]
    out_of_fold = partial(cross_val_predict, X=known, y=spam, cv=PredefinedSplit(folds), method="decision_function")
    held_out = np.array([out_of_fold(model) for model in models], np.float64)  # (STRENGTHS, examples)
    best = int((np.logaddexp(0, held_out) - held_out * spam).sum(axis=1).argmin())
    return models[best].fit(known, spam), held_out[best]
