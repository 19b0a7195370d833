"""Everything that one API process holds, and all that routes and the dashboard need of it."""

import asyncio
import hmac
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import structlog

from app.data.tombstones import Tombstones
from app.errors import GenerationRetired, KithError, Unavailable
from app.generations.artifacts import ArtifactCache
from app.models.base import ModelSpec, Training
from app.models.registry import NAMES, warm_up
from app.serving.acknowledged import GENERATION, WRITE, Acknowledged
from app.serving.attribution import FLUSH_SECONDS, Attribution
from app.serving.derived import Derived, fit_named
from app.serving.follower import Follower
from app.serving.offload import InSubprocesses, OnThreads
from app.serving.state import State
from app.serving.watchdog import PING_SECONDS, QUERY_PATIENCE_SECONDS, READ_PATIENCE_SECONDS, Watchdog
from app.serving.writer import NO_CALLER, Action, Caller, Writer
from app.settings import Settings
from app.store import generations
from app.store.batch import Batch
from app.store.database import Database
from app.store.keys import Key, digest_of
from app.store.snapshot import Source

Result = TypeVar("Result")
SUBPROCESSES = 4
DATABASE_THREADS = 8

logger = structlog.get_logger(__name__)


class Runtime:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.settings, self.database = settings, database
        source = Source(database, settings.rating_scale, settings.spam_enforcement == "auto")
        artifacts = ArtifactCache(settings.generations_dir, database)
        self.compute = OnThreads(max(settings.threads, 4), "compute")
        """`await compute(function, *arguments)`, for work of more than a millisecond or so."""
        self.score = OnThreads(1, "score")
        """The same for `auto`'s lists. They are many short steps, and threads would only fight over the interpreter."""
        self.isolate = InSubprocesses(SUBPROCESSES)
        """The same in another process, for work that holds the interpreter for long."""
        self._derived = Derived(source, artifacts, self.isolate, lambda: self.state.generation)
        self._wait = OnThreads(DATABASE_THREADS, "database")
        self._follower = Follower(source, artifacts)
        self.writer = Writer(database, self._follower)
        self._watchdog = Watchdog(database)
        self.attribution = Attribution(lambda: self.secret, self.query)
        self._acknowledged = Acknowledged()
        self._noted: WeakKeyDictionary[State, set[str]] = WeakKeyDictionary()
        self._periodic: list[asyncio.Task[None]] = []
        self._own_keys = []
        if settings.api_key:
            self._own_keys = [Key("KITH_API_KEY", digest_of(settings.api_key.get_secret_value().encode()), ["admin"])]

    async def start(self) -> None:
        await self._wait(self._follower.start)
        self.writer.start()
        self._watchdog.start()
        self.every(PING_SECONDS, self._watchdog.expire)
        self.every(FLUSH_SECONDS, self.attribution.flush)

    async def stop(self) -> None:
        for task in self._periodic:
            task.cancel()
        await asyncio.gather(*self._periodic, return_exceptions=True)
        with suppress(Unavailable, TimeoutError):
            await asyncio.wait_for(self.attribution.flush(), QUERY_PATIENCE_SECONDS)
        self._follower.stop()
        self._watchdog.stop()
        await self.compute(self.writer.stop)
        for pool in (self.compute, self.score, self.isolate, self._wait):
            pool.close()

    @property
    def state(self) -> State:
        return self._follower.state

    @property
    def secret(self) -> bytes:
        """Signs cursors and sessions. It is the same in every process."""
        return self._follower.secret

    @property
    def tombstones(self) -> Tombstones:
        return self._follower.secrets.tombstones(self.database.erasure_secret)

    @property
    def connected(self) -> bool:
        return self._follower.connected and self._watchdog.silence < READ_PATIENCE_SECONDS

    @property
    def awaits_generation(self) -> bool:
        """Whether models had been trained, and none can be served until the next refresh, as after an upgrade."""
        return self.state.manifest is None and self._follower.secrets.generation > 0

    @property
    def queued(self) -> dict[str, int]:
        """How much is waiting or under way in each of this process's queues."""
        pools = {"compute": self.compute, "score": self.score, "subprocess": self.isolate, "query": self._wait}
        return {"write": self.writer.queued_records} | {name: pool.pending for name, pool in pools.items()}

    @property
    def keys(self) -> list[Key]:
        return self._own_keys + self._follower.keys

    def identify(self, secret: bytes) -> Key | None:
        digest = digest_of(secret)
        for key in self.keys:
            if hmac.compare_digest(key.digest, digest):
                return key
        return None

    def is_behind(self) -> bool:
        """Whether `settle` must be awaited before a request is answered."""
        follower, acknowledged = self._follower, self._acknowledged.numbers
        lagging = acknowledged[WRITE] > follower.state.clock or acknowledged[GENERATION] > max(follower.considered, 0)
        return (lagging and self.connected) or time.time() >= follower.state.world.next_expiry

    async def settle(self) -> None:
        if time.time() >= self.state.world.next_expiry:
            await self.compute(self._follower.lapse_decisions)
        if self.connected:
            with suppress(Unavailable):  # Without the database, the state is served as it is.
                await self._watchdog.guard(self._wait(self._settle, *self._acknowledged.numbers), READ_PATIENCE_SECONDS)

    def _settle(self, write: int, generation: int) -> None:
        if write > self.state.clock:
            self._follower.catch_up(write)
        if generation > max(self._follower.considered, 0):
            self._follower.swap(generation)

    async def save(
        self, batches: Sequence[Batch], caller: Caller = NO_CALLER, check: Action | None = None
    ) -> dict[str, int]:
        """Store all of these or none. `check` runs first, in the same write, and may refuse."""
        self._watchdog.require_answers()
        return self._acknowledge(await self._watchdog.guard(self.writer.save(batches, caller, check)))

    async def write(self, action: Action, caller: Caller = NO_CALLER, size: int = 1) -> Any:
        self._watchdog.require_answers()
        return self._acknowledge(await self._watchdog.guard(self.writer.act(action, caller, size)))

    def every(self, seconds: float, task: Callable[[], Awaitable[object]]) -> None:
        """Run a task again and again, with this pause, until the process stops. Each API process runs its own."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    await task()
                except Unavailable:
                    pass  # The follower reports it, and the next round tries again.
                except Exception:
                    logger.exception("periodic_task_failed")

        self._periodic.append(asyncio.create_task(repeat()))

    async def catch_up(self) -> None:
        """Apply what another process has committed on this one's behalf, before that is acknowledged."""
        await self._on_database(self._follower.catch_up)
        self._acknowledge(None)

    async def swap_to(self, generation: int) -> None:
        await self._on_database(self._follower.swap, generation)
        self._acknowledged.advance(GENERATION, generation)

    async def query(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(db, *arguments)` in a transaction of its own."""

        def run() -> Result:
            with self.database.begin() as db:
                return function(db, *arguments)

        return await self._on_database(run)

    async def derive(self, state: State, function: Callable[..., Result], *arguments: Any) -> Result:
        """`function(world, *arguments)` in a subprocess, on the generation's snapshot, kept for that generation."""
        try:
            result = await self._derived(state, function, *arguments)
        except KithError:
            await self._on_database(self._follower.swap)
            if self.state.generation > state.generation:  # Its files may have been deleted, as after an erasure.
                raise GenerationRetired("A newer generation has just taken over. Try again.") from None
            raise
        if state.manifest is None:  # It ran on the stored records, which may be ahead of the state.
            await self.catch_up()
        return result

    async def model(self, state: State, spec: ModelSpec) -> Any:
        """The fitted model, or None if no refresh has made it. Once a named model is used, refreshes fit it too."""
        if not spec.reads:  # It learns nothing, and reads the live counts.
            return spec.fit(state.world, Training())
        name = NAMES[spec]
        if state.manifest is None or (spec.eager and name not in state.models):
            return None
        if not spec.eager and name not in (noted := self._noted.setdefault(state, set())) and self.connected:
            noted.add(name)
            with suppress(Unavailable):
                await self._watchdog.guard(self.query(generations.note_use, name), READ_PATIENCE_SECONDS)
        if name not in state.models:
            model = await self.derive(state, fit_named, name)
            await self.compute(warm_up, state.world, model)
            state.models[name] = model
        return state.models[name]

    async def _on_database(self, function: Callable[..., Result], *arguments: Any) -> Result:
        self._watchdog.require_answers()
        return await self._watchdog.guard(self._wait(function, *arguments))

    def _acknowledge(self, reply: Result) -> Result:
        self._acknowledged.advance(WRITE, self.state.clock)
        return reply
