"""TrustWalker (Jamali & Ester, 2009), exactly: the chance of every ending of its random walk, with no sampling.

The walk follows trust until it meets a rating of the item. The further it goes, the likelier it is to settle for a
rating of a similar item.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from app.data.rows import Array, Groups
from app.data.world import World
from app.models.base import Scored
from app.models.ratings.correlation import item_correlations, values_at
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings, ratings_among
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings, sums
from app.models.ratings.trust import TrustGraph, TrustNeighbourhood

MIN_SUCCESS = 1e-4  # The paper gives up after 10,000 failed walks.
MAX_RATINGS = 500_000  # of the whole neighbourhood


@dataclass(frozen=True, eq=False)
class TrustWalker(NeighbourhoodPredictor):
    graph: TrustGraph
    depth: int = 6

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        for user, pairs in each_key(users):
            neighbourhood = self.graph.neighbourhood(world, user, max(self.depth, 1))
            rated = _nearest_histories(world, neighbourhood)
            for pair in pairs:
                ratings = walk(world, neighbourhood, rated, items[pair], self.depth)
                if ratings.weights.sum() >= MIN_SUCCESS:
                    yield pair, ratings


def walk(world: World, neighbourhood: TrustNeighbourhood, rated: Groups, item: int, depth: int) -> WeightedRatings:
    """Each rating that a walk can return, with the chance that it does. `rated` has the first nodes' histories."""
    size, alike, owners = len(neighbourhood.users), item_correlations(world, item), rated.owners
    similarity = values_at(alike.item, alike.correlation.clip(0) * expit(alike.overlap / 2), rated.rows.item)
    best, settled, arrived, here = np.zeros((4, size))
    np.maximum.at(best, owners, similarity)
    direct = ratings_among(world, item, Scored(neighbourhood.users, neighbourhood.levels))
    steps = neighbourhood.weights / np.bincount(neighbourhood.sources, neighbourhood.weights)[neighbourhood.sources]
    here[0] = 1
    for step in range(depth + 1):
        arrived += here
        here[direct.node] = 0
        stopping = here * expit(step / 2) * best
        settled += stopping
        here = np.bincount(neighbourhood.targets, (here - stopping)[neighbourhood.sources] * steps, size).astype(float)
    chances = settled[owners] * similarity / sums(rated, similarity).clip(1e-300)[owners]
    return WeightedRatings(
        np.concatenate([direct.value, rated.rows.value]), np.concatenate([arrived[direct.node], chances])
    )


def _nearest_histories(world: World, neighbourhood: TrustNeighbourhood) -> Groups:
    counts: Array = world.ratings.counts("user", neighbourhood.users[1:])
    nearest = neighbourhood.users[: 1 + np.searchsorted(np.cumsum(counts), MAX_RATINGS)]
    return centred_ratings(world, nearest, seen_by=neighbourhood.users[0])
