"""What the neighbourhood and trust models share: a weighted mean of some ratings, and its expected error."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from app.data.rows import Array, Rows
from app.data.world import World
from app.models.base import Scored
from app.models.public import are_public
from app.models.ratings.predictions import Numbers, Predictions
from app.models.ratings.reading import centred_ratings, clipped, means, sums

NEIGHBOURS = 50  # Accuracy levels off here (Herlocker et al., 1999).
PRIOR_RATINGS = 3  # imagined ones, a quarter of the scale off, which keep a few that agree from seeming certain


class WeightedRatings(NamedTuple):
    """Ratings that stand in for the one asked about, with weights of 0 or more."""

    values: Array
    weights: Array

    def strongest(self) -> "WeightedRatings":
        kept = np.argsort(-self.weights, kind="stable")[:NEIGHBOURS]
        return WeightedRatings(self.values[kept], self.weights[kept])


class NeighbourhoodPredictor(ABC):
    """A model that predicts the weighted mean of some neighbours' ratings."""

    @abstractmethod
    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterable[tuple[int, WeightedRatings]]:
        """For each pair that the model has a basis for, its position among those asked about, and the ratings."""

    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        return _weighted_means(world, users, self.neighbour_ratings(world, users, items))


def _weighted_means(world: World, users: Numbers, found: Iterable[tuple[int, WeightedRatings]]) -> Predictions:
    """Each pair's weighted mean.

    The expected error is the mean of two guesses: the neighbours' disagreement, and how far the user's other ratings
    lie from the prediction. It grows when few neighbours carry the weight.
    """
    values, spreads, effective_counts = np.full(len(users), np.nan), np.zeros(len(users)), np.ones(len(users))
    for pair, ratings in found:
        if (total := ratings.weights.sum()) > 0:
            shares = ratings.weights / total
            values[pair] = shares @ ratings.values
            spreads[pair], effective_counts[pair] = shares @ (ratings.values - values[pair]) ** 2, 1 / (shares @ shares)
    distinct_users, user_of_pair = np.unique(users, return_inverse=True)
    own = centred_ratings(world, distinct_users)
    counts, offsets = np.diff(own.starts)[user_of_pair], means(own)[user_of_pair] - values
    squares = sums(own, own.rows.centred**2)[user_of_pair] + counts * offsets**2
    prior = PRIOR_RATINGS * ((world.scale.high - world.scale.low) / 4) ** 2
    disagreement = (spreads * effective_counts + prior) / (effective_counts - 1 + PRIOR_RATINGS)
    own_variance = (squares + prior) / (counts + PRIOR_RATINGS)
    return Predictions.on_scale(world.scale, values, (disagreement * (1 + 1 / effective_counts) + own_variance) / 2)


def ratings_among(world: World, item: int, near: Scored) -> Rows:
    """The clipped public ratings of the item by users in `near`, each with their index (`node`) and `score`."""
    rated = world.ratings.of("item", item)
    wanted = np.isin(rated.user, near.ids, kind="table") & are_public(world, "ratings", rated)
    _, nodes, found = np.intersect1d(near.ids, rated.user[wanted], assume_unique=True, return_indices=True)
    return Rows(node=nodes, score=near.scores[nodes], value=clipped(world.scale, rated.value[wanted][found]))


def by_proximity(world: World, item: int, near: Scored) -> WeightedRatings:
    """The ratings of the users in `near`, each weighing its user's score."""
    rated = ratings_among(world, item, near)
    return WeightedRatings(rated.value, rated.score)
