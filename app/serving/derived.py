"""What is computed from a generation on first request: named models and whole-graph measures."""

import asyncio
import fcntl
import hashlib
import pickle
from collections import OrderedDict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from app.data.world import World
from app.disk import replacing
from app.errors import Unavailable
from app.generations import codec
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Manifest
from app.models.base import Training
from app.models.registry import SPECS, task_of, view_for, warm_up
from app.serving.offload import Offload
from app.serving.state import State
from app.store.snapshot import Source

KEPT_RESULTS = 64


class Derived:
    """Results are files, so the processes on one host compute each once and share its memory."""

    def __init__(self, source: Source, artifacts: ArtifactCache, isolate: Offload, serving: Callable[[], int]) -> None:
        """`serving` gives the number of the generation that serves now."""
        self._serving = serving
        self._source, self._artifacts, self._isolate = source, artifacts, isolate
        self._results: OrderedDict[Path, asyncio.Task[Any]] = OrderedDict()

    async def __call__(self, state: State, function: Callable[..., Any], *arguments: Any) -> Any:
        """Before the first generation, the function gets the stored records, and any write outdates its result."""
        call = pickle.dumps((function, arguments, state.world.now, 0 if state.manifest else state.clock))
        path = self._artifacts.derived_folder(state.generation) / hashlib.sha256(call).hexdigest()
        if path not in self._results:
            self._make_room(path.parent)
            self._results[path] = asyncio.create_task(self._compute(path, state.manifest, function, arguments))
        self._results.move_to_end(path)
        return await asyncio.shield(self._results[path])

    def _make_room(self, folder: Path) -> None:
        for path, task in list(self._results.items()):
            if task.done() and (path.parent != folder or len(self._results) >= KEPT_RESULTS):
                del self._results[path]
                for file in (path, path.with_suffix(".lock")):
                    file.unlink(missing_ok=True)

    async def _compute(self, path: Path, manifest: Manifest | None, *call: Any) -> Any:
        try:
            if not path.exists():
                await self._isolate(_derive, path, manifest, self._source, self._artifacts, *call)
            return await asyncio.to_thread(codec.load, path)
        except BaseException as error:
            del self._results[path]
            if isinstance(error, OSError):
                raise Unavailable(f"The result could not be kept in the data folder: {error.strerror}.") from None
            raise
        finally:
            if path.parent != self._artifacts.derived_folder(self._serving()):  # It may hold someone erased meanwhile.
                path.unlink(missing_ok=True)


def _derive(
    path: Path,
    manifest: Manifest | None,
    source: Source,
    artifacts: ArtifactCache,
    function: Callable[..., Any],
    arguments: Any,
) -> None:
    artifacts.make_folder(path.parent)
    with path.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            result = function(manifest.open_world(artifacts) if manifest else World(source.take()[0]), *arguments)
            artifacts.make_folder(path.parent)  # A refresh that ended meanwhile has deleted it.
            with replacing(path) as file:
                codec.dump(result, file, finite=function is fit_named)
    source.database.close()
    artifacts.database.close()


def fit_named(world: World, name: str) -> Any:
    model = SPECS[name].fit(view_for(task_of(name), world), Training())
    warm_up(world, model)
    return model
