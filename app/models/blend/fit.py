"""Learning a blend from slates whose right answers were held out.

A task hides some of its records, builds its signals from the rest, and hands over the slates with what was hidden:

    examples = [Examples(slate, answers, users, cold)]
    blend = fit_blend(examples, {"mutual": 2.0, "popular": 0.5}, training, task="friends")

The queries are dealt into folds, and one ranker is fitted without each fold. The blend is their average; its `scores`
come from each ranker on the fold that it never saw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.data.rows import Array
from app.models.base import Training
from app.models.blend.candidates import CandidateBatch, best
from app.models.blend.metrics import TOP, measure, ndcg
from app.models.blend.model import Blend, features
from app.models.blend.network import TrainingBatch, fit_linear, fit_network
from app.models.blend.sparse import Sparse

FOLDS = 4
LINEAR_FROM, NETWORK_FROM = 30, 200  # queries with a right answer among their candidates
PLACES = 64  # of a query's candidates that are trained on
ALONE, TIE_BREAK = 5.0, 0.25  # the weight of a signal that is followed, and of the whole prior beside it
CLEAR_LEAD = 2.0  # standard errors
RULED_OUT = -1e4


@dataclass(frozen=True, eq=False)
class Examples:
    slate: CandidateBatch
    answers: Sparse
    """For each query, all its right answers, also those that are no candidates, with their weights (usually 1)."""
    queries: Array
    """Each query's number, such as its user's. Queries with the same number stay in one fold."""
    cold: Array
    """Which queries had under five records to go on."""


def fit_blend(
    examples: Sequence[Examples], prior: Mapping[str, float], training: Training, *, task: str, size: int = 0
) -> Blend:
    """The blend that ranks the examples best; a single signal, if that clearly does better.

    `prior` weighs signals (each at most 1) and statistics by name, in log odds. It is the whole blend when there is too
    little to learn from, what a fit is shrunk towards, and the weight of a signal that no example had. A signal named
    `popular` is measured beside the blend. `size` is the catalogue's, for coverage.
    """
    examples = [part for part in examples if part.slate.ids.size]
    statistics = tuple(dict.fromkeys(name for part in examples for name in part.slate.statistics))
    signals = tuple(dict.fromkeys([*(name for part in examples for name in part.slate.signals), *prior]))
    signals = tuple(name for name in signals if name not in statistics)
    fixed = fixed_blend(prior, signals, statistics)
    if not examples:
        return fixed
    pool = _Pool.gather(examples, fixed, np.random.default_rng(training.seed))
    blend, scores = fixed, fixed.apply(pool.table)
    if pool.useful.sum() >= LINEAR_FROM:
        blend, scores = _follow_winner(pool, fixed, *_learn(pool, fixed, training))
    ranked = {"auto": scores}
    if "popular" in signals:
        ranked["popular"] = pool.table[:, signals.index("popular")]
    size = max(size, int(pool.ids.max()) + 1)
    lists = {name: best(pool.ids, values, TOP)[0] for name, values in ranked.items()}
    figures = [score for name in lists for score in measure(task, name, lists[name], pool.answers, pool.cold, size)]
    return replace(blend, scores=tuple(figures))


def fixed_blend(prior: Mapping[str, float], signals: tuple[str, ...], statistics: tuple[str, ...] = ()) -> Blend:
    """The prior alone. A task whose prior names statistics uses this where it has no examples at all."""
    weights = (
        [prior.get(name, 0) for name in signals] + [0] * len(signals) + [prior.get(name, 0) for name in statistics]
    )
    linear = np.array([*weights, 0], np.float32)
    bounds = np.array([[-1e9], [1e9]], np.float32).repeat(len(statistics), axis=1)
    return Blend(signals, statistics, bounds, linear, np.empty((0, len(linear)), np.float32), linear[:0], "fixed")


@dataclass(frozen=True, eq=False)
class _Pool:
    """All the examples, padded to one width."""

    ids: Array
    table: Array
    answers: Sparse
    gains: Array
    cold: Array
    folds: Array

    @classmethod
    def gather(cls, examples: Sequence[Examples], blend: Blend, rng: np.random.Generator) -> "_Pool":
        _, queries = np.unique(np.concatenate([part.queries for part in examples]), return_inverse=True)
        ids = np.full((len(queries), max(part.slate.ids.shape[1] for part in examples)), -1, np.int32)
        table, first = np.zeros((len(ids), len(blend.linear), ids.shape[1]), np.float32), 0
        for slate in (part.slate for part in examples):
            rows, places = slice(first, first + len(slate.ids)), slice(slate.ids.shape[1])
            ids[rows, places], table[rows, :, places] = slate.ids, features(slate, blend.signals, blend.statistics)
            first = rows.stop
        answers, cold = Sparse.stack([part.answers for part in examples]), [part.cold for part in examples]
        folds = rng.permutation(queries.max() + 1)[queries] % FOLDS
        return cls(ids, table, answers, answers.at(ids), np.concatenate(cold), folds)

    @property
    def useful(self) -> Array:
        return self.gains.sum(axis=1) > 0

    def ndcg(self, scores: Array) -> Array:
        return ndcg(self.answers.at(best(self.ids, scores, TOP)[0]) > 0, self.answers.lengths)

    def lessons(self, rng: np.random.Generator) -> TrainingBatch:
        """Each useful query's right answers, with a sample of the other candidates that stands for them all."""
        rows = np.flatnonzero(self.useful)
        right, real = self.gains[rows] > 0, self.ids[rows] >= 0
        draw = rng.random(right.shape)
        first = right & (draw * right.sum(axis=1, keepdims=True) < PLACES / 2)
        places = np.argsort(draw - first + 2 * (~real | right & ~first), axis=1)[:, :PLACES]
        targets, kept = self.gains[rows[:, None], places], np.take_along_axis(real, places, axis=1)
        wrong = kept & (targets == 0)
        stands_for = np.maximum((real & ~right).sum(axis=1), 1) / np.maximum(wrong.sum(axis=1), 1)
        offsets = np.where(kept, wrong * np.log(stands_for)[:, None], RULED_OUT).astype(np.float32)
        targets /= np.sqrt(np.count_nonzero(targets, axis=1))[:, None]
        return TrainingBatch(self.table[rows[:, None], :, places], offsets, targets)


def _learn(pool: _Pool, fixed: Blend, training: Training) -> tuple[Blend, Array]:
    """The average of the folds' rankers, and each example's scores from the one that did not see it."""
    lessons = pool.lessons(np.random.default_rng(training.seed))
    sample = lessons.features[lessons.offsets > RULED_OUT]
    low, high = sample.min(axis=0), sample.max(axis=0)
    varies = high > low
    means, spreads = sample.mean(axis=0, dtype=float), np.maximum(sample.std(axis=0, dtype=float), 0.02)
    # Standardising is a linear map, since the last feature is 1. The rankers work behind it.
    standardise = np.diag(1 / spreads)
    standardise[:, -1] = -means / spreads
    standardise[-1, -1], varies[-1] = 1, True
    standardise = standardise[varies].astype(np.float32)
    lessons = lessons._replace(features=lessons.features @ standardise.T)
    prior = (fixed.linear * spreads)[varies].astype(np.float32)
    shared = lessons, pool.folds[pool.useful], prior, fit_linear(lessons, prior, prior), training.seed
    base = replace(fixed, bounds=np.stack([low, high])[:, 2 * len(fixed.signals) : -1].copy())
    rankers = [
        replace(base, linear=linear @ standardise + fixed.linear * ~varies, hidden=hidden @ standardise, output=output)
        for linear, hidden, output in training.workers.map(_fit_ranker, shared, range(FOLDS))
    ]
    scores = np.empty(pool.ids.shape, np.float32)
    for fold, ranker in enumerate(rankers):
        scores[pool.folds == fold] = ranker.apply(pool.table[pool.folds == fold])
    return _average(rankers), scores


def _fit_ranker(shared: tuple[TrainingBatch, Array, Array, Array, int], fold: int) -> tuple[Array, Array, Array]:
    lessons, folds, prior, start, seed = shared
    own = lessons.where(folds != fold)
    linear = fit_linear(own, prior, start) if len(own.targets) else prior
    if len(folds) < NETWORK_FROM or not len(own.targets):
        return linear, np.empty((0, len(linear)), np.float32), linear[:0]
    return fit_network(own, linear, np.random.default_rng([seed, fold]))


def _average(rankers: list[Blend]) -> Blend:
    output = np.concatenate([ranker.output for ranker in rankers]) / len(rankers)
    return replace(
        rankers[0],
        linear=np.mean([ranker.linear for ranker in rankers], axis=0),
        hidden=np.concatenate([ranker.hidden for ranker in rankers]),
        output=output,
        method="network" if len(output) else "linear",
    )


def _follow_winner(pool: _Pool, fixed: Blend, learned: Blend, scores: Array) -> tuple[Blend, Array]:
    """The best single signal instead of the learned blend, if it leads by more than luck would give one of many."""
    to_beat, lead, winner = pool.ndcg(scores), 0.0, (learned, scores)
    tie_break = fixed.linear * TIE_BREAK / max(float(np.abs(fixed.linear).sum()), 1)
    tie_break = np.where(pool.table.any(axis=(0, 2)), tie_break, fixed.linear)  # What was never seen has not lost.
    rest = tie_break @ pool.table
    for row, name in enumerate(fixed.signals):
        own = ALONE * pool.table[:, row] + rest
        gains = pool.ndcg(own) - to_beat
        if (margin := gains.mean() - CLEAR_LEAD * gains.std() / np.sqrt(len(gains))) > lead:
            linear = tie_break + np.float32(ALONE) * (np.arange(len(tie_break)) == row)
            lead, winner = margin, (replace(fixed, linear=linear, method=name), own)
    return winner
