"""Neighbours of neighbours: the square of the walks' table, which links items that nobody has had together."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.lookups import neighbour_scores
from app.models.items.auto.profiles import Weighting
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.auto.signals.walks import READ, Walks

STEP_SHARE = 0.3  # of the neighbours that each step follows; the fit's cost grows with its square
BLOCK = 1024
WEIGHTINGS = np.array([Weighting.PLAIN, Weighting.SESSION, Weighting.LAST])


@dataclass(frozen=True, eq=False)
class TwoSteps(Signal):
    table: Sparse  # (items, items), best first

    slow: ClassVar = True
    features: ClassVar = (Feature("two_steps", 0.5), Feature("two_steps_session"), Feature("two_steps_last"))

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        if (walks := data.signal(Walks)) is None:
            return None
        step = walks.table.top(int(STEP_SHARE * data.config.neighbours))
        step = step.scaled(np.maximum(step.sums, 1e-9) ** -0.5)
        parts = data.training.workers.map(_square, (step, data.config.neighbours), range(0, max(len(step), 1), BLOCK))
        return cls(Sparse.stack(parts))

    def candidates(self, queries: Queries) -> list[Sparse]:
        profiles = queries.profiles
        weights = profiles.plain.values + 2 * profiles.weights[Weighting.SESSION]
        return [profiles.plain.with_values(weights).times(self.table, without=queries.seen, reading=READ)]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        neighbour_scores(queries.profiles, WEIGHTINGS, self.table, ids, out)


def _square(shared: tuple[Sparse, int], first: int) -> Sparse:
    step, count = shared
    block = step.between(first, first + BLOCK)
    return block.times(step, without=diagonal(np.arange(len(block)) + first)).top(count)
