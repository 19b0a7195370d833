"""Where `auto` reads its items from. Communities have a catalogue of their own, and share the rest."""

from dataclasses import dataclass
from typing import ClassVar

from app.data.rows import Array, Groups
from app.data.tables import EntityTable, Table
from app.data.world import World
from app.models.items.auto.folds import Fold
from app.models.items.feedback import EQUAL_WEIGHTS, EventWeights, all_histories, histories
from app.models.text.tfidf import item_documents


@dataclass(frozen=True, eq=False)
class Catalogue:
    task: ClassVar[str] = "items"
    worth: EventWeights = EQUAL_WEIGHTS

    def register(self, world: World) -> EntityTable:
        return world.items

    def offered(self, world: World, numbers: Array | slice = slice(None)) -> Array:
        """Which of these could be in somebody's list."""
        rows = world.items.rows[numbers]
        return rows.present & ~rows.hidden & rows.listed & (rows.expires > world.now)

    def histories(self, world: World, users: Array, liked: Array | None = None) -> Groups:
        return histories(world, users, self.worth, liked)

    def all_histories(self, world: World) -> Groups:
        return all_histories(world, self.worth)

    def documents(self, world: World, numbers: Array) -> list[str]:
        return item_documents(world, numbers)

    def documents_without(self, world: World, fold: Fold) -> list[str] | None:
        """Every document as it would be without the fold's hidden feedback; None if that changes nothing."""
        tags = world.tags.rows
        if not (hidden := fold.hides(tags.user, tags.item)).any():
            return None
        return self.documents(world.with_tables(tags=world.tags.where(~hidden)), world.items.rows.n)

    def without(self, world: World, fold: Fold) -> World:
        """The world less every record behind the fold's hidden feedback."""
        tables: dict[str, Table] = {}
        for table in (world.ratings, world.events, world.tags):
            tables[table.kind.name] = table.where(~fold.hides(table.rows.user, table.rows.item))
        comments = world.comments.rows
        return world.with_tables(**tables, comments=world.comments.where(~fold.hides(comments.author, comments.item)))
