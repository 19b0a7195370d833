"""How good ranked lists are, against right answers that were held out."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.world import World
from app.models.base import Score
from app.models.blend.sparse import Sparse

TOP = 10
COLD_UNDER = 5  # records
DISCOUNTS = 1 / np.log2(np.arange(2, TOP + 2))


class ListHoldOut(NamedTuple):
    known: World
    """The records that are left to fit on."""
    users: Array
    answers: Sparse  # a row for each of `users`
    cold: Array  # which of `users` have under COLD_UNDER records left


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
