"""The live state: one generation, plus every write since."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from app.data.event_kinds import IMPRESSION, NONE
from app.data.fields import NEVER, NOBODY
from app.data.kinds import COMMUNITIES, DECISIONS, EVENT_KINDS, EVENTS, USERS
from app.data.rows import Array
from app.data.rules import suggestible
from app.data.sets import distinct
from app.data.tables import Change, Table
from app.data.ties import shaped_by
from app.data.world import CLOSED, World, people_in
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Manifest
from app.lists.building import RequestBuilder
from app.lists.request import RESULT_TYPES
from app.models.base import NOTHING
from app.models.registry import LIST_TASKS, NAMES, TASKS, warm_up
from app.serving.batching import Batcher
from app.serving.list_cache import ListCache

HUB_RECORDS = 10_000
"""Past this many records, a user's rules take over a tenth of a millisecond."""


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
            name = NAMES[TASKS[task]["auto"]]
            auto = fitted.get(name)
            ready = artifacts.load(auto.ready) if artifacts and auto and auto.ready else None
            self.list_caches[task] = ListCache(world, self.models.get(name), ready)
        self.scorers = {task: Batcher(cache.score) for task, cache in self.list_caches.items()}
        self.updaters = {task: Batcher(cache.update) for task, cache in self.list_caches.items()}
        self.requests = RequestBuilder(world)
        self._read_by_rules: list[tuple[Table, str]] = [
            (world.ratings, "user"),
            (world.events, "user"),
            (world.tags, "user"),
            (world.comments, "author"),
            (world.edges, "source"),
            (world.edges, "target"),
        ]
        records = sum(table.counts(column, world.users.rows.n) for table, column in self._read_by_rules)
        self._hubs = set(np.flatnonzero(records > HUB_RECORDS).tolist())

    @classmethod
    def open(cls, manifest: Manifest, artifacts: ArtifactCache) -> "State":
        artifacts.load_all(manifest.digests())
        state = cls(manifest.open_world(artifacts), manifest.clock, manifest, artifacts)
        for model in state.models.values():
            warm_up(state.world, model)
        for result_type in RESULT_TYPES.values():  # These are computed on first use.
            result_type.popularity(state.world).top()
        suggestible(state.world)
        return state

    def is_hub(self, user: int) -> bool:
        """Whether the user has so many records that their rules are too slow for the event loop."""
        for table, column in self._read_by_rules:
            if table.version and table.count(column, user) > HUB_RECORDS:
                return True
        return user in self._hubs

    def apply(self, change: Change, now: float) -> None:
        if change.kind is USERS or change.kind is DECISIONS:
            users = change.rows.n if change.kind is USERS else change.rows.user
            users = users[users < len(self.world.users)]
            with self._watching_flags(users):
                self.world.apply(change, now)
        else:
            self.world.apply(change, now)
        self._expire_lists(change)

    def lapse_decisions(self, now: float) -> None:
        decisions = self.world.decisions
        decided = distinct(decisions.rows.user, decisions.recent.user)
        with self._watching_flags(decided):
            self.world.next_expiry = NEVER
            self.world.update_flags(decided, now)

    @contextmanager
    def _watching_flags(self, users: Array) -> Iterator[None]:
        """Drop the lists around those of the users who become CLOSED within the block, or cease to be."""
        before = self.world.flags[users] & CLOSED > 0
        yield
        after = self.world.flags[users] & CLOSED > 0
        if (before != after).any():
            self.closed_since = distinct(self.closed_since, users[after & ~before])
            self._expire_around(users[before != after])

    def _expire_lists(self, change: Change) -> None:
        """Drop the cached lists that the change makes stale. Impressions make none so: fatigue is applied later."""
        world, rows = self.world, change.rows
        if change.kind is EVENT_KINDS:
            for cache in self.list_caches.values():
                cache.clear()
            return
        if change.kind is COMMUNITIES:
            members = world.memberships.by("community", rows.n[rows.hidden]).rows.user
            for cache in self.list_caches.values():
                cache.expire(members)
            return
        named = [rows.n] if change.kind is USERS else list(people_in(change.kind, rows))
        if change.kind is EVENTS:
            meaning = world.semantics.meaning[rows.kind]
            named = [rows.user[(meaning != IMPRESSION) & (meaning != NONE)]]
        for people in filter(len, named):
            people = people[people != NOBODY]
            for task, cache in self.list_caches.items():
                if change.kind.name in TASKS[task]["auto"].reads:
                    cache.expire(people)

    def _expire_around(self, users: Array) -> None:
        """Drop the lists that the ties of these users shape."""
        owners, suggested = shaped_by(self.world, users)
        for cache in self.list_caches.values():
            cache.expire(owners)
        self.list_caches["friends"].withhold(suggested)
