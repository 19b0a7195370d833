"""The API as a FastAPI application: its routers, its error handlers and its OpenAPI schema."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

from app.api import (
    audit,
    experts,
    feed,
    keys,
    merges,
    network,
    operations,
    opinions,
    posts,
    predictions,
    rank,
    recommendations,
    records,
    similar,
    spam,
    stats,
    topics,
    transfer,
    waves,
    webhooks,
)
from app.api.delivery import delivering
from app.api.gate import KEYED
from app.api.problems import Problem, problem_response
from app.errors import GenerationRetired, KithError
from app.generations.manifest import RELEASE
from app.serving.runtime import Runtime
from app.serving.verdict_audit import auditing_verdicts

ROUTERS = [
    recommendations.router,
    rank.router,
    feed.router,
    similar.router,
    predictions.router,
    topics.router,
    experts.router,
    network.router,
    opinions.router,
    merges.router,
    *records.routers,
    *transfer.routers,
    spam.router,
    spam.check_router,
    waves.router,
    posts.router,
    audit.router,
    webhooks.router,
    stats.router,
    operations.router,
    operations.health,
    keys.router,
]
DESCRIPTION = "Item, friend and community recommendations, rating predictions, expert rankings and spam verdicts."


def create_api(runtime: Runtime) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await runtime.start()
        with auditing_verdicts(runtime):
            async with delivering(runtime):
                yield
            await runtime.stop()

    async def handle(_: Request, error: Exception) -> Response:
        if isinstance(error, GenerationRetired):  # The gate starts the request over.
            raise error
        return problem_response(error)

    app = FastAPIOffline(
        title="Kith",
        description=DESCRIPTION,
        version=RELEASE,
        lifespan=lifespan,
        redoc_url=None,
        redirect_slashes=False,
        swagger_ui_parameters={"validatorUrl": None, "docExpansion": "list"},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
        exception_handlers=dict.fromkeys((KithError, RequestValidationError, HTTPException, Exception), handle),
    )
    app.state.runtime = runtime
    for router in ROUTERS:
        app.include_router(router)
    generate = app.openapi
    app.openapi = lambda: _with_keys_and_problems(generate())  # type: ignore[method-assign]
    return app


def _with_keys_and_problems(schema: dict[str, Any]) -> dict[str, Any]:
    """The gate's part of the interface, which FastAPI does not see."""
    schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations_by_method in schema["paths"].items():
        for operation in operations_by_method.values():
            operation["security"] = [{"key": []}] if path.startswith(KEYED) else []
    return schema
