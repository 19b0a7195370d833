"""What a generation consists of."""

from collections.abc import Sequence
from importlib.metadata import version

import numpy as np
from pydantic import BaseModel, ValidationError

from app.data.kinds import STORED_KINDS
from app.data.scale import Scale
from app.data.world import Snapshot, World
from app.generations.artifacts import ArtifactCache
from app.models.base import Score
from app.store.database import Connection
from app.store.generations import read_manifests

RELEASE = version("kith-server")
FORMAT = 2
"""Raise it when a frame or a model changes its fields or their meaning. Releases of one format share generations."""


class Fitted(BaseModel):
    digest: str
    fitted_at: float
    seconds: float
    scores: list[Score] = []
    drift: int = 0
    """How many of the records that it reads have changed since it was fitted."""
    outdated: bool = False
    """Its last fit failed, and this is the one from before."""
    ready: str | None = None
    """The digest of its ready lists."""


class Manifest(BaseModel):
    """Files are named by their digests, so generations share what has not changed."""

    format: int = FORMAT
    number: int
    clock: int
    """The last write that it holds."""
    now: float
    seconds: float
    scale: Scale
    records: dict[str, str]
    reclaimed: str
    counts: dict[str, int]
    accused: list[int]
    models: dict[str, Fitted]

    def digests(self) -> set[str]:
        files = (digest for model in self.models.values() for digest in (model.digest, model.ready) if digest)
        return {*self.records.values(), self.reclaimed, *files}

    def open_world(self, artifacts: ArtifactCache) -> World:
        frames = {name: artifacts.load(self.records[name]) for name in STORED_KINDS}
        return World(
            Snapshot(frames, self.now, self.scale, np.array(self.accused, np.int32), artifacts.load(self.reclaimed))
        )


def published(db: Connection) -> list[Manifest]:
    """The generations that this release can read, newest first. Any other is simply trained again."""
    try:
        return [Manifest(**found) for found in read_manifests(db) if found.get("format") == FORMAT]
    except ValidationError:
        return []


def needed(manifests: Sequence[Manifest]) -> tuple[set[str], int]:
    """The digests of these generations' files, and the newest one's number."""
    digests = {digest for manifest in manifests for digest in manifest.digests()}
    return digests, manifests[0].number if manifests else 0
