"""RP3beta (Paudel et al., 2016): a random walk from item to user to item, held back from popular items."""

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

ALPHA, BETA = 0.8, 0.3  # the paper's exponents: of a step's probability, and of the target's popularity
USERS = 2000  # of an item, that its neighbours are found from
BLOCK = 128  # items that are worked on together: 300 MB if all have that many users
READ = 64  # of an item's neighbours, when candidates are looked for
WEIGHTINGS = np.array([Weighting.PLAIN, Weighting.VALUED, Weighting.RECENT, Weighting.SESSION, Weighting.LAST])


@dataclass(frozen=True, eq=False)
class Walks(Signal):
    table: Sparse  # (items, items), best first

    slow: ClassVar = True
    features: ClassVar = (
        Feature("walk", 1.0),
        Feature("walk_valued", 1.5),
        Feature("walk_recent", 0.5),
        Feature("walk_session"),
        Feature("walk_last"),
        Feature("walk_nearest"),
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        plain = data.profiles.plain.where(data.profiles.plain.values > 0)
        item_users = plain.scaled(np.maximum(plain.lengths, 1) ** -ALPHA).transposed(data.size)
        counts = np.maximum(item_users.lengths, 1).astype(np.float32)
        user_items = plain.with_values(plain.values * (counts**-BETA)[plain.ids])
        blocks = item_users.where(~data.isolated.repeat(item_users.lengths)).blocks(BLOCK)
        parts = data.training.workers.map(_walk, (user_items, data.config.neighbours), enumerate(blocks))
        return cls(Sparse.stack(parts).scaled(counts**-ALPHA))

    def candidates(self, queries: Queries) -> list[Sparse]:
        profiles = queries.profiles
        weights = profiles.weights[Weighting.VALUED] + 2 * profiles.weights[Weighting.RECENT]
        return [
            profiles.plain.with_values(weights + profiles.plain.values).times(
                self.table, without=queries.seen, reading=READ
            )
        ]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        neighbour_scores(queries.profiles, WEIGHTINGS, self.table, ids, out)


def _walk(shared: tuple[Sparse, int], part: tuple[int, Sparse]) -> Sparse:
    (user_items, count), (block, item_users) = shared, part
    sample = item_users.top(USERS)
    sample = sample.scaled(item_users.sums / np.maximum(sample.sums, 1e-9))
    return sample.times(user_items, without=diagonal(np.arange(len(sample)) + block * BLOCK)).top(count)
