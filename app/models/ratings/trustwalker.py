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
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings, sums
from app.models.ratings.trust import Circle, TrustGraph
from app.models.ratings.votes import Vote, Voting, ratings_among

MIN_SUCCESS = 1e-4  # The paper gives up after 10,000 failed walks.
MAX_RATINGS = 500_000  # of the whole circle


@dataclass(frozen=True, eq=False)
class TrustWalker(Voting):
    graph: TrustGraph
    depth: int = 6

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for user, places in each_key(users):
            circle = self.graph.circle(world, user, max(self.depth, 1))
            rated = _nearest_histories(world, circle)
            for place in places:
                vote = walk(world, circle, rated, items[place], self.depth)
                if vote.weights.sum() >= MIN_SUCCESS:
                    yield place, vote


def walk(world: World, circle: Circle, rated: Groups, item: int, depth: int) -> Vote:
    """Each rating that a walk can return, with the chance that it does. `rated` has the first places' histories."""
    size, alike, owners = len(circle.users), item_correlations(world, item), rated.owners
    similarity = values_at(alike.item, alike.correlation.clip(0) * expit(alike.overlap / 2), rated.rows.item)
    best, settled, arrived, here = np.zeros((4, size))
    np.maximum.at(best, owners, similarity)
    direct = ratings_among(world, item, Scored(circle.users, circle.levels))
    steps = circle.weights / np.bincount(circle.sources, circle.weights)[circle.sources]
    here[0] = 1
    for step in range(depth + 1):
        arrived += here
        here[direct.place] = 0
        stopping = here * expit(step / 2) * best
        settled += stopping
        here = np.bincount(circle.targets, (here - stopping)[circle.sources] * steps, size).astype(float)
    chances = settled[owners] * similarity / sums(rated, similarity).clip(1e-300)[owners]
    return Vote(np.concatenate([direct.value, rated.rows.value]), np.concatenate([arrived[direct.place], chances]))


def _nearest_histories(world: World, circle: Circle) -> Groups:
    counts: Array = world.ratings.counts("user", circle.users[1:])
    nearest = circle.users[: 1 + np.searchsorted(np.cumsum(counts), MAX_RATINGS)]
    return centred_ratings(world, nearest, seen_by=circle.users[0])
