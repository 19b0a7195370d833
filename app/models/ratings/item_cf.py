"""Item-based collaborative filtering (Sarwar et al., 2001): the user's ratings of the 50 items most like this one."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.data.world import World
from app.models.ratings.correlation import item_correlations, shrunk, values_at
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings
from app.models.ratings.votes import Vote, Voting


@dataclass(frozen=True, eq=False)
class ItemCF(Voting):
    shrinkage: float = 25.0

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for item, places in each_key(items):
            alike, rated = item_correlations(world, item), centred_ratings(world, users[places])
            weights = values_at(alike.item, shrunk(alike.correlation, alike.overlap, self.shrinkage), rated.rows.item)
            for place, first, end in zip(places, rated.starts[:-1], rated.starts[1:], strict=True):
                yield place, Vote(rated.rows.value[first:end], weights[first:end]).strongest()
