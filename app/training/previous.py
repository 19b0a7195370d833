"""What a refresh can take over from the generation before it."""

import hashlib
from dataclasses import dataclass, field, replace

import numpy as np

from app.data.fields import NOBODY
from app.data.kinds import EVENT_KINDS, EVENTS, POST_DECISIONS
from app.data.rows import Array
from app.data.tables import Frame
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

    @classmethod
    def read(
        cls, db: Connection, artifacts: ArtifactCache, manifest: Manifest, clock: log.Clock
    ) -> "PreviousGeneration":
        changes = log.count_changes(db, manifest.clock)
        outdated = {digest for kind, digest in manifest.records.items() if kind in changes}
        artifacts.load_all(manifest.digests() - outdated)  # Nothing damaged may be handed on.
        frames = {kind: artifacts.load(digest) for kind, digest in manifest.records.items() if kind not in changes}
        if EVENT_KINDS.name in changes:  # They say which events are impressions, and so which a frame holds.
            frames.pop(EVENTS.name, None)
        if sum(changes.values()) > max(LARGE_RECORDS, FEW_CHANGES * sum(manifest.counts.values())):
            return cls(manifest, changes, frames)
        logged = log.read_changes(db, manifest.clock, clock.n)
        people = [column for change in logged for column in people_in(change.kind, change.rows)]
        return cls(manifest, changes, frames, np.unique(np.concatenate([np.empty(0, np.int32), *people])))

    def model(self, name: str, world: World) -> Fitted | None:
        """The model's entry for the new generation, if it need not be fitted again."""
        old = self.manifest
        if not old or name not in old.models or task_of(name) == "spam":  # Evidence against a sender grows with time.
            return None
        if old.scale != world.scale or old.closed != closed_digest(world) or EVENT_KINDS.name in self.changes:
            return None
        if old.models[name].outdated:
            return None
        fitted, reads = old.models[name], (*SPECS[name].reads, POST_DECISIONS.name)
        drift = fitted.drift + sum(self.changes.get(kind, 0) for kind in reads)
        size = sum(old.counts[kind] for kind in reads)
        tolerable = (
            task_of(name) in FOLDING_TASKS
            and size >= LARGE_RECORDS
            and drift <= FEW_CHANGES * size
            and world.now - fitted.fitted_at < KEPT_SECONDS
        )
        return fitted.model_copy(update={"drift": drift}) if tolerable or not drift else None

    def lists(self, ready: ReadyLists) -> ReadyLists | None:
        """A kept model's lists, without those of the users whose records have changed."""
        if self.changed_users is None:
            return None
        changed = np.isin(np.arange(len(ready.places)), self.changed_users)
        return replace(ready, places=np.where(changed, np.int32(NOBODY), ready.places))


def closed_digest(world: World) -> str:
    closed = np.flatnonzero(world.flags & CLOSED)
    hidden = np.flatnonzero(world.communities.rows.hidden)
    return hashlib.sha256(
        b"/".join(part.tobytes() for part in (closed, world.flags[closed] & CLOSED, hidden))
    ).hexdigest()
