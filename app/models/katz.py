"""Truncated Katz (Katz, 1953): the walks from a user to each node, one of l steps counting βˡ.

Over ties alone this is sKatz. Over users, items, tags and communities together it is cKatz (Symeonidis & Perentis,
2014). The block matrix is kept as its blocks, so that their weight is chosen when a row is asked for.
"""

from dataclasses import dataclass

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.rows import Array
from app.data.sets import distinct
from app.data.ties import own_ties, tie_graph
from app.data.world import CLOSED, World
from app.models.arrays import fitted, link_matrix, within
from app.models.base import NOTHING, Scored
from app.models.public import are_public, member_matrix, public_memberships, public_tags

USERS, ITEMS, TAGS, COMMUNITIES = range(4)
"""The modes, or kinds of node."""
Blocks = dict[tuple[int, int], csr_array]
"""Links by the modes that they run from and to."""
Hop = dict[int, Scored]
"""A user's links by the mode that they run to, each with its weight."""


@dataclass(frozen=True, eq=False)
class Block:
    source: int
    target: int
    links: csr_array
    arrival: NDArray[np.float32]  # the factor that balancing put on every link to each target


@dataclass(frozen=True, eq=False)
class Graph:
    blocks: tuple[Block, ...]
    balance: float

    @classmethod
    def build(cls, blocks: Blocks, balance: float = 0.0) -> "Graph":
        """A block between two modes runs both ways. A link is divided by its two ends' degrees to the `balance`."""
        mirrored = {(target, source): links.T.tocsr() for (source, target), links in blocks.items()}
        return cls(tuple(_balanced(*modes, links, balance) for modes, links in (mirrored | blocks).items()), balance)

    def walks(
        self,
        user: int,
        first_hop: Hop,
        target: int = USERS,
        *,
        closed: NDArray[np.bool_],
        hidden: dict[int, NDArray[np.bool_]] | None = None,
        beta: float = 0.005,
        length: int = 3,
        weight: float = 1.0,
    ) -> NDArray[np.float64]:
        """The score of every node of mode `target`, by the walks to it from `user`. The user's own is 0.

        `first_hop` stands in for the user's own links, so the user may be new, or NOBODY. No walk enters a `closed`
        user, a node that is `hidden` in its mode, or one that the graph lacks. Each link that is not a tie counts
        `weight` times.
        """
        blocks = [block for block in self.blocks if weight or block.source == block.target]
        sizes = {block.target: len(block.arrival) for block in blocks}
        if target not in sizes:
            return np.zeros(0)
        own = {block.target: self._own_links(block, first_hop) for block in blocks if block.source == USERS}
        total, returned = np.zeros(sizes[target]), 1.0
        walks: dict[int, Array] = {}
        for steps_left in range(length - 1, -1, -1):
            onward = {mode: np.zeros(size) for mode, size in sizes.items() if steps_left or mode == target}
            for block in (block for block in blocks if block.target in onward):
                factor, links = beta * (1.0 if block.source == block.target else weight), block.links
                if block.source in walks:
                    _spread(links.indptr, links.indices, links.data, walks[block.source], factor, onward[block.target])
                if block.source == USERS and returned:
                    onward[block.target][own[block.target].ids] += returned * factor * own[block.target].scores
            walks = onward
            for mode, mask in (hidden or {}).items():
                if mode in walks:
                    walks[mode][mask[: len(walks[mode])]] = 0.0
            returned = _stop_walks(walks[USERS], user, closed) if USERS in walks else 0.0
            total += walks[target]
        return total

    def _own_links(self, block: Block, first_hop: Hop) -> Scored:
        links = first_hop.get(block.target, NOTHING)
        links = links.where(within(links.ids, len(block.arrival)))
        return Scored(links.ids, links.scores * block.arrival[links.ids] / max(len(links.ids), 1) ** self.balance)


def tie_blocks(world: World) -> Blocks:
    """The public ties, each running both ways."""
    graph = tie_graph(world)
    return {(USERS, USERS): link_matrix(graph.owners, graph.rows.other, (len(world.users), len(world.users)))}


def item_blocks(world: World, users: Array, items: Array) -> Blocks:
    """These user-item pairs, and for each public tagging a link between every two of its user, item and tag."""
    tags = world.tags.rows[are_public(world, "tags", world.tags.rows)]
    user_count, item_count, tag_count = len(world.users), len(world.items), len(world.terms)
    pairs = np.concatenate([users, tags.user]), np.concatenate([items, tags.item])
    blocks = {(USERS, ITEMS): link_matrix(*pairs, (user_count, item_count))}
    if len(tags):
        blocks[USERS, TAGS] = link_matrix(tags.user, tags.tag, (user_count, tag_count))
        blocks[ITEMS, TAGS] = link_matrix(tags.item, tags.tag, (item_count, tag_count))
    return blocks


def community_blocks(world: World) -> Blocks:
    return {(USERS, COMMUNITIES): member_matrix(world).T.tocsr()}


def tie_hop(world: World, user: int) -> Hop:
    friends = own_ties(world, np.array([user], np.int32)).rows.other
    return {USERS: Scored(friends, np.ones(len(friends)))}


def first_hop(world: World, user: int, items: Array = NOTHING.ids) -> Hop:
    """The user's public links as of now, to match the blocks above. `items` are their pairs in `item_blocks`."""
    users = np.array([user], np.int32)
    tags = public_tags(world, users).rows
    linked = {
        ITEMS: distinct(items, tags.item),
        TAGS: distinct(tags.tag),
        COMMUNITIES: public_memberships(world, users).rows.community,
    }
    return tie_hop(world, user) | {mode: Scored(ids, np.ones(len(ids))) for mode, ids in linked.items()}


def closed_users(world: World) -> NDArray[np.bool_]:
    return world.flags & CLOSED > 0


def hidden_nodes(world: World) -> dict[int, NDArray[np.bool_]]:
    """The hidden communities and their items, as of now."""
    hidden = world.communities.rows.hidden
    return {COMMUNITIES: hidden, ITEMS: fitted(hidden, world.items.rows.community)} if hidden.any() else {}


def _balanced(source: int, target: int, links: csr_array, balance: float) -> Block:
    degrees = np.diff(links.indptr)
    departure = np.maximum(degrees, 1) ** -float(balance)
    arrival = np.maximum(np.bincount(links.indices, minlength=links.shape[1]), 1) ** -float(balance)
    weights = links.data * np.repeat(departure, degrees) * arrival[links.indices] if balance else links.data
    parts = np.asarray(weights, np.float32), np.asarray(links.indices, np.int32), np.asarray(links.indptr, np.int32)
    return Block(source, target, csr_array(parts, links.shape), arrival.astype(np.float32))


def _stop_walks(walks: Array, user: int, closed: NDArray[np.bool_]) -> float:
    """End the walks that are at closed users, and take out those that are back at the start."""
    returned = 0.0
    if 0 <= user < len(walks):
        returned, walks[user] = walks[user], 0.0
    walks[closed[: len(walks)]] = 0.0
    return returned


@numba.njit("void(i4[::1], i4[::1], f4[::1], f8[::1], f8, f8[::1])", cache=True, nogil=True)
def _spread(starts: Array, targets: Array, weights: Array, walks: Array, factor: float, onward: Array) -> None:
    for node in range(len(starts) - 1):
        if walks[node] != 0:
            carried = factor * walks[node]
            for link in range(np.uint32(starts[node]), np.uint32(starts[node + 1])):
                onward[np.uint32(targets[link])] += carried * weights[link]
