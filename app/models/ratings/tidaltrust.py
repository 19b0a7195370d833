"""TidalTrust (Golbeck, 2005): the ratings of the nearest raters, by the trust inferred along the strongest paths."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.trust import Circle, TrustGraph
from app.models.ratings.votes import NEIGHBOURS, Vote, Voting, ratings_among

DEPTH = 6


@dataclass(frozen=True, eq=False)
class TidalTrust(Voting):
    graph: TrustGraph

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for user, places in each_key(users):
            circle = self.graph.circle(world, user, DEPTH)
            thresholds = path_strengths(circle)
            for place in places:
                rated = ratings_among(world, items[place], Scored(circle.users, circle.levels))
                if len(rated := rated[rated.score > 0]):
                    nearest = rated[rated.score == rated.score.min()]
                    nearest = nearest[np.argsort(-thresholds[nearest.place], kind="stable")[:NEIGHBOURS]]
                    yield place, Vote(nearest.value, infer_trust(circle, nearest.place, thresholds[nearest.place]))


def path_strengths(circle: Circle) -> Array:
    """For each place, θ: the weakest tie, not counting the last, on the strongest of the shortest paths to it."""
    thresholds, strengths = np.zeros((2, len(circle.users)))
    strengths[0] = 1
    for sources, targets, weights in circle.onward:
        np.maximum.at(thresholds, targets, strengths[sources])
        np.maximum.at(strengths, targets, np.minimum(strengths[sources], weights))
    return thresholds


def infer_trust(circle: Circle, sinks: Array, thresholds: Array) -> Array:
    """Place 0's trust in each of `sinks`, which are on one level. Ties are positive, so 0 can stand for undefined."""
    depth = circle.levels[sinks[0]]
    places, trust = sinks, np.eye(len(sinks))  # Each of these places' trust in each sink.
    for level in range(depth - 1, -1, -1):
        sources, targets, weights = circle.onward[level]
        rows = np.full(len(circle.users), -1)
        rows[places] = np.arange(len(places))
        leading = rows[targets] >= 0
        onward, weights = trust[rows[targets[leading]]], weights[leading, None]
        places, firsts = np.unique(sources[leading], return_index=True)
        if level == depth - 1:
            trust = np.add.reduceat(weights * onward, firsts)
        else:
            weights = weights * ((weights >= thresholds) & (onward > 0))
            trust = np.add.reduceat(weights * onward, firsts) / np.add.reduceat(weights, firsts).clip(1e-300)
    return trust[0]
