"""The ASGI app."""

import gc
import sys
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
    keys,
    network,
    operations,
    opinions,
    predictions,
    recommendations,
    records,
    similar,
    spam,
    topics,
    transfer,
)
from app.api.gate import KEYED, Gate
from app.api.problems import Problem, problem_response
from app.dashboard.site import mount_dashboard
from app.errors import KithError
from app.generations.manifest import RELEASE
from app.logs import configure_logging
from app.processes import end_with_parent
from app.serving.runtime import Runtime
from app.settings import Settings, load_settings
from app.store.database import Database

ROUTERS = [
    recommendations.router,
    similar.router,
    predictions.router,
    topics.router,
    experts.router,
    network.router,
    opinions.sentiment_router,
    opinions.router,
    *records.routers,
    *transfer.routers,
    spam.router,
    audit.router,
    operations.router,
    operations.health,
    keys.router,
]
DESCRIPTION = "Item, friend and community recommendations, rating predictions, expert rankings and spam verdicts."
SWITCH_SECONDS = 0.0005
YOUNG_OBJECTS = 10_000
"""Between garbage collections. With Python's 700, each would go through all the requests that are waiting."""


def create_app(settings: Settings, database: Database) -> Gate:
    runtime = Runtime(settings, database)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        await runtime.start()
        yield
        await runtime.stop()

    async def handle(_: Request, error: Exception) -> Response:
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
    mount_dashboard(app)
    generate = app.openapi
    app.openapi = lambda: _with_keys_and_problems(generate())  # type: ignore[method-assign]
    return Gate(app, ROUTERS, runtime)


def _with_keys_and_problems(schema: dict[str, Any]) -> dict[str, Any]:
    """The gate's part of the interface, which FastAPI does not see."""
    schema["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations_by_method in schema["paths"].items():
        for operation in operations_by_method.values():
            operation["security"] = [{"key": []}] if path.startswith(KEYED) else []
    return schema


def app_from_environment() -> Gate:
    """What each of uvicorn's processes calls."""
    end_with_parent()
    settings = load_settings()
    configure_logging(settings.log_format)
    assert settings.database_url, "`kith serve` sets it"
    app = create_app(settings, Database(settings.database_url.get_secret_value()))
    sys.setswitchinterval(SWITCH_SECONDS)  # A thread that scores a list must not keep the event loop waiting.
    gc.freeze()  # Otherwise each full collection walks every module, for 100 ms.
    gc.set_threshold(YOUNG_OBJECTS)
    return app
