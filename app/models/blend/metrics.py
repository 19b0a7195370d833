"""How good ranked lists are, against right answers that were held out."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.base import ModelSpec, Recommender, RecQuery, Score, Training
from app.models.blend.sparse import Sparse

TOP = 10
COLD_UNDER = 5  # records
DISCOUNTS = 1 / np.log2(np.arange(2, TOP + 2))


def ndcg(hits: Array, answer_counts: Array) -> Array:
    """Each list's NDCG (Järvelin and Kekäläinen, 2002), from a (queries, TOP) mask of its right answers."""
    return hits @ DISCOUNTS / DISCOUNTS.cumsum()[np.clip(answer_counts, 1, TOP) - 1]


def measure(task: str, model: str, lists: NDArray[np.int32], answers: Sparse, cold: Array, size: int) -> list[Score]:
    """Scores for all queries and for the `cold` ones, from (queries, TOP) padded lists out of a catalogue of `size`."""
    hits, counts = answers.at(lists) > 0, answers.lengths
    gains, recalls = ndcg(hits, counts), hits.sum(axis=1) / np.maximum(counts, 1)
    scores = []
    for group, chosen in (("all", counts > 0), ("cold", (counts > 0) & cold)):
        if chosen.any():
            coverage = len(np.setdiff1d(lists[chosen], [NOBODY])) / max(size, 1)
            figures = {"ndcg": gains[chosen].mean(), "recall": recalls[chosen].mean(), "coverage": coverage}
            scores.append(Score(task, model, group, int(chosen.sum()), {k: float(v) for k, v in figures.items()}))
    return scores


def evaluate_models(
    task: str,
    models: Mapping[str, ModelSpec],
    known: World,
    training: Training,
    *,
    users: Array,
    answers: Sparse,
    cold: Array,
    barred: Callable[[int], Array],
    popular: Array,
) -> list[Score]:
    """Fit each model on `known`, and measure its lists for `users`, each of whom has a row of `answers`.

    As in service, a list holds nothing that is `barred` to its user, and a short one is filled from `popular`: the
    whole catalogue, best first.
    """

    def shown(model: Recommender, user: int) -> Array:
        ruled_out, found = barred(user), model.recommend(known, RecQuery(user))
        own = found.where(~np.isin(found.ids, ruled_out)).best(TOP).ids
        rest = popular[: 2 * TOP + len(ruled_out)]
        return np.concatenate([own, rest[~np.isin(rest, np.append(own, ruled_out))], np.full(TOP, NOBODY)])[:TOP]

    scores = []
    for name, spec in models.items():
        model = spec.fit(known, training)
        lists = np.array([shown(model, user) for user in users.tolist()], np.int32).reshape(-1, TOP)
        scores += measure(task, name, lists, answers, cold, len(popular))
    return scores
