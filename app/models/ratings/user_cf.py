"""User-based collaborative filtering (Resnick et al., 1994).

The user's mean, plus how far the item's 50 most like-minded raters put it above their own means.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from app.data.world import World
from app.models.ratings.correlation import audience, pair_cosines, shrunk
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings
from app.models.ratings.votes import Vote, Voting


@dataclass(frozen=True, eq=False)
class UserCF(Voting):
    shrinkage: float = 25.0

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        own = {user: centred_ratings(world, np.array([user])).rows for user, _ in each_key(users)}
        for item, places in each_key(items):
            verdicts, rated = audience(world, item)
            owners, theirs = rated.owners, rated.rows
            for place in places:
                if len(mine := own[users[place]]):
                    shared = np.flatnonzero(np.isin(theirs.item, mine.item, kind="table"))
                    matching = mine.centred[np.searchsorted(mine.item, theirs.item[shared])]
                    found = pair_cosines(owners[shared], theirs.centred[shared], matching, len(verdicts))
                    weights = shrunk(*found, self.shrinkage) * (verdicts.user != users[place])
                    yield place, Vote(mine.value.mean() + verdicts.centred, weights).strongest()
