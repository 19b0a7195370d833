"""Backward elimination: a blend drops the groups of features that it ranks as well without, and saves their cost.

Nothing is trained again. A dropped input is replaced by its least-squares estimate from those that remain, which folds
into the weights.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from app.data.rows import Array
from app.models.blend.examples import RULED_OUT, Validation
from app.models.blend.model import Blend
from app.models.blend.network import TrainingBatch

LEAST_GAIN = 0.005  # nats for each query that has the group: half a percent of a right answer's probability
FEWEST_QUERIES = 500  # that have a group, for it to be judged
RIDGE = 1e-3  # Inputs that hardly vary estimate nothing.
FeatureGroups = Sequence[Sequence[str]]


def held_out_scores(rankers: Sequence[Blend], folds: Array, inputs: Array) -> Array:
    """(queries, candidates), each query's from the ranker that was fitted without its fold."""
    scores = np.empty(inputs.shape[::2], np.float32)
    for fold, ranker in enumerate(rankers):
        scores[folds == fold] = ranker.apply(inputs[folds == fold])
    return scores


def drop_useless(rankers: list[Blend], folds: Array, held: Validation, groups: FeatureGroups) -> list[Blend]:
    """The rankers without each of the groups, in turn, that the held-out loss can spare. A rare one counts no less."""
    whole, answers = rankers[0], held.answers.at(held.ids)
    useful = answers.any(axis=1)
    if np.count_nonzero(useful) < FEWEST_QUERIES:
        return rankers
    inputs, real, targets = held.inputs[useful], held.ids[useful] >= 0, answers[useful]
    examples = TrainingBatch(inputs, np.where(real, 0, RULED_OUT), targets / targets.sum(axis=1, keepdims=True))
    rows = inputs.transpose(0, 2, 1)[real]
    covariance, means = np.cov(rows, rowvar=False), rows.mean(axis=0, dtype=float)

    def loss(tried: list[Blend]) -> float:
        return examples.loss(held_out_scores(tried, folds[useful], inputs[:, whole.inputs_of(tried[0].features)]))[0]

    kept, before = rankers, loss(rankers)
    for group in groups:
        queries = np.count_nonzero(inputs[:, np.flatnonzero(np.isin(whole.features, group))].any(axis=(1, 2)))
        features = tuple(name for name in kept[0].features if name not in group)
        tried = [_with_only(features, ranker, covariance, means) for ranker in rankers]
        if queries >= FEWEST_QUERIES and (after := loss(tried)) - before < LEAST_GAIN * queries:
            kept, before = tried, after
    return kept


def _with_only(features: tuple[str, ...], blend: Blend, covariance: Array, means: Array) -> Blend:
    """`covariance` and `means` are of all the blend's inputs."""
    given, kept = blend.inputs_of(features), np.isin(blend.features, features)
    among_given = covariance[np.ix_(given, given)] + RIDGE * np.eye(int(given.sum()))
    slopes = np.linalg.solve(among_given, covariance[np.ix_(given, ~given)]).T
    estimate = np.eye(len(given), dtype=np.float32)[:, given]  # (all inputs, given inputs)
    estimate[~given] = slopes
    estimate[~given, -1] = means[~given] - slopes @ means[given]
    return replace(
        blend,
        features=features,
        relative=blend.relative[kept],
        bounds=np.ascontiguousarray(blend.bounds[:, kept]),
        linear=blend.linear @ estimate,
        hidden=blend.hidden @ estimate,
    )
