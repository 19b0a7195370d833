"""The live state: one generation, plus every write since."""

from typing import Any

import numpy as np

from app.data.fields import NEVER
from app.data.kinds import DECISIONS, USERS
from app.data.rows import Array
from app.data.tables import Change
from app.data.world import CLOSED, World
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Manifest
from app.models.base import NOTHING
from app.models.registry import LIST_TASKS, NAMES, TASKS, warm_up
from app.serving.categories import Categories
from app.serving.list_cache import ListCache
from app.serving.popularity import Popularity, community_votes, item_votes, people_votes

HUB_RECORDS = 10_000
VOTES = {"items": item_votes, "friends": people_votes, "communities": community_votes}


class State:
    """Only the follower changes it. A request takes the current one once, and keeps to it."""

    def __init__(
        self, world: World, clock: int, manifest: Manifest | None = None, artifacts: ArtifactCache | None = None
    ) -> None:
        self.world = world
        self.clock = clock
        """The last write that it holds."""
        self.incarnation = ""
        self.manifest = manifest
        self.generation = manifest.number if manifest else 0
        self.closed_since = NOTHING.ids
        """The users who became CLOSED after the snapshot, ascending."""
        fitted = manifest.models if manifest else {}
        self.models: dict[str, Any] = {
            name: artifacts.load(model.digest) for name, model in fitted.items() if artifacts
        }
        self.list_caches: dict[str, ListCache] = {}
        for task in LIST_TASKS:
            spec = TASKS[task]["auto"]
            auto = fitted.get(NAMES[spec])
            ready = artifacts.load(auto.ready) if artifacts and auto and auto.ready else None
            self.list_caches[task] = ListCache(ready, spec.reads)
        self.popularity = {task: Popularity(world, votes) for task, votes in VOTES.items()}
        self.categories = Categories(world.items)
        tables = (world.ratings, world.events, world.tags, world.comments, world.edges)
        named = [
            (table, field.name) for table in tables for field in table.kind.references if field.refers == USERS.name
        ]
        records = sum((table.counts(column, world.users.rows.n) for table, column in named), np.int64(0))
        self.hubs = set(np.flatnonzero(records > HUB_RECORDS).tolist())
        """The users with so many records that their rules are too slow for the event loop."""

    @classmethod
    def open(cls, manifest: Manifest, artifacts: ArtifactCache) -> "State":
        artifacts.load_all(manifest.digests())
        state = cls(manifest.open_world(artifacts), manifest.clock, manifest, artifacts)
        for model in state.models.values():
            warm_up(state.world, model)
        return state

    def apply(self, change: Change, now: float) -> None:
        if change.kind is USERS or change.kind is DECISIONS:
            users = change.rows.n if change.kind is USERS else change.rows.user
            users = users[users < len(self.world.users)]
            was_open = self._open_among(users)
            self.world.apply(change, now)
            self._retract(np.setdiff1d(was_open, self._open_among(was_open)))
        else:
            self.world.apply(change, now)
        for known in self.list_caches.values():
            known.note(change)

    def lapse_decisions(self, now: float) -> None:
        decisions = self.world.decisions
        decided = np.union1d(decisions.rows.user, decisions.recent.user)
        was_open = self._open_among(decided)
        self.world.next_expiry = NEVER
        self.world.update_flags(decided, now)
        self._retract(np.setdiff1d(was_open, self._open_among(was_open)))

    def _open_among(self, users: Array) -> Array:
        return users[self.world.flags[users] & CLOSED == 0]

    def _retract(self, closed: Array) -> None:
        """Drop every list that the ties of these newly CLOSED users may have shaped."""
        if not len(closed):
            return
        self.closed_since = np.union1d(self.closed_since, closed)
        near = self._with_neighbours(closed)
        within_two_steps = self._with_neighbours(near)
        for task, known in self.list_caches.items():
            known.retract(within_two_steps, near if task == "friends" else NOTHING.ids)
        self.popularity["friends"] = Popularity(self.world, people_votes)

    def _with_neighbours(self, users: Array) -> Array:
        edges = self.world.edges
        ends = (users, edges.by("source", users).rows.target, edges.by("target", users).rows.source)
        return np.unique(np.concatenate(ends))
