"""The default recommender of communities: that of items, with memberships as the feedback."""

from dataclasses import dataclass
from typing import ClassVar

from app.data.live_counts import LiveCounts
from app.data.popularity import community_popularity
from app.data.rows import Array, Groups, Rows
from app.data.rules import offered_communities
from app.data.world import World
from app.models.arrays import Mask
from app.models.base import Training
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.fit import Learner
from app.models.items.auto.folds import Fold
from app.models.items.auto.model import Auto
from app.models.items.feedback import merge, picks


@dataclass(frozen=True, eq=False)
class Communities(Catalogue):
    task: ClassVar[str] = "communities"

    def offered(self, world: World) -> Mask:
        return offered_communities(world)

    def histories(self, world: World, users: Array, liked: Array | None = None, public: bool = False) -> Groups:
        joined = world.memberships.by("user", users)
        return merge(_records(world, joined.owners, joined.rows), len(users), public=public)

    def records(self, world: World) -> Rows:
        return _records(world, world.memberships.rows.user, world.memberships.rows)

    def popularity(self, world: World) -> LiveCounts:
        return community_popularity(world)

    def without(self, world: World, fold: Fold) -> World:
        joined = world.memberships.rows
        return world.with_tables(memberships=world.memberships.where(~fold.hides(joined.user, joined.community)))


def fit_auto(world: World, training: Training) -> Auto:
    return Learner.prepare(Communities(), world, training).fit()


def _records(world: World, owners: Array, memberships: Rows) -> Rows:
    """A membership of a hidden community is a private act."""
    is_public = ~world.communities.rows.hidden[memberships.community]
    return picks(owners, memberships.community, memberships.at, is_public)
