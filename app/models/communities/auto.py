"""The default recommender of communities: that of items, with memberships as the feedback."""

from dataclasses import dataclass
from typing import ClassVar

from app.data.rows import Array, Groups
from app.data.tables import EntityTable
from app.data.world import World
from app.models.base import Training
from app.models.items.auto.catalogue import Catalogue
from app.models.items.auto.folds import Fold
from app.models.items.auto.model import Auto, fit_catalogue
from app.models.items.feedback import merge, picks
from app.models.text.tfidf import community_documents


@dataclass(frozen=True, eq=False)
class Communities(Catalogue):
    task: ClassVar[str] = "communities"

    def register(self, world: World) -> EntityTable:
        return world.communities

    def offered(self, world: World, numbers: Array | slice = slice(None)) -> Array:
        rows = world.communities.rows[numbers]
        return rows.present & ~rows.hidden

    def histories(self, world: World, users: Array, liked: Array | None = None) -> Groups:
        joined = world.memberships.by("user", users)
        return merge(picks(joined.owners, joined.rows.community, joined.rows.at, True), len(users))

    def all_histories(self, world: World) -> Groups:
        joined = world.memberships.rows
        return merge(picks(joined.user, joined.community, joined.at, True), len(world.users))

    def documents(self, world: World, numbers: Array) -> list[str]:
        return community_documents(world, numbers)

    def documents_without(self, world: World, fold: Fold) -> None:
        """Members add nothing to a description."""

    def without(self, world: World, fold: Fold) -> World:
        joined = world.memberships.rows
        return world.with_tables(memberships=world.memberships.where(~fold.hides(joined.user, joined.community)))


def fit_auto(world: World, training: Training) -> Auto:
    return fit_catalogue(Communities(), world, training)
