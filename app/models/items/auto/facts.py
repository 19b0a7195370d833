"""Statistics of each item: how many have it, who they are, and what they made of it."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.models.blend.sparse import Sparse
from app.models.items.auto.taste import Taste, look_up

BALLOT = 200
PSEUDO_COUNT = 3


def chart(points: Array) -> Sparse:
    """A ballot for everybody, of the items with the most points."""
    items = np.flatnonzero(points)
    return Sparse.build(np.array([0, len(items)]), items, points[items]).top(BALLOT)


@dataclass(frozen=True, eq=False)
class Facts:
    names: tuple[str, ...]
    table: Array  # (items + 1, 1 + names): the likes, then the statistics
    ballot: Sparse

    @classmethod
    def fit(cls, taste: Taste, size: int, tied: Array) -> "Facts":
        """`tied` says which users have ties."""
        rows, users = taste.rows, taste.latest.owners
        lengths = taste.latest.lengths.astype(np.float32)[users]

        def total(values: Array | None = None) -> Array:
            return np.bincount(rows.item, values, size + 1)

        def mean(values: Array) -> Array:
            return (total(values) + PSEUDO_COUNT * values.sum() / max(len(values), 1)) / (counts + PSEUDO_COUNT)

        counts, likes = total(), total(rows.positive * taste.plain.values)
        statistics = {
            "count": np.log1p(counts),
            "devotion": np.log(total(1 / lengths) + 0.01),
            "fans_activity": mean(np.log(lengths)),
            "liked_share": mean(rows.positive),
            "surprise": mean(taste.surprises),
            "tied_likes": np.log1p(total(rows.positive & tied[users])),
            "taggers": np.log1p(total(rows.tagged)),
            "lateness": mean(taste.dated * (taste.ranks + 0.5) / lengths),
        }
        statistics = {name: values for name, values in statistics.items() if name == "count" or np.ptp(values) > 1e-6}
        return cls(tuple(statistics), np.column_stack([likes, *statistics.values()]).astype(np.float32), chart(likes))

    def log_counts(self, ids: Array) -> Array:
        return look_up(self.table, ids)[:, 1]

    def describe(self, ids: Array) -> tuple[Array, dict[str, Array]]:
        """The popularity signal, and statistics."""
        likes, *statistics = look_up(self.table, ids).transpose(2, 0, 1)
        return likes, dict(zip(self.names, statistics, strict=True))
