"""Learning a blend from candidates whose right answers were held out.

A task hides some of its records, builds its signals from the rest, and hands over the candidates with what was hidden:

    examples = [Examples(batch, answers, users, cold)]
    blend = fit_blend(examples, {"mutual": 2.0, "popular": 0.5}, training, task="friends")

The queries are dealt into folds, and one ranker is fitted without each fold. The blend is their average; its `scores`
come from each ranker on the fold that it never saw.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.data.rows import Array
from app.data.sets import distinct
from app.models.base import Training
from app.models.blend.candidates import CandidateBatch, best
from app.models.blend.examples import RULED_OUT, ExamplePool, Validation
from app.models.blend.metrics import TOP, measure
from app.models.blend.model import Blend
from app.models.blend.network import TrainingBatch, fit_linear, fit_network
from app.models.blend.selection import FeatureGroups, drop_useless, held_out_scores
from app.models.blend.sparse import Sparse

FOLDS = 4
UNITS = 32  # of each fold's network
LINEAR_FROM = 30  # queries with a right answer among their candidates
NETWORK_FROM = 200  # such queries with different numbers
LINEAR_SAMPLE = 3000  # queries. More do not move a linear fit.
LEAST_SPREAD = 0.02  # An input that hardly varies is not blown up by standardising.
ALONE, TIE_BREAK = 5.0, 0.25  # the weight of a signal that is followed, and of the whole prior beside it
CLEAR_LEAD = 2.0  # standard errors


@dataclass(frozen=True, eq=False)
class Examples:
    batch: CandidateBatch
    answers: Sparse
    """For each query, all its right answers, also those that are no candidates, with their weights (usually 1)."""
    queries: Array
    """Each query's number, such as its user's. Queries with the same number stay in one fold."""
    cold: Array
    """Which queries had under five records to go on."""


def fit_blend(
    examples: Sequence[Examples], prior: Mapping[str, float], training: Training, *, task: str, size: int = 0
) -> Blend:
    """`fit_pool` for features that go by name.

    `prior` weighs signals (each at most 1) and statistics, in log odds. A name that no example has is a signal.
    """
    batches = [part.batch for part in examples if part.batch.ids.size]
    statistics = tuple(dict.fromkeys(name for batch in batches for name in batch.statistics))
    names = dict.fromkeys([*(name for batch in batches for name in batch.signals), *prior])
    signals = tuple(name for name in names if name not in statistics)
    pool = ExamplePool(fixed_blend(prior, signals, statistics), training.seed)
    for part in examples:
        ids, table = part.batch.ids, part.batch.table(pool.prior.features)
        pool.add(ids, pool.prior.inputs(ids, table, ids.shape[1]), part.answers, part.queries, part.cold)
    return fit_pool(pool, training, task=task, size=size)


def fixed_blend(prior: Mapping[str, float], signals: tuple[str, ...], statistics: tuple[str, ...] = ()) -> Blend:
    """The prior alone. A task whose prior names statistics uses this where it has no examples at all."""
    features = signals + statistics
    weights = np.array([prior.get(name, 0) for name in features])
    return Blend.fixed(features, np.arange(len(features)) < len(signals), weights)


def fit_pool(
    pool: ExamplePool, training: Training, *, task: str, size: int = 0, units: int = UNITS, optional: FeatureGroups = ()
) -> Blend:
    """The blend that ranks the examples best; a single signal, if that clearly does better.

    The pool's prior is the whole blend when there is too little to learn from, what a fit is shrunk towards, and the
    weight of a feature that no example had. A signal named `popular` is measured beside the blend. `size` is the
    catalogue's, for coverage. The blend lacks those of the `optional` groups of features that add nothing.
    """
    if (held := pool.validation()) is None:
        return pool.prior
    blend, scores = pool.prior, pool.prior.apply(held.inputs)
    if pool.useful >= LINEAR_FROM:
        blend, scores = _follow_winner(held, pool.prior, *_learn(pool, held, training, units, optional))
    ranked = {"auto": scores}
    if "popular" in blend.features:
        ranked["popular"] = held.inputs[:, pool.prior.features.index("popular")]
    size = max(size, int(held.ids.max()) + 1)
    lists = {name: best(held.ids, values, TOP)[0] for name, values in ranked.items()}
    figures = [score for name in lists for score in measure(task, name, lists[name], held.answers, held.cold, size)]
    return replace(blend, scores=tuple(figures))


def _learn(
    pool: ExamplePool, held: Validation, training: Training, units: int, optional: FeatureGroups
) -> tuple[Blend, Array]:
    """The average of the folds' rankers, and each validation query's scores from the one that did not see it."""
    (examples, queries), fixed = pool.training(), pool.prior
    rng = np.random.default_rng(training.seed)
    fold_of = rng.permutation(max(queries.max(), held.queries.max()) + 1) % FOLDS
    sample = rng.permutation(len(queries))[:LINEAR_SAMPLE]
    rows = examples.inputs[sample][examples.offsets[sample] > RULED_OUT]
    low, high = rows.min(axis=0), rows.max(axis=0)
    varies = high > low
    means, spreads = rows.mean(axis=0, dtype=float), np.maximum(rows.std(axis=0, dtype=float), LEAST_SPREAD)
    # Standardising is a linear map, since the last input is 1. The rankers work behind it.
    standardise = np.diag(1 / spreads)
    standardise[:, -1] = -means / spreads
    standardise[-1, -1], varies[-1] = 1, True
    standardise = standardise[varies].astype(np.float32)
    examples = examples._replace(inputs=examples.inputs @ standardise.T)
    prior = (fixed.linear * spreads)[varies].astype(np.float32)
    start = fit_linear(examples.where(sample), prior, prior)
    units = units if len(distinct(queries)) >= NETWORK_FROM else 0
    shared = examples, fold_of[queries], sample, prior, start, units, training.seed
    bounds = np.where(varies, [low, high], [[-1e9], [1e9]])[:, : len(fixed.features)]
    base = replace(fixed, bounds=np.ascontiguousarray(bounds, np.float32))
    rankers = [
        replace(base, linear=linear @ standardise + fixed.linear * ~varies, hidden=hidden @ standardise, output=output)
        for linear, hidden, output in training.workers.map(_fit_ranker, shared, range(FOLDS))
    ]
    folds, inputs = fold_of[held.queries], held.inputs
    if optional:
        rankers = drop_useless(rankers, folds, held, optional)
        inputs = inputs[:, fixed.inputs_of(rankers[0].features)]
    return _average(rankers), held_out_scores(rankers, folds, inputs)


def _fit_ranker(
    shared: tuple[TrainingBatch, Array, Array, Array, Array, int, int], fold: int
) -> tuple[Array, Array, Array]:
    """The linear, hidden and output weights that are learned without one fold."""
    examples, folds, sample, prior, start, units, seed = shared
    rows, sample = np.flatnonzero(folds != fold), sample[folds[sample] != fold]
    linear = fit_linear(examples.where(sample), prior, start) if len(sample) else prior
    if not (units and len(rows)):
        return linear, np.empty((0, len(linear)), np.float32), linear[:0]
    return fit_network(examples, rows, linear, units, np.random.default_rng([seed, fold]))


def _average(rankers: list[Blend]) -> Blend:
    output = np.concatenate([ranker.output for ranker in rankers]) / len(rankers)
    return replace(
        rankers[0],
        linear=np.mean([ranker.linear for ranker in rankers], axis=0),
        hidden=np.concatenate([ranker.hidden for ranker in rankers]),
        output=output,
        method="network" if len(output) else "linear",
    )


def _follow_winner(held: Validation, fixed: Blend, learned: Blend, scores: Array) -> tuple[Blend, Array]:
    """The best single signal instead of the learned blend, if it leads by more than luck would give one of many."""
    to_beat, lead, winner = held.ndcg(scores), 0.0, (learned, scores)
    tie_break = fixed.linear * TIE_BREAK / max(float(np.abs(fixed.linear).sum()), 1)
    occurs = held.inputs.any(axis=(0, 2))
    tie_break = np.where(occurs, tie_break, fixed.linear)  # What was never seen has not lost.
    rest = tie_break @ held.inputs
    for row in np.flatnonzero(fixed.relative):
        own = ALONE * held.inputs[:, row] + rest
        gains = held.ndcg(own) - to_beat
        if (margin := gains.mean() - CLEAR_LEAD * gains.std() / np.sqrt(len(gains))) > lead:
            linear = tie_break + np.float32(ALONE) * (np.arange(len(tie_break)) == row)
            lead, winner = margin, (replace(fixed, linear=linear, method=fixed.features[row]), own)
    return winner
