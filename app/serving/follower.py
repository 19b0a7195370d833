"""Keeps this process's state level with the database: it applies the log, and swaps new generations in."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress

import structlog

from app.data.tables import Change
from app.data.world import World
from app.errors import Unavailable
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import needed, published
from app.serving.state import State
from app.store import jobs, log
from app.store.keys import Key, list_keys
from app.store.snapshot import Source

POLL_SECONDS = 0.5
SWAP_RETRY_SECONDS = 5

logger = structlog.get_logger(__name__)


class Follower:
    state: State
    secret: bytes
    secrets: log.Clock
    """The clock as it stood when the keys or the secrets last changed."""

    def __init__(self, source: Source, artifacts: ArtifactCache) -> None:
        self._source, self._artifacts, self._database = source, artifacts, source.database
        self.keys: list[Key] = []
        self.connected = True
        self.considered = -1
        """The newest generation that this process has swapped in, or found unreadable."""
        self._keyed = -1
        self._reported: set[int] = set()
        self._applying, self._loading = threading.RLock(), threading.Lock()
        self._changing = threading.Lock()
        """Held to change a state. Unlike `_applying`, it is never held while the database is read."""
        self._published, self._stopping = threading.Event(), threading.Event()

    def start(self) -> None:
        self.state = self._load()
        self.catch_up()
        for task in (self._listen, self._swap_when_published):
            threading.Thread(target=task, name=task.__name__.strip("_"), daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._published.set()

    def absorb(self, write: log.Write) -> None:
        """Apply what this process has just committed."""
        with self._applying:
            clock, state = write.clock, self.state
            if (clock.n, clock.keyed, clock.incarnation) != (state.clock + 1, self._keyed, state.incarnation):
                self.catch_up()
                return
            self._apply(state, write.changes or ())
            state.clock = clock.n

    def recall(self, clock: log.Clock) -> World | None:
        """The world, if each id in it still has the number that it has in the database."""
        state = self.state
        informed = clock.incarnation == state.incarnation and clock.deleted <= state.clock < clock.n
        return state.world if informed else None

    def catch_up(self, until: int | None = None) -> None:
        """Apply every committed write, unless the one numbered `until` is applied already."""
        with self._applying:
            if until is None or self.state.clock < until:
                state = self.state
                while not self._replay(state):
                    state = self._load()
                self.state = state

    def lapse_decisions(self) -> None:
        with self._changing:
            if (now := time.time()) >= self.state.world.next_expiry:
                self.state.lapse_decisions(now)

    def swap(self, generation: int | None = None) -> None:
        """Serve the newest generation, unless that numbered `generation` has been considered already."""
        with self._loading:
            if generation is not None and self.considered >= generation:
                return
            with self._database.connect() as db:
                newest = log.read_clock(db).generation
            if newest == self.considered:
                return
            # The new state is brought nearly up to date beside the serving one, so that writes barely wait.
            state = self._open_generation(newer_than=self.state.generation)
            if state and self._replay(state):
                with self._applying:
                    if self._replay(state):
                        self.state = state
                        logger.info("generation_swapped", generation=state.generation)
            with self._database.connect() as db:
                self._artifacts.keep_only(*needed(published(db)))
            self.considered = newest

    def _apply(self, state: State, changes: Iterable[Change]) -> None:
        for change in changes:
            with self._changing:
                state.apply(change.renumbered(state.world.snapshot.reclaimed.renumberings), time.time())

    def _replay(self, state: State) -> bool:
        """False if the log no longer reaches back to this state, or the database may have gone back in time."""
        with self._database.frozen() as db:
            clock = log.read_clock(db)
            state.incarnation = state.incarnation or clock.incarnation
            if not clock.pruned <= state.clock <= clock.n or clock.incarnation != state.incarnation:
                return False
            if clock.n > state.clock:
                self._apply(state, log.read_changes(db, state.clock, clock.n))
            with self._applying:
                if clock.keyed > self._keyed:
                    self.keys, self._keyed, self.secret = list_keys(db), clock.keyed, clock.secret.encode()
                    self.secrets = clock
            state.clock = clock.n
        if clock.generation != self.considered:
            self._published.set()
        return True

    def _load(self) -> State:
        """The newest generation that can be read, or else the records alone."""
        self._keyed = -1
        self.considered = -1
        with suppress(OSError):
            if state := self._open_generation(newer_than=0):
                return state
        snapshot, clock = self._source.take()
        return State(World(snapshot), clock.n)

    def _open_generation(self, newer_than: int) -> State | None:
        with self._database.connect() as db:
            manifests, clock = published(db), log.read_clock(db)
        for manifest in manifests:
            if manifest.number <= newer_than or manifest.clock < clock.pruned:
                break
            try:
                return State.open(manifest, self._artifacts)
            except Unavailable:
                raise
            except Exception as error:  # Whatever is wrong with it, the one before may serve.
                self._report_unreadable(manifest.number, error)
                if isinstance(error, OSError):  # The fault is this host's, and may pass.
                    raise
        return None

    def _report_unreadable(self, generation: int, error: Exception) -> None:
        if generation in self._reported:
            return
        self._reported.add(generation)
        cause = f"Generation {generation} could not be loaded: {error}"
        logger.error("generation_unreadable", cause=cause)
        with self._database.begin() as db:
            jobs.record_failure(db, cause, retrain=not isinstance(error, OSError))

    def _listen(self) -> None:
        while not self._stopping.is_set():
            try:
                with self._database.listen(log.CHANNEL) as listener:
                    while not self._stopping.is_set():
                        self.catch_up()
                        self.connected = True
                        log.await_foreign_write(listener, POLL_SECONDS)
            except Exception as error:  # Lists go on being served from the state as it is.
                if self.connected and not self._stopping.is_set():
                    logger.warning("follower_waiting", cause=str(error), exc_info=not isinstance(error, Unavailable))
                self.connected = False
                self._stopping.wait(POLL_SECONDS)

    def _swap_when_published(self) -> None:
        while self._published.wait() and not self._stopping.is_set():
            self._published.clear()
            try:
                self.swap()
            except Exception as error:  # The listener asks again at its next poll.
                logger.warning("swap_postponed", cause=str(error))
                self._stopping.wait(SWAP_RETRY_SECONDS)
