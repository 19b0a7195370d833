"""More ways to read the social network, for newcomers, of whom nothing else is known."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.world import CLOSED
from app.models.arrays import fitted
from app.models.blend.sparse import Sparse, diagonal
from app.models.content.index import ContentIndex
from app.models.items.auto.queries import Queries, newest_ties
from app.models.items.auto.signal import Feature, Signal, TrainingData
from app.models.items.auto.signals.friends import Friends
from app.models.items.auto.signals.low_rank import BROAD, COARSE, FINE, LowRank

TIES_OF_TIES = 100  # the newest of each tie's own
SECOND_DEGREE = 100  # friends of friends who have a say
FAVOURITES = 100  # of the ties' items, which stand in for the newcomer's history
READINGS = np.array([(0, BROAD), (0, FINE), (0, COARSE)])


@dataclass(frozen=True, eq=False)
class WiderNetwork(Signal):
    graph: Sparse  # (users, users)
    friends: Friends
    low_rank: LowRank
    content: ContentIndex

    retrieval_weight: ClassVar = 0.5
    features: ClassVar = (
        Feature("all_ties", newcomer_prior=2.0),
        Feature("close_friends"),
        Feature("typical_friends"),
        Feature("second_degree", newcomer_prior=1.0),
        Feature("friends_broad", newcomer_prior=1.0),
        Feature("friends_fine"),
        Feature("friends_coarse"),
        Feature("friends_content"),
    )

    @classmethod
    def fit(cls, data: TrainingData) -> Self | None:
        friends, low_rank = data.signal(Friends), data.signal(LowRank)
        if friends is None or low_rank is None:
            return None
        return cls(newest_ties(data.ties, TIES_OF_TIES), friends, low_rank, data.content)

    def candidates(self, queries: Queries) -> list[Sparse]:
        """The items of ties and followers, of ties who know each other, of typical ties, and of ties' ties."""
        if queries.ties is None:
            return []
        chosen, everyone, likes = (
            newest_ties(queries.ties, outgoing=True),
            newest_ties(queries.ties),
            self.friends.likes,
        )
        by_likes, by_ties = fitted(self.friends.by_likes, chosen.ids), fitted(self.friends.by_ties, chosen.ids)
        padded = chosen.padded(int(chosen.lengths.max()))[0]
        mutual = everyone.times(self.graph).at(padded)[padded >= 0]
        agreement = chosen.with_values(by_likes).times(likes).dots(likes, padded)[padded >= 0] * by_likes
        close, typical = chosen.with_values((mutual + 0.3) * by_ties), chosen.with_values(agreement**2)
        return [people.times(likes) for people in (everyone, close, typical, self._second_degree(queries, everyone))]

    def score(self, queries: Queries, found: list[Sparse], ids: NDArray[np.int32], out: Array) -> None:
        if queries.ties is None:
            return
        for feature, items in enumerate(found):
            out[feature] = items.at(ids)
        favourites = self.favourites(queries)
        self.low_rank.project(favourites, favourites.values[None], READINGS, ids, out[4:7])
        out[7] = self.content.scores(queries.world, self.content.profiles(queries.world, favourites), ids)

    def favourites(self, queries: Queries) -> Sparse:
        """(queries, items), for queries with ties."""
        return self.friends.candidates(queries)[1].top(FAVOURITES)

    def _second_degree(self, queries: Queries, ties: Sparse) -> Sparse:
        first_step = ties.with_values(fitted(self.friends.by_ties, ties.ids) + 0.1)  # Ties without likes lead on too.
        reached = first_step.times(self.graph, without=diagonal(queries.users))
        is_open = queries.world.flags[reached.ids] & CLOSED == 0
        return reached.with_values(reached.values * fitted(self.friends.by_ties, reached.ids) * is_open).top(
            SECOND_DEGREE
        )
