"""Social recommendation: what the people whom a user befriends, follows or trusts have publicly liked."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.models.arrays import fitted
from app.models.blend.sparse import Sparse
from app.models.items.auto.queries import Queries, newest_ties
from app.models.items.auto.signal import Feature, Signal, TrainingData

LIKES = 200  # the newest of a tie's items are read
LUKEWARM = 0.3  # the weight of a middling rating


@dataclass(frozen=True, eq=False)
class Friends(Signal):
    likes: Sparse  # (users, items), from public records
    by_likes: Array  # (users,): 1 over the length of a user's row of likes; 0 for an empty one
    by_ties: Array  # (users,): 1 over the root of the number of their ties; 0 likewise

    retrieval_weight: ClassVar = 0.5
    essential: ClassVar = True
    features: ClassVar = (
        Feature("friends", 0.7, 4.0),
        Feature("selective_friends", 0.0, 2.0),
        Feature("friend_count", relative=False),
        Feature("active_friends", relative=False),  # how many of those people have public likes
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self:
        public = data.public
        weights = public.plain.values * np.where(public.column("positive"), np.exp(public.surprises / 3), LUKEWARM)
        likes = public.plain.with_values(weights).where((weights > 0) & (public.offsets < LIKES))
        squares, ties = likes.with_values(likes.values**2).sums, np.diff(data.ties.starts)
        by_likes, by_ties = ((np.maximum(n, 1) ** -0.5 * (squares > 0)).astype(np.float32) for n in (squares, ties))
        return cls(likes, by_likes, by_ties)

    def candidates(self, queries: Queries) -> list[Sparse]:
        """The ties' items: counted, and with less say for those who have many items or ties."""
        if queries.ties is None:
            return []
        ties = newest_ties(queries.ties, outgoing=True)
        selective = ties.with_values(fitted(self.by_likes, ties.ids) * fitted(self.by_ties, ties.ids))
        return [ties.times(self.likes), selective.times(self.likes)]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        if queries.ties is not None:
            out[0], out[1] = found[0].at(ids), found[1].at(ids)
            np.log1p(out[0], out=out[2])
            ties = queries.ties
            is_active = ties.rows.outgoing & (fitted(self.by_likes, ties.rows.other) > 0)
            out[3] = np.log1p(np.bincount(ties.owners, is_active, len(queries)))[:, None]
