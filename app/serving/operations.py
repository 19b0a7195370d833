"""Asking the worker for jobs, and reporting on the models."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from app.data.kinds import MEANINGS
from app.data.values import format_time
from app.data.world import World
from app.errors import KithError, NotFound, Unavailable
from app.models.registry import NAMES, TASKS
from app.serving.runtime import Runtime
from app.serving.state import State
from app.store import jobs, webhooks
from app.store.database import Connection

POLL_SECONDS = 0.05
WORKER_ABSENT_SECONDS = 120
DESCRIBED_KINDS = 1_000


async def find_job(runtime: Runtime, number: int) -> jobs.Job:
    """A refresh is reported as done only once its generation serves."""
    job = await runtime.query(jobs.find, number)
    if job is None:
        raise NotFound(f"There is no job {number}. Jobs are kept for a day.")
    if job.state == jobs.DONE and job.kind in jobs.REFRESHES:
        generation = job.outcome["generation"]
        with suppress(OSError):
            await runtime.swap_to(generation)
        if runtime.state.generation < generation:
            cause = f"Generation {generation} could not be loaded. See /v1/models."
            return job._replace(state=jobs.FAILED, outcome={"cause": cause})
    return job


async def await_job(runtime: Runtime, number: int) -> dict[str, Any]:
    """The job's outcome, once it has one."""
    worker_seen = time.monotonic()
    while (job := await find_job(runtime, number)).state in (jobs.WAITING, jobs.RUNNING):
        if await runtime.query(jobs.worker_is_running):
            worker_seen = time.monotonic()
        elif time.monotonic() - worker_seen > WORKER_ABSENT_SECONDS:
            raise Unavailable("No worker is running. Start `kith worker`; the request stays in its queue.")
        await asyncio.sleep(POLL_SECONDS if job.progress < 0.01 or job.progress > 0.9 else 4 * POLL_SECONDS)
    if job.state == jobs.FAILED:
        raise KithError(f"The {job.kind} failed. {job.outcome['cause']}")
    return job.outcome


async def describe_models(runtime: Runtime) -> dict[str, Any]:
    state = runtime.state
    manifest = state.manifest
    report = {
        "generation": state.generation,
        "created": format_time(manifest.now) if manifest else None,
        "age_seconds": max(time.time() - manifest.now, 0) if manifest else None,
        "refresh_seconds": manifest.seconds if manifest else None,
        "rating_scale": [state.world.scale.low, state.world.scale.high],
        "event_kinds": _describe_event_kinds(state.world),
        "models": [_describe_model(state, task, name) for task, models in TASKS.items() for name in models],
    }
    try:
        return report | await runtime.query(_describe_jobs)
    except Unavailable as error:
        return report | {"database": False, "last_failure": {"at": format_time(time.time()), "cause": str(error)}}


def _describe_event_kinds(world: World) -> list[dict[str, Any]]:
    """Those in use or declared, and the records that are read like a kind of event."""
    semantics, terms = world.semantics, world.terms.rows.n
    used = terms[(world.events.counts("kind", terms) > 0) & world.terms.rows.present][:DESCRIBED_KINDS]
    declared = world.event_kinds.rows.n[world.event_kinds.rows.present][:DESCRIBED_KINDS]
    readings = {name: semantics.of(name) for name in (*world.terms.names(used), *world.event_kinds.names(declared))}
    for name in ("ratings", "tags", "comments"):
        if not getattr(world, name).empty:
            readings[name.removesuffix("s")] = getattr(semantics, name)
    return [
        {"id": name, **read._asdict(), "meaning": MEANINGS[read.meaning]} for name, read in sorted(readings.items())
    ]


def _describe_model(state: State, task: str, name: str) -> dict[str, Any]:
    spec = TASKS[task][name]
    fitted = state.manifest.models.get(NAMES[spec]) if state.manifest else None
    described = {"task": task, "name": name, "loaded": NAMES[spec] in state.models}
    if fitted is None:
        return described
    described["warning"] = getattr(state.models.get(NAMES[spec]), "warning", None)
    return described | {"fitted_at": format_time(fitted.fitted_at), "seconds": fitted.seconds, "scores": fitted.scores}


def _describe_jobs(db: Connection) -> dict[str, Any]:
    every_kind = (*jobs.REFRESHES, jobs.EVALUATION)
    running = jobs.latest(db, every_kind, [jobs.RUNNING]) or jobs.latest(db, every_kind, [jobs.WAITING])
    failed = jobs.latest(db, every_kind, [jobs.FAILED])
    evaluated = jobs.latest(db, [jobs.EVALUATION], [jobs.DONE])
    return {
        "database": True,
        "webhooks": webhooks.list_webhooks(db),
        "worker": jobs.worker_is_running(db),
        "job": running._asdict() if running else None,
        "last_failure": {"at": failed.updated, "cause": failed.outcome["cause"]} if failed else None,
        "evaluation": {"at": evaluated.updated, **evaluated.outcome} if evaluated else None,
    }
