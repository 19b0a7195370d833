"""All records, in the one form that training and serving both read."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.data.event_kinds import Semantics
from app.data.fields import NEVER, Kind
from app.data.kinds import DECIDED_SPAM, DECISIONS, EVENT_KINDS, POST_DECISIONS, POSTS, STORED_KINDS, TERMS, USERS
from app.data.posts import post_table, update_removed
from app.data.renumbering import Reclaimed
from app.data.rows import Array, Rows, grown
from app.data.scale import Scale
from app.data.tables import Change, EntityTable, Frame, LinkTable, Table

ERASED, SPAMMER, PRIVATE, UNDISCOVERABLE = 1, 2, 4, 8
"""The bits of `World.flags`."""
UNCOUNTED = ERASED | SPAMMER
"""A user whose acts count for nothing."""
CLOSED = UNCOUNTED | PRIVATE
"""A user whose ties may not shape what others are shown."""
UNSUGGESTED = UNCOUNTED | UNDISCOVERABLE
"""A user who may not be suggested."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Every record at one moment."""

    frames: dict[str, Frame]
    now: float
    scale: Scale = field(default_factory=Scale)
    accused: NDArray[np.int32] = field(default_factory=lambda: np.empty(0, np.int32))
    """The users whom the spam model calls `spam`. A decision overrides it."""
    reclaimed: Reclaimed = field(default_factory=Reclaimed)


class World:
    """A snapshot plus the changes since. Users, items and the rest are known by their numbers."""

    terms: EntityTable
    field_types: EntityTable
    event_kinds: EntityTable
    scenarios: EntityTable
    blocklist: EntityTable
    wave_decisions: EntityTable
    users: EntityTable
    items: EntityTable
    communities: EntityTable
    comments: EntityTable
    questions: EntityTable
    answers: EntityTable
    ratings: LinkTable
    events: LinkTable
    tags: LinkTable
    edges: LinkTable
    memberships: LinkTable
    messages: LinkTable
    reports: LinkTable
    decisions: LinkTable
    dismissals: LinkTable
    post_reports: LinkTable
    post_decisions: LinkTable
    appeals: LinkTable

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.now = snapshot.now
        """When the snapshot was taken."""
        self.scale = snapshot.scale
        for kind in STORED_KINDS.values():
            setattr(self, kind.name, (EntityTable if kind.numbered else LinkTable)(kind, snapshot.frames[kind.name]))
        self.flags = np.zeros(len(self.users), np.uint8)
        """For each user: ERASED, SPAMMER, PRIVATE and UNDISCOVERABLE, as of now. It may be longer than `users`."""
        self.next_expiry = NEVER
        """When a decision next lapses, and `update_flags` is due."""
        self.update_flags(self.users.rows.n, self.now)
        self.semantics = Semantics(self.terms, self.event_kinds)
        self.removed_posts = {kind: np.empty(0, np.int32) for kind in POSTS}
        """For each kind of post, the ascending numbers of those decided `spam` or `abuse`."""
        update_removed(self, self.post_decisions.rows.post)

    def __reduce__(self) -> tuple[Any, ...]:
        """A world goes to another machine as its snapshot."""
        return World, (self.snapshot,)

    def table(self, kind: Kind) -> Table:
        return getattr(self, kind.name)

    def apply(self, change: Change, now: float) -> None:
        if change.kind is USERS:  # Readers must find flags for every user that they can see.
            self.flags = grown(self.flags, int(change.rows.n.max(initial=-1)) + 1)
        self.table(change.kind).apply(change)
        if change.kind is USERS:
            self.update_flags(change.rows.n, now)
        elif change.kind is DECISIONS:
            self.update_flags(change.rows.user, now)
        elif change.kind is TERMS:
            self.semantics.read_terms(change.rows.n)
        elif change.kind is EVENT_KINDS:
            self.semantics.read_declarations()
        elif change.kind is POST_DECISIONS:
            update_removed(self, change.rows.post)
        elif change.kind in POSTS.values() and not self.post_decisions.empty:  # A decision may precede its post.
            update_removed(self, self.terms.numbers(change.texts["id"]))

    def update_flags(self, users: Array, now: float) -> None:
        spammer = np.isin(users, self.snapshot.accused)
        decisions = self.decisions.by("user", users)
        in_force = decisions.rows.expires > now
        spammer[decisions.owners[in_force]] = decisions.rows.verdict[in_force] == DECIDED_SPAM
        self.next_expiry = float(decisions.rows.expires[in_force].min(initial=self.next_expiry))
        rows = self.users.rows[users]
        self.flags[users] = (
            ERASED * ~rows.present
            + SPAMMER * spammer
            + PRIVATE * rows.private_ties
            + UNDISCOVERABLE * ~rows.discoverable
        )

    def with_tables(self, **tables: Table) -> "World":
        """This world with some tables replaced, as for a hold-out: `with_tables(ratings=ratings.where(known))`."""
        world = copy.copy(self)
        vars(world).update(tables)
        frames = {name: world.table(kind).frame for name, kind in STORED_KINDS.items()}
        world.snapshot = replace(self.snapshot, frames=frames)
        return world

    def __copy__(self) -> "World":
        world = object.__new__(World)
        vars(world).update(vars(self))
        return world

    def for_training(self) -> "World":
        """What recommenders may learn from: no act of a spammer, no removed post, no time after the snapshot."""
        spammer = np.append(self.flags & SPAMMER > 0, False)  # The last entry is padding, indexed by NOBODY.
        tables: dict[str, Table] = {}
        for table in (self.ratings, self.events, self.tags, self.edges, self.memberships, self.messages, self.comments):
            kept = table
            if spammer.any():
                kept = kept.where(~np.any([spammer[column] for column in people_in(table.kind, table.rows)], axis=0))
            if len(self.removed_posts["item"]) and "item" in table.kind.dtypes:
                kept = kept.where(~np.isin(kept.rows.item, self.removed_posts["item"]))
            if kept.rows.at.max(initial=self.now) > self.now:
                kept = kept.with_rows(kept.rows.replace(at=np.minimum(kept.rows.at, self.now)))
            tables[table.kind.name] = kept
        world = self.with_tables(**tables)
        for kind, removed in self.removed_posts.items():
            if len(removed):
                posts = post_table(world, kind)
                tables[posts.kind.name] = posts.where(~np.isin(posts.rows.n, removed))
        return self.with_tables(**tables)


def people_in(kind: Kind, rows: Rows) -> Iterator[Array]:
    """The columns of these records that name users."""
    return (vars(rows)[field.name] for field in kind.references if field.refers == USERS.name)
