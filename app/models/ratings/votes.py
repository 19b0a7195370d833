"""The named models' common ending: a weighted mean of some ratings, and how far to trust it."""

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

NEIGHBOURS = 50
PRIOR_RATINGS = 3


class Vote(NamedTuple):
    """Ratings that stand in for the one asked about, with weights of 0 or more."""

    values: Array
    weights: Array

    def strongest(self, count: int = NEIGHBOURS) -> "Vote":
        kept = np.argsort(-self.weights, kind="stable")[:count]
        return Vote(self.values[kept], self.weights[kept])


class Voting(ABC):
    """A model that predicts by a vote."""

    @abstractmethod
    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterable[tuple[int, Vote]]:
        """A vote on each pair that the model has a basis for, with the pair's place."""

    def predict(self, world: World, users: Numbers, items: Numbers) -> Predictions:
        return _tally(world, users, self.votes(world, users, items))


def _tally(world: World, users: Numbers, votes: Iterable[tuple[int, Vote]]) -> Predictions:
    """Each vote's weighted mean.

    The expected error is the mean of two guesses: the voters' disagreement, and how far the user's other ratings lie
    from the prediction. It grows when few voters carry the weight.
    """
    values, spreads, voters = np.full(len(users), np.nan), np.zeros(len(users)), np.ones(len(users))
    for place, vote in votes:
        if (total := vote.weights.sum()) > 0:
            shares = vote.weights / total
            values[place] = shares @ vote.values
            spreads[place], voters[place] = shares @ (vote.values - values[place]) ** 2, 1 / (shares @ shares)
    people, person = np.unique(users, return_inverse=True)
    own = centred_ratings(world, people)
    counts, offsets = np.diff(own.starts)[person], means(own)[person] - values
    squares = sums(own, own.rows.centred**2)[person] + counts * offsets**2
    prior = PRIOR_RATINGS * ((world.scale.high - world.scale.low) / 4) ** 2
    among_voters = (spreads * voters + prior) / (voters - 1 + PRIOR_RATINGS) * (1 + 1 / voters)
    return Predictions.on_scale(world.scale, values, (among_voters + (squares + prior) / (counts + PRIOR_RATINGS)) / 2)


def ratings_among(world: World, item: int, near: Scored) -> Rows:
    """The item's clipped public ratings by the users in `near`, each with its user's `place` and `score` there."""
    rated = world.ratings.of("item", item)
    wanted = np.isin(rated.user, near.ids, kind="table") & are_public(world, "ratings", rated)
    _, places, found = np.intersect1d(near.ids, rated.user[wanted], assume_unique=True, return_indices=True)
    return Rows(place=places, score=near.scores[places], value=clipped(world.scale, rated.value[wanted][found]))


def by_proximity(world: World, item: int, near: Scored) -> Vote:
    """The ratings of the users in `near`, each weighing its user's score."""
    rated = ratings_among(world, item, near)
    return Vote(rated.value, rated.score)
