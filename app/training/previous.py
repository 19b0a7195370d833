"""What a refresh can take over from the generation before it."""

from dataclasses import dataclass, field, replace

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import EVENT_KINDS, EVENTS, POST_DECISIONS
from app.data.rows import Array
from app.data.sets import distinct
from app.data.tables import Frame
from app.data.ties import shaped_by
from app.data.world import CLOSED, World, people_in
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Fitted, Manifest
from app.generations.ready import ReadyLists
from app.models.registry import FOLDING_TASKS, SPECS, task_of
from app.store import log
from app.store.database import Connection

# On large data a model is kept while few of its records have changed, since it folds those in as it answers.
LARGE_RECORDS = 500_000
FEW_CHANGES = 0.01
KEPT_SECONDS = 3600


@dataclass(frozen=True)
class PreviousGeneration:
    """The default has nothing to offer, and makes for a full refresh."""

    manifest: Manifest | None = None
    changes: dict[str, int] = field(default_factory=dict)
    frames: dict[str, Frame] = field(default_factory=dict)
    """The kinds that have not changed."""
    changed_users: Array | None = None
    world: World | None = None
    """As that generation saw it."""

    @classmethod
    def read(
        cls, db: Connection, artifacts: ArtifactCache, manifest: Manifest, clock: log.Clock
    ) -> "PreviousGeneration":
        changes = log.count_changes(db, manifest.clock)
        artifacts.load_all(manifest.digests())  # Nothing damaged may be handed on.
        frames = {kind: artifacts.load(digest) for kind, digest in manifest.records.items() if kind not in changes}
        if EVENT_KINDS.name in changes:  # They say which events are impressions, and so which a frame holds.
            frames.pop(EVENTS.name, None)
        world = manifest.open_world(artifacts)
        if sum(changes.values()) > max(LARGE_RECORDS, FEW_CHANGES * sum(manifest.counts.values())):
            return cls(manifest, changes, frames, None, world)
        logged = log.read_changes(db, manifest.clock, clock.n)
        people = [column for change in logged for column in people_in(change.kind, change.rows)]
        return cls(manifest, changes, frames, distinct(np.empty(0, np.int32), *people), world)

    def model(self, name: str, world: World) -> Fitted | None:
        """The model's entry for the new generation, if it need not be fitted again."""
        old = self.manifest
        if not old or name not in old.models or task_of(name) == "spam":  # Evidence against a sender grows with time.
            return None
        if old.models[name].outdated or self._is_read_differently(world):
            return None
        fitted, reads = old.models[name], (*SPECS[name].reads, POST_DECISIONS.name)
        drift = fitted.drift + sum(self.changes.get(kind, 0) for kind in reads) + len(self._newly_closed(world))
        size = sum(old.counts[kind] for kind in reads)
        tolerable = (
            task_of(name) in FOLDING_TASKS
            and size >= LARGE_RECORDS
            and drift <= FEW_CHANGES * size
            and world.now - fitted.fitted_at < KEPT_SECONDS
        )
        return fitted.model_copy(update={"drift": drift}) if tolerable or not drift else None

    def lists(self, ready: ReadyLists, world: World, *, of_people: bool) -> ReadyLists | None:
        """A kept model's lists, less those of changed users and those that a newly CLOSED user's ties have shaped."""
        if self.changed_users is None:
            return None
        owners, suggested = shaped_by(world, self._newly_closed(world))
        stale = np.isin(np.arange(len(ready.row_of)), np.append(self.changed_users, owners))
        if of_people and len(suggested) and len(ready.ids):
            stale |= np.take(np.isin(ready.ids, suggested).any(axis=1), ready.row_of)
        return replace(ready, row_of=np.where(stale, np.int32(NOBODY), ready.row_of))

    def _is_read_differently(self, world: World) -> bool:
        """Whether records that have not changed count otherwise now, in a way that no model folds in."""
        assert self.world is not None
        hidden_then, hidden_now = (np.flatnonzero(each.communities.rows.hidden) for each in (self.world, world))
        then, now = self._closed_bits(world)
        return (
            self.world.scale != world.scale
            or EVENT_KINDS.name in self.changes
            or not np.array_equal(hidden_then, hidden_now)
            or bool((then & ~now).any())
        )

    def _newly_closed(self, world: World) -> Array:
        then, now = self._closed_bits(world)
        return np.flatnonzero(now & ~then).astype(np.int32)

    def _closed_bits(self, world: World) -> tuple[Array, Array]:
        """Of the users whom that generation knew, then and now."""
        assert self.world is not None
        size = len(self.world.users)
        return self.world.flags[:size] & CLOSED, world.flags[:size] & CLOSED
