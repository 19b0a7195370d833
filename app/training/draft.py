"""A generation's files while it is being made, and its publication."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from app.generations import codec
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Manifest, needed, published
from app.store import audit, generations, log
from app.store.database import Connection


class Draft:
    """`db` is the connection that holds the worker's lock, so a worker that has lost it can publish nothing."""

    def __init__(self, artifacts: ArtifactCache, db: Connection) -> None:
        self._artifacts, self._db = artifacts, db
        self._folder = artifacts.folder / "draft"
        self._unsent: list[str] = []

    def save(self, value: Any, *, finite: bool = False) -> str:
        with (self._artifacts.make_folder(self._folder) / "part").open("wb") as file:
            digest = codec.dump(value, file, finite=finite)
        (self._folder / "part").replace(self._folder / digest)
        self._unsent.append(digest)
        return digest

    def send_ahead(self) -> None:
        """Upload what is saved so far, which leaves `publish` less to do."""
        while self._unsent:
            self._upload(self._unsent.pop())

    def load(self, digest: str) -> Any:
        path = self._folder / digest
        return codec.load(path) if path.exists() else self._artifacts.load(digest)

    def publish(
        self, manifest: Manifest, previous: Manifest | None, flagged: Mapping[int, tuple[str, str]] | None
    ) -> None:
        """Make this the newest generation. `previous` stays as a fallback, with the log since it."""
        for digest in manifest.digests():
            self._upload(digest).replace(self._artifacts.folder / digest)
        with self._db.begin():
            write = log.tick(self._db)
            if flagged is not None:
                audit.record_verdicts(write, flagged, as_of=manifest.now)
            kept = [previous.number] if previous else []
            generations.publish(write, manifest.number, manifest.model_dump(mode="json"), keep=kept)
            write.mark(pruned=max(write.clock.pruned, (previous or manifest).clock))

    def tidy(self) -> None:
        """Delete what no published generation needs: here, in the cache and in the database."""
        shutil.rmtree(self._folder, ignore_errors=True)
        with self._db.begin():
            digests, newest = needed(published(self._db))
            generations.discard_all_but(self._db, digests)
            log.prune(self._db)
        self._artifacts.keep_only(digests, newest)
        generations.reclaim_space(self._artifacts.database)

    def _upload(self, digest: str) -> Path:
        """Store a file in the database, and return where it is on this disk."""
        drafted = self._folder / digest
        path = drafted if drafted.exists() else self._artifacts.folder / digest
        with self._db.begin(), path.open("rb") as file:
            generations.upload(self._db, digest, file, path.stat().st_size)
        return path
