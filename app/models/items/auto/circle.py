"""What the people around a user like."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.data.rows import Array
from app.data.ties import own_ties, public_ties
from app.data.world import CLOSED, World
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.taste import Taste, look_up

TIES = 300  # the newest of a user's ties are read
TIES_OF_TIES = 100
SECOND_HAND = 100  # friends of friends who have a say
LIKES = 200  # the newest of a tie's items are read
UNLIKED = 0.3


class Ties(NamedTuple):
    """The current ties of a batch of users."""

    chosen: Sparse
    """Whom each befriends, follows or trusts."""
    everyone: Sparse
    """Those, and their followers."""

    @classmethod
    def of(cls, world: World, users: Array) -> "Ties":
        if world.edges.empty:
            nobody = Sparse.build(np.zeros(len(users) + 1), users[:0])
            return cls(nobody, nobody)
        found = own_ties(world, users)
        ties = Sparse.build(found.starts, found.rows.other, np.maximum(found.rows.at, 0))
        return cls(_newest(ties.where(found.rows.outgoing), TIES), _newest(ties, TIES))


def tie_graph(world: World) -> Sparse:
    """The snapshot's public ties, whichever way they run."""
    ties = public_ties(world)
    ends, others = np.append(ties.source, ties.target), np.append(ties.target, ties.source)
    places = diagonal(ends).transposed(len(world.users))
    graph = Sparse.build(places.starts, others[places.ids], np.tile(np.maximum(ties.at, 0), 2)[places.ids])
    return _newest(_newest(graph, TIES_OF_TIES).summed(), TIES_OF_TIES)


def _newest(ties: Sparse, count: int) -> Sparse:
    """From ties valued by their time to at most `count` a user, valued 1."""
    ties = ties.top(count) if ties.lengths.max(initial=0) > count else ties
    return ties.with_values(np.ones_like(ties.values))


@dataclass(frozen=True, eq=False)
class Circle:
    graph: Sparse
    likes: Sparse  # users by items
    scales: (
        Array  # (users + 1, 2): 1 over the length of a user's likes, and over the root of their ties; 0 without likes
    )

    @classmethod
    def fit(cls, taste: Taste, graph: Sparse) -> "Circle":
        weights = taste.plain.values * np.where(taste.rows.positive, np.exp(taste.surprises / 3), np.float32(UNLIKED))
        likes = taste.latest.with_values(weights).where((weights > 0) & (taste.ranks < LIKES))
        squares = np.column_stack([likes.with_values(likes.values**2).sums, graph.lengths])
        scales = np.maximum(squares, 1) ** -0.5 * (squares[:, :1] > 0)
        return cls(graph, likes, np.vstack([scales, [0, 0]]).astype(np.float32))

    def near(self, ties: Sparse, seen: Sparse) -> dict[str, Sparse]:
        """The items of users' own ties: counted, and with less say for those who have many items or ties."""
        damped = ties.with_values(look_up(self.scales, ties.ids).prod(axis=1))
        return {"friends": ties.times(self.likes, without=seen), "few_friends": damped.times(self.likes, without=seen)}

    def around(self, world: World, users: Array, ties: Ties, seen: Sparse) -> dict[str, Sparse]:
        """More ways to weigh the circle, for users of whom nothing else is known."""
        chosen, everyone = ties
        by_items, by_ties = look_up(self.scales, chosen.ids).T
        padded = chosen.padded(int(chosen.lengths.max()))[0]
        mutual = everyone.times(self.graph).at(padded)[padded >= 0]
        typical = chosen.with_values(by_items).times(self.likes).dots(self.likes, padded)[padded >= 0] * by_items
        people = {
            "everyone": everyone,
            "close_friends": chosen.with_values((mutual + 0.3) * by_ties),
            "typical_friends": chosen.with_values(typical**2),
            "second_hand": self._second_hand(world, users, everyone),
        }
        return self.near(chosen, seen) | {name: who.times(self.likes, without=seen) for name, who in people.items()}

    def _second_hand(self, world: World, users: Array, ties: Sparse) -> Sparse:
        reached = ties.with_values(look_up(self.scales, ties.ids)[:, 1] + 0.1).times(
            self.graph, without=diagonal(users)
        )
        weights = reached.values * look_up(self.scales, reached.ids)[:, 1] * (world.flags[reached.ids] & CLOSED == 0)
        return reached.with_values(weights).top(SECOND_HAND)

    def active(self, ties: Sparse) -> Array:
        """How many of each user's ties have items, as a statistic."""
        return np.log1p(ties.with_values(look_up(self.scales, ties.ids)[:, 0] > 0).sums)[:, None]
