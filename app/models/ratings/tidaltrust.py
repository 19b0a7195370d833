"""TidalTrust (Golbeck, 2005): the ratings of the nearest raters, by the trust inferred along the strongest paths."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored
from app.models.ratings.neighbours import NEIGHBOURS, NeighbourhoodPredictor, WeightedRatings, ratings_among
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.trust import TrustGraph, TrustNeighbourhood

DEPTH = 6


@dataclass(frozen=True, eq=False)
class TidalTrust(NeighbourhoodPredictor):
    graph: TrustGraph

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        for user, pairs in each_key(users):
            neighbourhood = self.graph.neighbourhood(world, user, DEPTH)
            thresholds = path_strengths(neighbourhood)
            for pair in pairs:
                rated = ratings_among(world, items[pair], Scored(neighbourhood.users, neighbourhood.levels))
                if len(rated := rated[rated.score > 0]):
                    nearest = rated[rated.score == rated.score.min()]
                    nearest = nearest[np.argsort(-thresholds[nearest.node], kind="stable")[:NEIGHBOURS]]
                    trust = infer_trust(neighbourhood, nearest.node, thresholds[nearest.node])
                    yield pair, WeightedRatings(nearest.value, trust)


def path_strengths(neighbourhood: TrustNeighbourhood) -> Array:
    """For each node, θ: the weakest tie, not counting the last, on the strongest of the shortest paths to it."""
    thresholds, strengths = np.zeros((2, len(neighbourhood.users)))
    strengths[0] = 1
    for sources, targets, weights in neighbourhood.onward:
        np.maximum.at(thresholds, targets, strengths[sources])
        np.maximum.at(strengths, targets, np.minimum(strengths[sources], weights))
    return thresholds


def infer_trust(neighbourhood: TrustNeighbourhood, sinks: Array, thresholds: Array) -> Array:
    """Node 0's trust in each of `sinks`, which are on one level. Ties are positive, so 0 can stand for undefined."""
    depth = neighbourhood.levels[sinks[0]]
    nodes, trust = sinks, np.eye(len(sinks))  # Each of these nodes' trust in each sink.
    for level in range(depth - 1, -1, -1):
        sources, targets, weights = neighbourhood.onward[level]
        rows = np.full(len(neighbourhood.users), -1)
        rows[nodes] = np.arange(len(nodes))
        leading = rows[targets] >= 0
        onward, weights = trust[rows[targets[leading]]], weights[leading, None]
        nodes, firsts = np.unique(sources[leading], return_index=True)
        if level == depth - 1:
            trust = np.add.reduceat(weights * onward, firsts)
        else:
            weights = weights * ((weights >= thresholds) & (onward > 0))
            trust = np.add.reduceat(weights * onward, firsts) / np.add.reduceat(weights, firsts).clip(1e-300)
    return trust[0]
