"""Item-based collaborative filtering (Sarwar et al., 2001): the user's ratings of the 50 items most like this one."""

from collections.abc import Iterator
from dataclasses import dataclass

from app.data.world import World
from app.models.ratings.correlation import item_correlations, look_up, shrunk
from app.models.ratings.predictions import Numbers, each_key
from app.models.ratings.votes import Vote, Voting, histories


@dataclass(frozen=True, eq=False)
class ItemCF(Voting):
    shrinkage: float = 25.0

    def votes(self, world: World, users: Numbers, items: Numbers) -> Iterator[tuple[int, Vote]]:
        for item, places in each_key(items):
            alike, rated = item_correlations(world, item), histories(world, users[places])
            weights = look_up(alike.item, shrunk(alike.correlation, alike.overlap, self.shrinkage), rated.rows.item)
            for place, first, end in zip(places, rated.starts[:-1], rated.starts[1:], strict=True):
                yield place, Vote(rated.rows.value[first:end], weights[first:end]).strongest()
