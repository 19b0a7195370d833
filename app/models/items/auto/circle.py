"""What the people around a user like."""

from dataclasses import dataclass

import numpy as np

from app.data.kinds import FRIEND
from app.data.rows import Array
from app.data.ties import own_ties, public_ties
from app.data.world import CLOSED, World
from app.models.blend.sparse import Sparse, diagonal
from app.models.items.auto.taste import Taste, look_up

TIES = 300  # that are read of one user
SECOND_HAND = 100  # friends of friends
LIKES = 100  # that are read of one tie
UNLIKED = 0.3


def tie_graph(world: World) -> Sparse:
    """Whom each user befriends, follows or trusts, in the snapshot."""
    from scipy.sparse import csr_array

    ties, size = public_ties(world), len(world.users)
    mutual = ties[ties.kind == FRIEND]
    ends = np.append(ties.source, mutual.target), np.append(ties.target, mutual.source)
    graph = Sparse.from_scipy(csr_array((np.ones(len(ends[0]), bool), ends), (size, size)))
    return diagonal(np.arange(size)).times(graph, reading=TIES)


@dataclass(frozen=True, eq=False)
class Circle:
    graph: Sparse
    likes: Sparse  # users by items, newest first
    scales: Array  # (users + 1, 2): 1 over the root of the user's count of items, and of ties; 0 without items

    @classmethod
    def fit(cls, taste: Taste, graph: Sparse) -> "Circle":
        likes = taste.latest.with_values(np.where(taste.rows.liked, taste.plain.values, UNLIKED * taste.plain.values))
        likes = likes.where((likes.values > 0) & (taste.ranks < LATEST_KEPT))
        counts = np.column_stack([likes.lengths, graph.lengths])
        scales = np.maximum(counts, 1) ** -0.5 * (counts[:, :1] > 0)
        return cls(graph, likes, np.vstack([scales, [0, 0]]).astype(np.float32))

    def near(self, ties: Sparse, seen: Sparse) -> dict[str, Sparse]:
        """The items of users' own ties: counted, and with less say for those who have many items or ties."""
        damped = ties.with_values(ties.values * look_up(self.scales, ties.ids).prod(axis=1))
        return {"friends": self.items(ties, seen), "few_friends": self.items(damped, seen)}

    def around(self, world: World, users: Array, ties: Sparse, followers: Sparse, seen: Sparse) -> dict[str, Sparse]:
        """More ways to weigh the circle, for users of whom nothing else is known."""
        scales = look_up(self.scales, ties.ids)
        reached = ties.times(self.graph, without=diagonal(users))
        shared = reached.at(ties.padded(TIES)[0])[np.arange(TIES) < ties.lengths[:, None]]
        second = ties.with_values(scales[:, 1] + 0.1).times(self.graph, without=diagonal(users))
        second_scales = look_up(self.scales, second.ids)
        second = second.with_values(second.values * second_scales[:, 1] * (world.flags[second.ids] & CLOSED == 0))
        second = second.top(SECOND_HAND)
        common = self.items(ties.with_values(scales[:, 0]), None)
        typical = common.dots(self.likes, ties.padded(TIES)[0])[np.arange(TIES) < ties.lengths[:, None]] * scales[:, 0]
        weighted = {
            "close_friends": ties.with_values((shared + 0.3) * scales[:, 1]),
            "typical_friends": ties.with_values(typical**2),
            "second_hand": second.with_values(second.values * look_up(self.scales, second.ids)[:, 0]),
            "followers": followers,
        }
        return self.near(ties, seen) | {name: self.items(people, seen) for name, people in weighted.items()}

    def items(self, people: Sparse, seen: Sparse | None) -> Sparse:
        return people.times(self.likes, without=seen)

    def active(self, ties: Sparse) -> Array:
        """How many of each user's ties have items, as a statistic."""
        return np.log1p(np.bincount(ties.owners, look_up(self.scales, ties.ids)[:, 0] > 0, len(ties)))[:, None]


LATEST_KEPT = 300


def current_ties(world: World, users: Array) -> tuple[Sparse, Sparse]:
    """Each user's newest ties that run outwards, and those that run inwards only."""
    if not (len(world.edges) or world.edges.version):
        nobody = Sparse.build(np.zeros(len(users) + 1), users[:0])
        return nobody, nobody
    found = own_ties(world, users)
    ties = Sparse.build(found.starts, found.rows.other, np.maximum(found.rows.at, 0))
    sides = [ties.where(found.rows.outgoing), ties.where(~found.rows.outgoing)]
    sides = [side.top(TIES) if side.lengths.max() > TIES else side for side in sides]
    outwards, inwards = (side.with_values(np.ones_like(side.values)) for side in sides)
    return outwards, inwards
