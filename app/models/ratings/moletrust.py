"""MoleTrust (Massa & Avesani, 2007): the user's mean, plus how far trusted raters put the item above their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored, Training
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings, ratings_among
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings, clipped, means
from app.models.ratings.trust import TrustGraph, TrustNeighbourhood

MAX_RATERS = 500


@dataclass(frozen=True, eq=False)
class MoleTrust(NeighbourhoodPredictor):
    graph: TrustGraph
    mean: float  # stands in for the mean of a user who has rated nothing
    horizon: int = 2
    threshold: float = 0.6
    decay: bool = True  # Without it, ties that all weigh 1 make a friend's friend count as much as a friend.

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        for user, pairs in each_key(users):
            neighbourhood = self.graph.neighbourhood(world, user, self.horizon)
            own = centred_ratings(world, np.array([user])).rows
            trust, mean = propagate(neighbourhood, self.threshold), own.value.mean() if len(own) else self.mean
            weights = trust * (1 - self.decay * (neighbourhood.levels - 1) / self.horizon)
            near = Scored(neighbourhood.users, weights).where((neighbourhood.levels > 0) & (trust >= self.threshold))
            near = near.where(np.argsort(-near.scores, kind="stable"))
            for pair in pairs:
                if len(rated := ratings_among(world, items[pair], near)):
                    rated = rated[np.argsort(rated.node)[:MAX_RATERS]]
                    usual = means(centred_ratings(world, near.ids[rated.node], seen_by=user))
                    yield pair, WeightedRatings(mean + rated.value - usual, rated.score)


def propagate(neighbourhood: TrustNeighbourhood, threshold: float) -> Array:
    """Node 0's trust in each node: the mean of the ties to it, by the trust in their sources if that is enough."""
    trust = np.zeros(len(neighbourhood.users))
    trust[0] = 1
    for sources, targets, weights in neighbourhood.onward:
        credibility = np.where(trust[sources] >= threshold, trust[sources], 0)
        totals = np.bincount(targets, credibility, len(trust))
        trust += np.bincount(targets, credibility * weights, len(trust)) / np.where(totals > 0, totals, 1)
    return trust


def fit_moletrust(world: World, training: Training) -> MoleTrust:
    values = clipped(world.scale, world.ratings.rows.value)
    return MoleTrust(TrustGraph.build(world), float(values.mean()) if len(values) else world.scale.midpoint)
