"""Statistics of each item: how many users have it, who they are, and what they made of it."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.items.auto.lookups import item_values, top_list
from app.models.items.auto.queries import Queries
from app.models.items.auto.signal import Feature, Signal, TrainingData

PSEUDO_COUNT = 3  # users with the overall mean, who are added to each item's


@dataclass(frozen=True, eq=False)
class Popularity(Signal):
    table: Array  # (items + 1, features)
    most_liked: Sparse

    retrieval_weight: ClassVar = 0.5
    essential: ClassVar = True
    features: ClassVar = (
        Feature("popular", 0.5, 2.0),
        Feature("users", relative=False),
        Feature("user_shares", relative=False),  # Each user has one vote, split among their items.
        Feature("users_activity", relative=False),
        Feature("liked_share", 0.0, 2.0, relative=False),
        Feature("surprise", relative=False),
        Feature("tied_likes", relative=False),
        Feature("taggers", relative=False),
        Feature("lateness", relative=False),  # whether it stands early or late in its users' histories
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        profiles, items = data.profiles, data.profiles.plain.ids
        lengths = profiles.plain.lengths.astype(np.float32).repeat(profiles.plain.lengths)
        is_tied = (np.diff(data.ties.starts) > 0).repeat(profiles.plain.lengths)
        positive, dated = profiles.column("positive"), np.isfinite(profiles.column("at"))

        def total(values: Array | None = None) -> Array:
            return np.bincount(items, values, data.size + 1)

        def mean(values: Array) -> Array:
            return (total(values) + PSEUDO_COUNT * values.sum() / max(len(values), 1)) / (users + PSEUDO_COUNT)

        users, likes = total(), total(positive * profiles.plain.values)
        columns = (
            likes,
            np.log1p(users),
            np.log(total(1 / lengths) + 0.01),
            mean(np.log(lengths)),
            mean(positive),
            mean(profiles.surprises).round(4),  # Without ratings, all that varies is rounding error.
            np.log1p(total(positive & is_tied)),
            np.log1p(total(profiles.column("tagged"))),
            mean(dated * (profiles.ranks + 0.5) / lengths),
        )
        return cls(np.column_stack(columns).astype(np.float32), top_list(likes[:-1] * data.offered))

    def candidates(self, queries: Queries) -> list[Sparse]:
        return [self.most_liked]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        item_values(self.table, ids, out)
