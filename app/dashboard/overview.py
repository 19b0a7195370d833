"""Whether all is well: the generation, the worker, traffic, records and scores."""

import time
from typing import Any

from fastapi import Request, Response

from app.api.operations import evaluate_models, get_models, refresh_models
from app.api.routing import RuntimeDep
from app.dashboard.pages import OVERVIEW, menu_for, redirect, render
from app.dashboard.routing import ANY_KEY, page_router
from app.dashboard.scores import score_charts
from app.dashboard.traffic import read_routes
from app.serving.runtime import Runtime
from app.store.counts import count_records

home, router = page_router(ANY_KEY), page_router(OVERVIEW.scope)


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


async def _status(request: Request, runtime: Runtime) -> dict[str, Any]:
    models = await get_models(runtime)
    return {
        "models": models,
        "charts": score_charts(models),
        "counts": await runtime.query(count_records) if models.database else {},
        "traffic": request.app.state.traffic.report(await runtime.compute(read_routes), time.monotonic()),
    }
