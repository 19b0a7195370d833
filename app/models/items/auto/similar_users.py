"""Similar users, by the cosine of what they publicly like, in which rare items count more."""

from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.models.arrays import Mask, fitted
from app.models.base import Scored
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.profiles import Profiles
from app.models.items.auto.signal import TrainingData
from app.models.items.auto.signals.friends import Friends

USERS = 100  # of an item, through whom candidates are found: those with the fewest other items
CANDIDATES = 1000


@dataclass(frozen=True, eq=False)
class SimilarUsers:
    likes: Sparse  # (users, items), public
    scales: Array  # (users,): 1 over the length of each row
    item_users: Sparse
    rarity: Array  # (items,)

    @classmethod
    def fit(cls, data: TrainingData) -> "SimilarUsers":
        friends = data.signal(Friends)
        assert friends is not None
        item_users = friends.likes.scaled(friends.by_likes).transposed(data.size)
        rarity = 1 / (1 + np.log1p(item_users.lengths, dtype=np.float32))
        return cls(friends.likes, friends.by_likes, item_users.top(USERS), rarity)

    def find(self, user: int, public: Profiles, eligible: Mask | None) -> Scored:
        weights = public.plain.values * ~public.column("disliked") * fitted(self.rarity, public.plain.ids, 1)
        own = public.plain.with_values(weights / (np.linalg.norm(weights) + 1e-12))
        reached = own.times(self.item_users, without=diagonal(np.array([user])))
        ids = (reached if eligible is None else reached.where(fitted(eligible, reached.ids, False))).top(CANDIDATES).ids
        scores = own.dots(self.likes, ids[None])[0] * self.scales[ids]
        return Scored(ids, scores).where(scores > 0)
