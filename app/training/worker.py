"""The worker's loop. Of several workers, one holds the lock and works; the others stand by."""

import time
from collections.abc import Callable
from dataclasses import asdict
from typing import Any, NoReturn

import structlog

from app.data.kinds import EVENT_KINDS
from app.errors import KithError, Unavailable
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import needed, published
from app.processes import release_memory
from app.settings import Settings
from app.store import audit, jobs, log, reclaiming, replies
from app.store.database import Connection, Database, translated_errors
from app.store.retention import apply_retention
from app.training.draft import Draft
from app.training.evaluation import evaluate_all
from app.training.pools import open_pool
from app.training.refresh import Refresh
from app.training.schedule import Schedule

POLL_SECONDS = 1.0
RETENTION_SECONDS = 3600
INTERRUPTED = "The worker stopped in the middle: it was killed, ran out of memory or lost the database."

logger = structlog.get_logger(__name__)


class Worker:
    def __init__(self, settings: Settings, database: Database) -> None:
        self._settings, self._database = settings, database
        self._artifacts = ArtifactCache(settings.generations_dir, database)
        self._schedule = Schedule(settings.refresh_seconds)
        self._evaluations_turn = False
        self._retention_due = 0.0

    def run_forever(self) -> NoReturn:
        while True:
            try:
                with self._database.connect() as db:
                    self._lead(db)
            except KithError as error:  # Postgres is down, or has become a standby.
                logger.warning("worker_waiting", cause=str(error))
            time.sleep(POLL_SECONDS)

    def _lead(self, db: Connection) -> None:
        try:
            with db.begin():
                if not jobs.become_worker(db):
                    self._artifacts.keep_only(*needed(published(db)))  # It may have led before.
                    return
                jobs.report(db, state=jobs.FAILED, outcome={"cause": INTERRUPTED})
                self._schedule.failed(time.monotonic(), jobs.count_failures(db))
            Draft(self._artifacts, db).tidy()  # The last worker may have died before it could.
            with self._database.listen(jobs.CHANNEL) as listener:
                while True:
                    self.step(db)
                    list(listener.notifies(timeout=POLL_SECONDS, stop_after=1))
        finally:
            db.invalidate()  # Closing the connection releases the lock.

    def step(self, db: Connection) -> None:
        """Do what is asked for or due."""
        if time.monotonic() >= self._retention_due:
            apply_retention(self._database, self._settings.retention_days)
            with db.begin():
                replies.forget_old(db)
            self._retention_due = time.monotonic() + RETENTION_SECONDS
        with db.begin():
            if audit.has_unrecorded_lapses(db):
                audit.record_lapses(log.tick(db))
        with db.begin():
            if self._refresh_is_due(db):
                jobs.request(db, jobs.REFRESH)
            # The two take turns, so that constant refreshes do not keep an evaluation waiting.
            first, second = (jobs.REFRESHES, [jobs.EVALUATION])[:: -1 if self._evaluations_turn else 1]
            asked = jobs.claim(db, first) or jobs.claim(db, second)
            self._evaluations_turn = bool(asked) and jobs.EVALUATION not in asked
        if jobs.EVALUATION in asked:
            self._run(db, "evaluation", self._evaluate)
        elif asked:
            started = time.monotonic()
            if self._run(db, "refresh", lambda: self._refresh(db, full=jobs.FULL_REFRESH in asked)):
                self._schedule.succeeded(started, time.monotonic())
            else:
                with db.begin():
                    self._schedule.failed(time.monotonic(), jobs.count_failures(db))

    def _refresh_is_due(self, db: Connection) -> bool:
        clock, newest = log.read_clock(db), next(iter(published(db)), None)
        served, records = (newest.clock, sum(newest.counts.values())) if newest else (0, 0)
        changes = log.count_changes(db, served)
        # A generation that is missing was another release's, or was left out of a backup.
        urgent = clock.erased > served or (newest is None and clock.generation > 0)
        if newest and self._settings.refresh_seconds and not urgent:
            # An act may have turned private, or a user whom the fits left out may belong in them again.
            urgent = EVENT_KINDS.name in changes or ("decisions" in changes and audit.has_lifted_ban(db, newest.now))
        return self._schedule.due(time.monotonic(), clock.n, sum(changes.values()), records, urgent=urgent)

    def _run(self, db: Connection, name: str, job: Callable[[], dict[str, Any]]) -> bool:
        started = time.monotonic()
        try:
            with translated_errors():
                state, outcome = jobs.DONE, job()
            logger.info(f"{name}_done", seconds=round(time.monotonic() - started, 1))
        except Exception as error:  # A failed job leaves the last generation serving.
            expected = isinstance(error, KithError | OSError | MemoryError)
            cause = str(error) if isinstance(error, KithError) else f"{type(error).__name__}: {error}"
            state, outcome = jobs.FAILED, {"cause": cause}
            logger.error(f"{name}_failed", cause=cause, exc_info=not expected)
        release_memory()
        if db.invalidated:
            raise Unavailable("The worker lost its connection, and with it its lock.")
        with db.begin():
            jobs.report(db, state=state, outcome=outcome, progress=1)
            jobs.forget_old(db)
        return state == jobs.DONE

    def _refresh(self, db: Connection, *, full: bool) -> dict[str, Any]:
        with db.begin():
            if kinds := reclaiming.kinds_to_reclaim(db):
                reclaiming.reclaim(log.tick(db), kinds)
        draft = Draft(self._artifacts, db)
        try:
            with open_pool(self._settings) as pool:
                return {
                    "generation": Refresh(self._settings, self._artifacts, draft, pool, self._report).run(full=full)
                }
        finally:
            if not db.invalidated:
                draft.tidy()

    def _evaluate(self) -> dict[str, Any]:
        return {"scores": [asdict(score) for score in evaluate_all(self._settings, self._database, self._report)]}

    def _report(self, stage: str, progress: float) -> None:
        with self._database.begin() as db:
            jobs.report(db, stage=stage, progress=progress)
