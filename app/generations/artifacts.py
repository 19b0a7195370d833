"""The local copies of generations' files. Any of them can be fetched from the database again."""

import shutil
from collections.abc import Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from app.disk import replacing
from app.errors import KithError
from app.generations import codec
from app.store import generations
from app.store.database import Database

LOADED_TOGETHER = 4


@dataclass(frozen=True)
class ArtifactCache:
    folder: Path
    database: Database
    verified: set[str] = field(default_factory=set)

    def load(self, digest: str) -> Any:
        path = self.folder / digest
        if not (path.exists() and (digest in self.verified or codec.digest_of(path) == digest)):
            self._fetch(digest)
        self.verified.add(digest)
        return codec.load(path)

    def load_all(self, digests: Iterable[str]) -> None:
        """Check or fetch these files in parallel, so that `load` need not."""
        with ThreadPoolExecutor(LOADED_TOGETHER) as threads:
            list(threads.map(self.load, digests))

    def make_folder(self, folder: Path) -> Path:
        """Create the cache, and this folder in it."""
        for private in (self.folder, folder):
            private.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    def derived_folder(self, generation: int) -> Path:
        """For what is computed from a generation on request."""
        return self.folder / f"derived-{generation}"

    def keep_only(self, digests: Collection[str], generation: int) -> None:
        """Delete every other file, and what was derived from other generations."""
        self.verified.intersection_update(digests)
        for path in self.folder.glob("derived-*"):
            if path != self.derived_folder(generation):
                shutil.rmtree(path, ignore_errors=True)
        for path in self.folder.glob("*"):
            if path.is_file() and path.name.partition(".")[0] not in digests:
                path.unlink(missing_ok=True)

    def _fetch(self, digest: str) -> None:
        with self.database.begin() as db, replacing(self.make_folder(self.folder) / digest, durable=False) as file:
            file.writelines(generations.download(db, digest))
        if codec.digest_of(self.folder / digest) != digest:
            (self.folder / digest).unlink(missing_ok=True)
            with self.database.begin() as db:
                generations.discard(db, digest)  # The next refresh stores it anew.
            raise KithError(f"its file {digest[:12]} is truncated or damaged")
