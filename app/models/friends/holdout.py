"""Hiding some ties, to see whether a model finds them again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.data.kinds import FRIEND, REQUEST, TRUST
from app.data.rows import Array, Rows
from app.data.ties import own_ties, public_ties
from app.data.world import UNSUGGESTED, World
from app.models.arrays import link_matrix, pair_keys
from app.models.blend.metrics import COLD_UNDER
from app.models.blend.sparse import Sparse
from app.models.friends.graph import age_bounds_of

FOLDS = 6  # at most; a fit stops when it has examples enough
HIDDEN_SHARE = 0.1  # small, so that what is left is nearly the graph that will be served
WINDOW, STEP = 0.15, 0.07
"""With times, a fold hides this share of history and all that came later. The next fold steps back."""
DATED = ("ratings", "events", "tags", "memberships", "messages", "comments")


@dataclass(frozen=True, eq=False)
class HoldOut:
    known: World
    users: NDArray[np.int32]
    answers: Sparse  # for each of `users`, the people to whom they have a hidden tie
    ties: NDArray[np.int64]  # how many each has left

    @property
    def cold(self) -> Array:
        return self.ties < COLD_UNDER


def hold_outs(world: World, rng: np.random.Generator, max_users: int) -> Iterator[HoldOut]:
    """Folds that hide the latest ties, or where there are no times, random ones. None is empty."""
    ties = public_ties(world)
    folds = _by_time(world, ties) if len(age_bounds_of(ties.at)) else _at_random(world, ties, rng)
    for known, hidden in folds:
        wanted = _links(hidden, world) > _links(public_ties(known), world)
        users = np.sort(rng.permutation(np.flatnonzero(np.diff(wanted.indptr)))[:max_users]).astype(np.int32)
        if len(users):
            yield HoldOut(known, users, Sparse.from_scipy(wanted[users]), np.diff(own_ties(known, users).starts))


def _by_time(world: World, ties: Rows) -> Iterator[tuple[World, Rows]]:
    for fold in range(FOLDS):
        last = 1 - fold * STEP
        cut, end = np.quantile(ties.at, [last - WINDOW, last], method="lower")
        tables = {name: (table := getattr(world, name)).where(table.rows.at < cut) for name in DATED}
        known = _with_edges(world, world.edges.rows.at < cut).with_tables(**tables)
        yield known, ties[(ties.at >= cut) & (ties.at <= end)]


def _at_random(world: World, ties: Rows, rng: np.random.Generator) -> Iterator[tuple[World, Rows]]:
    edges = world.edges.rows
    pairs, pair_of_edge = np.unique(_pairs(edges), return_inverse=True)
    folds = (rng.permutation(len(pairs)) / max(len(pairs), 1) // HIDDEN_SHARE).astype(np.int8)
    fold_of_edge, fold_of_tie = folds[pair_of_edge], folds[pairs.searchsorted(_pairs(ties))]
    for fold in range(FOLDS):
        yield _with_edges(world, (fold_of_edge != fold) | (edges.kind > TRUST)), ties[fold_of_tie == fold]


def _with_edges(world: World, kept: Array) -> World:
    """Requests go too: one that led to a hidden tie would rule out the right answer."""
    return world.with_tables(edges=world.edges.where(kept & (world.edges.rows.kind != REQUEST)))


def _pairs(edges: Rows) -> NDArray[np.int64]:
    """One number for all the records of a tie. A follow and its return are two ties; a friendship is one."""
    turned = (edges.kind == FRIEND) & (edges.source > edges.target)
    return pair_keys(np.where(turned, edges.target, edges.source), np.where(turned, edges.source, edges.target))


def _links(ties: Rows, world: World) -> csr_array:
    """From each user to those of their ties who may be suggested."""
    friendships = ties[ties.kind == FRIEND]
    sources, targets = np.append(ties.source, friendships.target), np.append(ties.target, friendships.source)
    open_to = world.flags[targets] & UNSUGGESTED == 0
    return link_matrix(sources[open_to], targets[open_to], (len(world.users), len(world.users)))
