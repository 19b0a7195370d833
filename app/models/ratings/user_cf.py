"""User-based collaborative filtering (Resnick et al., 1994).

The user's mean, plus how far the item's 50 most like-minded raters put it above their own means.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.world import World
from app.models.ratings.correlation import item_raters, pair_cosines, shrunk
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings


@dataclass(frozen=True, eq=False)
class UserCF(NeighbourhoodPredictor):
    shrinkage: float = 25.0  # the shared items at which a correlation counts half

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        own = {user: centred_ratings(world, np.array([user])).rows for user, _ in each_key(users)}
        for item, pairs in each_key(items):
            raters, rated = item_raters(world, item)
            owners, theirs = rated.owners, rated.rows
            for pair in pairs:
                if len(mine := own[users[pair]]):
                    shared = np.flatnonzero(np.isin(theirs.item, mine.item, kind="table"))
                    matching = mine.centred[np.searchsorted(mine.item, theirs.item[shared])]
                    found = pair_cosines(owners[shared], theirs.centred[shared], matching, len(raters))
                    weights = shrunk(*found, self.shrinkage) * (raters.user != users[pair])
                    yield pair, WeightedRatings(mine.value.mean() + raters.centred, weights).strongest()
