"""MoleTrust (Massa & Avesani, 2007): the user's mean, plus how far trusted raters put the item above their own."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.rows import Array
from app.data.world import World
from app.models.base import Scored, Training
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings, clipped, means
from app.models.ratings.trust import Circle, TrustGraph
from app.models.ratings.votes import Vote, Voting, ratings_among

MAX_VOTERS = 500


@dataclass(frozen=True, eq=False)
class MoleTrust(Voting):
    graph: TrustGraph
    mean: float  # stands in for the mean of a user who has rated nothing
    horizon: int = 2
    threshold: float = 0.6
    decay: bool = True  # Without it, ties that all weigh 1 make a friend's friend count as much as a friend.

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for user, places in each_key(users):
            circle, own = self.graph.circle(world, user, self.horizon), centred_ratings(world, np.array([user])).rows
            trust, mean = propagate(circle, self.threshold), own.value.mean() if len(own) else self.mean
            weights = trust * (1 - self.decay * (circle.levels - 1) / self.horizon)
            near = Scored(circle.users, weights).where((circle.levels > 0) & (trust >= self.threshold))
            near = near.where(np.argsort(-near.scores, kind="stable"))
            for place in places:
                if len(rated := ratings_among(world, items[place], near)):
                    rated = rated[np.argsort(rated.place)[:MAX_VOTERS]]
                    usual = means(centred_ratings(world, near.ids[rated.place], seen_by=user))
                    yield place, Vote(mean + rated.value - usual, rated.score)


def propagate(circle: Circle, threshold: float) -> Array:
    """Place 0's trust in each place: the mean of the ties to it, by the trust in their sources if that is enough."""
    trust = np.zeros(len(circle.users))
    trust[0] = 1
    for sources, targets, weights in circle.onward:
        say = np.where(trust[sources] >= threshold, trust[sources], 0)
        totals = np.bincount(targets, say, len(trust))
        trust += np.bincount(targets, say * weights, len(trust)) / np.where(totals > 0, totals, 1)
    return trust


def fit_moletrust(world: World, training: Training) -> MoleTrust:
    values = clipped(world.scale, world.ratings.rows.value)
    return MoleTrust(TrustGraph.build(world), float(values.mean()) if len(values) else world.scale.midpoint)
