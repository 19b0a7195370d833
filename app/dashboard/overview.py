"""Whether all is well: the generation, the worker, traffic, records and scores."""

import time
from typing import Any, NamedTuple

from fastapi import Request, Response

from app.api.operations import evaluate_models, get_models, refresh_models
from app.api.routing import RuntimeDep
from app.api.schemas import Name
from app.api.webhooks import resume_webhook
from app.dashboard.pages import OVERVIEW, menu_for, redirect, render
from app.dashboard.routing import ANY_KEY, page_router
from app.dashboard.scores import score_charts
from app.dashboard.traffic import read_routes
from app.serving.runtime import Runtime
from app.store import jobs
from app.store.counts import count_records
from app.store.database import Connection

home, router = page_router(ANY_KEY), page_router(OVERVIEW.scope)


class JobStatus(NamedTuple):
    """Of refreshes, or of evaluations."""

    active: list[jobs.Job]
    """The one that runs, and the one that waits."""
    failure: jobs.Job | None
    """The last one that ended, if it failed."""


@home.get(OVERVIEW.path)
async def show_overview(request: Request, runtime: RuntimeDep) -> Response:
    """A key that may not see the overview goes to its first page."""
    first = menu_for(request.state.session.key)[0]
    return render(request, "overview", **await _status(request, runtime)) if first is OVERVIEW else redirect(first.path)


@router.get("/dashboard/status")
async def show_status(request: Request, runtime: RuntimeDep) -> Response:
    return render(request, "parts/status", **await _status(request, runtime))


@router.post("/dashboard/refresh")
async def start_refresh(runtime: RuntimeDep) -> Response:
    await refresh_models(runtime)
    return redirect(OVERVIEW.path)


@router.post("/dashboard/evaluate")
async def start_evaluation(runtime: RuntimeDep) -> Response:
    await evaluate_models(runtime)
    return redirect(OVERVIEW.path)


@router.post("/dashboard/webhooks/{webhook}")
async def resume(webhook: Name, runtime: RuntimeDep) -> Response:
    await resume_webhook(webhook, runtime)
    return redirect(OVERVIEW.path)


async def _status(request: Request, runtime: Runtime) -> dict[str, Any]:
    models = await get_models(runtime)
    return {
        "models": models,
        "jobs": await runtime.query(_job_statuses) if models.database else {},
        "charts": score_charts(models),
        "counts": await runtime.query(count_records) if models.database else {},
        "traffic": request.app.state.traffic.report(await runtime.compute(read_routes), time.monotonic()),
    }


def _job_statuses(db: Connection) -> dict[str, JobStatus]:
    statuses = {}
    for name, kinds in (("refresh", jobs.REFRESHES), ("evaluation", [jobs.EVALUATION])):
        active = [job for state in (jobs.RUNNING, jobs.WAITING) if (job := jobs.latest(db, kinds, [state]))]
        ended = jobs.latest(db, kinds, [jobs.DONE, jobs.FAILED])
        statuses[name] = JobStatus(active, ended if ended and ended.state == jobs.FAILED else None)
    return statuses
