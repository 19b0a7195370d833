"""Item-based collaborative filtering (Sarwar et al., 2001): the user's ratings of the 50 items most like this one."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.data.world import World
from app.models.ratings.correlation import item_correlations, shrunk, values_at
from app.models.ratings.neighbours import NeighbourhoodPredictor, WeightedRatings
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.reading import centred_ratings


@dataclass(frozen=True, eq=False)
class ItemCF(NeighbourhoodPredictor):
    shrinkage: float = 25.0  # the shared raters at which a correlation counts half

    def neighbour_ratings(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, WeightedRatings]]:
        for item, pairs in each_key(items):
            alike, rated = item_correlations(world, item), centred_ratings(world, users[pairs])
            weights = values_at(alike.item, shrunk(alike.correlation, alike.overlap, self.shrinkage), rated.rows.item)
            for pair, first, end in zip(pairs, rated.starts[:-1], rated.starts[1:], strict=True):
                yield pair, WeightedRatings(rated.rows.value[first:end], weights[first:end]).strongest()
