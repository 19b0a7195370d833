"""One refresh: snapshot, judge spam, fit the rest, score ready lists, publish."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import structlog

from app.data.world import World
from app.errors import FitError, KithError, Unavailable
from app.generations.artifacts import ArtifactCache
from app.generations.manifest import Fitted, Manifest, published
from app.models.base import Score, Training
from app.models.registry import LIST_TASKS, NAMES, SPECS, TASKS, task_of, warm_up
from app.settings import Settings
from app.store import generations, jobs, log
from app.store.audit import read_accused
from app.store.snapshot import Source
from app.training.draft import Draft
from app.training.pools import Pool
from app.training.previous import PreviousGeneration
from app.training.ready import last_active, score_lists

Progress = Callable[[str, float], None]
"""Told the stage, and the share of the whole refresh that is done."""
JUDGED_FROM_CASES = 300

logger = structlog.get_logger(__name__)


@dataclass
class Refresh:
    settings: Settings
    artifacts: ArtifactCache
    draft: Draft
    pool: Pool
    progress: Progress
    models: dict[str, Fitted] = field(default_factory=dict)
    reusable: PreviousGeneration = field(default_factory=PreviousGeneration)
    fallbacks: dict[str, Fitted] = field(default_factory=dict)
    """The models that go on serving if their fit fails."""
    failures: list[str] = field(default_factory=list)

    def run(self, *, full: bool) -> int:
        """Publish a generation that holds every write so far, and return its number.

        A model that fails holds back no other. The error is raised once the rest are published.
        """
        started = time.monotonic()
        self.progress("reading the records", 0)
        with self.artifacts.database.frozen() as db:
            clock, used = log.read_clock(db), generations.recently_used(db)
            # After an erasure, nothing of an older generation may live on.
            previous = next((old for old in published(db) if old.clock >= clock.erased), None)
            self.fallbacks, accused = previous.models if previous else {}, np.array(read_accused(db), np.int32)
            if previous and not full:
                try:
                    self.reusable = PreviousGeneration.read(db, self.artifacts, previous, clock)
                except Unavailable:
                    raise
                except Exception as error:  # Whatever is wrong with it, a full refresh does not need it.
                    logger.warning("generation_unreadable", generation=previous.number, cause=str(error))
            snapshot = Source(self.artifacts.database, self.settings.rating_scale).read(db, self.reusable.frames)
        records = {kind: self.draft.save(frame) for kind, frame in snapshot.frames.items()}
        snapshot = replace(snapshot, frames={kind: self.draft.load(digest) for kind, digest in records.items()})
        wanted = [name for name, spec in SPECS.items() if spec.eager or name in used]

        self._fit(World(snapshot), [name for name in wanted if task_of(name) == "spam"], 0.1, 0.15)
        fitted = self.models.get("spam/auto")
        judge = self.draft.load(fitted.digest) if fitted and not fitted.outdated else None
        accused = judge.accused if judge else accused
        world = World(replace(snapshot, accused=accused if self.settings.spam_enforcement == "auto" else accused[:0]))
        self._fit(world.for_training(), [name for name in wanted if name not in self.models], 0.15, 0.6)
        self._score_lists(world, 0.6, 0.95)

        self.progress("publishing", 0.95)
        manifest = Manifest(
            number=clock.generation + 1,
            clock=clock.n,
            now=world.now,
            seconds=time.monotonic() - started,
            scale=world.scale,
            records=records,
            reclaimed=self.draft.save(snapshot.reclaimed),
            counts={kind: len(frame.rows) for kind, frame in snapshot.frames.items()},
            accused=world.snapshot.accused.tolist(),
            models=self.models,
        )
        self.draft.publish(manifest, previous, judge and judge.flagged(world))
        if self.failures:
            raise KithError(f"{' '.join(self.failures)} Generation {manifest.number} holds the other models.")
        return manifest.number

    def _fit(self, world: World, names: list[str], start: float, end: float) -> None:
        self.models |= {name: kept for name in names if (kept := self.reusable.model(name, world))}
        due = [name for name in names if name not in self.models]
        due.sort(key=lambda name: not name.endswith("/auto"))  # The longest fits go first, so that none ends alone.
        fits = self.pool.each(_fit, (world, self.pool), due)
        for done, name in enumerate(due):
            self.progress(f"fitting {name}", start + (end - start) * done / len(due))
            try:
                self.models[name] = self._accept(world, *next(fits))
            except FitError as error:
                if SPECS[name].eager:
                    self._fall_back(name, error)
                    continue
                with (
                    self.artifacts.database.begin() as db
                ):  # A model that somebody once tried must not hold up the rest.
                    generations.forget_use(db, name)
                    jobs.record_failure(db, f"{name} was left out: {error}", retrain=False)

    def _fall_back(self, name: str, error: FitError) -> None:
        """To the last fit, with its lists scored anew. After an erasure there is none, and what is popular serves."""
        self.failures.append(f"{name}: {error}.")
        if old := self.fallbacks.get(name):
            self.draft.load(old.digest)  # Publishing needs a local copy.
            self.models[name] = old.model_copy(update={"outdated": True, "ready": None})

    def _accept(self, world: World, model: Any, seconds: float) -> Fitted:
        if isinstance(model, FitError):
            raise model
        scores = list(getattr(model, "scores", ()))
        _refuse_collapse(scores)
        digest = self.draft.save(model, finite=True)
        try:
            warm_up(world, self.draft.load(digest))
        except Exception as error:  # A model that cannot answer is a failed fit.
            raise FitError(f"{type(error).__name__}: {error}") from error
        return Fitted(digest=digest, fitted_at=world.now, seconds=seconds, scores=scores)

    def _score_lists(self, world: World, start: float, end: float) -> None:
        share = (end - start) / len(LIST_TASKS)
        for done, task in enumerate(LIST_TASKS):
            spec = TASKS[task]["auto"]
            fitted = self.models.get(NAMES[spec])
            if fitted is None or not hasattr(model := self.draft.load(fitted.digest), "recommend_many"):
                continue
            offered = {"items": world.items, "friends": world.edges, "communities": world.communities}[task]
            users = last_active(world, spec.reads, self.settings.ready_users if len(offered) else 0)
            kept = None
            if fitted.ready:
                kept = self.reusable.lists(self.draft.load(fitted.ready), world, of_people=task == "friends")

            def report(part: float, task: str = task, done: int = done) -> None:
                self.progress(f"scoring lists of {task}", start + share * (done + part))
                self.draft.send_ahead()  # The pool scores on meanwhile.

            try:
                fitted.ready = self.draft.save(score_lists(world, model, users, kept, self.pool, report))
            except FitError as error:
                self.failures.append(f"{NAMES[spec]}: {error}.")
                del self.models[NAMES[spec]]


def _fit(shared: tuple[World, Pool], name: str) -> tuple[Any, float]:
    world, pool = shared
    started = time.monotonic()
    try:
        model = SPECS[name].fit(world, Training(workers=pool))
    except Exception as error:  # Returned, so that the other fits go on.
        logger.error("fit_failed", model=name, exc_info=error)
        model = FitError(f"{type(error).__name__}: {error}")
    return model, time.monotonic() - started


def _refuse_collapse(scores: list[Score]) -> None:
    """A learned list that is far worse than what is popular points to a fault, not to the data."""
    found = {s.model: s.metrics.get("ndcg", 0) for s in scores if s.group == "all" and s.cases >= JUDGED_FROM_CASES}
    if found.get("auto", 1) < 0.25 * found.get("popular", 0) - 0.01:
        raise FitError(
            f"its NDCG@10 on the hold-out is {found['auto']:.3f}, against {found['popular']:.3f} for popular"
        )
