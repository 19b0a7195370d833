"""Where `auto` reads its items and their feedback from. Communities have a catalogue of their own."""

from dataclasses import dataclass
from typing import ClassVar

from app.data.live_counts import LiveCounts
from app.data.popularity import item_popularity
from app.data.rows import Array, Groups, Rows
from app.data.rules import offered_items
from app.data.tables import Table
from app.data.world import World
from app.models.arrays import Mask
from app.models.items.auto.folds import Fold
from app.models.items.feedback import EQUAL_WEIGHTS, EventWeights, all_records, histories


@dataclass(frozen=True, eq=False)
class Catalogue:
    task: ClassVar[str] = "items"
    weights: EventWeights = EQUAL_WEIGHTS

    def offered(self, world: World) -> Mask:
        """Which items could be in somebody's list."""
        return offered_items(world, world.now)

    def histories(self, world: World, users: Array, liked: Array | None = None, public: bool = False) -> Groups:
        return histories(world, users, self.weights, liked, public)

    def records(self, world: World) -> Rows:
        """The snapshot's feedback, in the form that `feedback.merge` takes."""
        return all_records(world)

    def popularity(self, world: World) -> LiveCounts:
        return item_popularity(world)

    def without(self, world: World, fold: Fold) -> World:
        """The world less every record of the pairs of a user and an item that the fold hides."""
        tables: dict[str, Table] = {}
        for table in (world.ratings, world.events, world.tags):
            tables[table.kind.name] = table.where(~fold.hides(table.rows.user, table.rows.item))
        comments = world.comments.rows
        return world.with_tables(**tables, comments=world.comments.where(~fold.hides(comments.author, comments.item)))
