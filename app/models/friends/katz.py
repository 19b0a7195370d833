"""Friends by the walks to them: over ties (Katz, 1953), or also over items, comments, tags and communities (cKatz:
Symeonidis & Perentis, 2014).

The links that are not ties are many and each says little, so they get the weight that does best on a hold-out.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.data.rows import Array
from app.data.sets import distinct
from app.data.ties import own_ties
from app.data.world import World
from app.models import katz
from app.models.base import RecQuery, Scored, Training
from app.models.blend.metrics import TOP, ndcg
from app.models.blend.sparse import Sparse
from app.models.friends.holdout import hold_outs
from app.models.items.feedback import history, strength_matrix
from app.models.shortlist import shortlist

TIES_BETA = 0.005  # as in Liben-Nowell & Kleinberg, 2007
BETA = 0.05  # larger, as balancing has weakened every link
BALANCE = 0.25
"""A link is divided by this power of its ends' degrees, or most walks would pass through the commonest tags."""
WEIGHTS = (0.3, 0.03, 0.1, 0.2, 0.4, 0.5, 0.7, 1.0)
"""Those that are tried. The first serves where the hold-out cannot tell."""
MIN_TRIALS, MAX_TRIALS = 100, 1_000
TRIAL_LINKS = 10**9
"""Between those bounds, the users tried times the graph's links."""


@dataclass(frozen=True, eq=False)
class Katz:
    graph: katz.Graph

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        hop, closed = katz.tie_hop(world, query.user), katz.closed_users(world)
        scores = self.graph.walks(query.user, hop, closed=closed, beta=TIES_BETA)
        return shortlist(scores, among, _tied(world, query.user), query.eligible)


def fit_katz(world: World, training: Training) -> Katz:
    return Katz(katz.Graph.build(katz.tie_blocks(world)))


@dataclass(frozen=True, eq=False)
class CKatz:
    graph: katz.Graph
    weight: float
    """Of a link that is not a tie."""

    def recommend(self, world: World, query: RecQuery, among: NDArray[np.int32] | None = None) -> Scored:
        (scores,) = _walks(self.graph, world, query.user, [self.weight])
        return shortlist(scores, among, _tied(world, query.user), query.eligible)


def fit_ckatz(world: World, training: Training) -> CKatz:
    weight = _best_weight(world, np.random.default_rng(training.seed))
    return CKatz(whole_graph(world), weight)


def whole_graph(world: World) -> katz.Graph:
    likes = strength_matrix(world, public=True).tocoo()
    items = katz.item_blocks(world, likes.row, likes.col)
    return katz.Graph.build(katz.tie_blocks(world) | items | katz.community_blocks(world), BALANCE)


def _best_weight(world: World, rng: np.random.Generator) -> float:
    links = 2 * sum(map(len, (world.edges, world.ratings, world.events, world.tags, world.memberships, world.comments)))
    fold = next(hold_outs(world, rng, int(np.clip(TRIAL_LINKS // max(links, 1), MIN_TRIALS, MAX_TRIALS))), None)
    if fold is None:
        return WEIGHTS[0]
    graph = whole_graph(fold.known)
    lists = np.array([_trial(graph, fold.known, user) for user in fold.users.tolist()])
    gains = [ndcg(fold.answers.at(lists[:, k]) > 0, fold.answers.lengths).mean() for k in range(len(WEIGHTS))]
    return WEIGHTS[np.argmax(gains)]


def _trial(graph: katz.Graph, world: World, user: int) -> Array:
    """(WEIGHTS, TOP): the user's list under each weight.

    A walk between users has none, two or three links that are not ties. So a score is a + bw² + cw³ in the weight w,
    and three weights give it for all.
    """
    known, powers = np.array([[0], [0.5], [1]]), np.array([0, 2, 3])
    scores = np.array(_walks(graph, world, user, known.ravel().tolist()))
    tied = _tied(world, user)
    ids = distinct(*(shortlist(row, own=tied).ids for row in scores))
    tried = np.array(WEIGHTS)[:, None] ** powers @ np.linalg.solve(known**powers, scores[:, ids])
    return Sparse.from_padded(np.broadcast_to(ids, tried.shape), tried).top(TOP).padded(TOP)[0]


def _walks(graph: katz.Graph, world: World, user: int, weights: list[float]) -> list[Array]:
    feedback = history(world, RecQuery(user), public=True)
    hop, closed = katz.first_hop(world, user, feedback.item[feedback.strength > 0]), katz.closed_users(world)
    hidden = katz.hidden_nodes(world)
    return [graph.walks(user, hop, closed=closed, hidden=hidden, beta=BETA, weight=weight) for weight in weights]


def _tied(world: World, user: int) -> Array:
    ties = own_ties(world, np.array([user], np.int32)).rows
    return ties.other[ties.outgoing]
