"""Refreshes, evaluations, the state of the models, health and metrics."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel, Field

from app.api.metrics import Metrics, job_metrics
from app.api.routing import FAILURES, RuntimeDep, json_response, scoped_router
from app.api.schemas import example
from app.api.webhooks import Webhook, webhook_metrics
from app.errors import Unavailable
from app.models.base import Score
from app.serving.operations import await_job, describe_models, find_job
from app.serving.runtime import Runtime
from app.store import jobs

router = scoped_router("admin", "Operations", prefix="")
health = APIRouter(prefix="/health", tags=["Operations"], responses=FAILURES)
Wait = Annotated[bool, Query(description="Reply when the job is done, rather than when it is queued.")]
SCORE = {"task": "items", "model": "auto", "group": "all", "cases": 900, "metrics": {"ndcg": 0.27}}


class Job(BaseModel):
    model_config = example(
        {"id": 12, "kind": "refresh", "state": "running", "stage": "fitting items/auto", "progress": 0.3, "outcome": {}}
    )
    id: int
    kind: str
    state: Literal["waiting", "running", "done", "failed"]
    stage: str
    progress: float = Field(description="From 0 to 1.")
    outcome: dict[str, Any] = Field(description="A refresh's `generation`, an evaluation's `scores`, or a `cause`.")


class Queued(BaseModel):
    model_config = example({"job": 12})
    job: int = Field(description="Follow it at /v1/models/jobs/{job}.")


class Refreshed(BaseModel):
    model_config = example({"generation": 7})
    generation: int


class Scores(BaseModel):
    model_config = example({"scores": [SCORE]})
    scores: list[Score]


class Evaluation(Scores):
    at: datetime


class Failure(BaseModel):
    at: datetime
    cause: str


class Model(BaseModel):
    task: str
    name: str
    loaded: bool = Field(description="If not, it is fitted when a request first asks for it.")
    fitted_at: datetime | None = None
    seconds: float | None = Field(None, description="How long the refresh took to fit it.")
    scores: list[Score] = Field([], description="What its fit measured on a hold-out.")
    warning: str | None = Field(None, description="What its fit found that needs a person's attention.")


class EventKind(BaseModel):
    id: str
    meaning: str
    consumes: bool
    public: bool


class Models(BaseModel):
    model_config = example(
        {"generation": 7, "created": "2024-03-01T08:00:00Z", "age_seconds": 42.0, "refresh_seconds": 9.5}
        | {"rating_scale": [1, 5], "database": True, "worker": True, "job": None, "last_failure": None}
        | {"models": [{"task": "items", "name": "auto", "loaded": True, "seconds": 6.1, "scores": [SCORE]}]}
    )
    generation: int = Field(description="0 before the first refresh.")
    created: datetime | None
    age_seconds: float | None
    refresh_seconds: float | None
    rating_scale: list[float]
    database: bool = Field(description="Whether Postgres answers.")
    worker: bool = Field(False, description="Whether a worker is running.")
    job: Job | None = Field(None, description="What the worker is doing, or will do next.")
    last_failure: Failure | None
    event_kinds: list[EventKind] = Field([], description="Every kind of feedback in use, and how it is read.")
    models: list[Model]
    evaluation: Evaluation | None = Field(None, description="The last evaluation of every model.")
    webhooks: list[Webhook] = Field([], description="As /v1/webhooks lists them.")


class Health(BaseModel):
    model_config = example({"status": "ok"})
    status: Literal["ok", "degraded"] = Field("ok", description="`degraded`: the models are being trained anew.")


async def _request(runtime: Runtime, kind: str, *, wait: bool) -> Response:
    number = await runtime.query(jobs.request, kind)
    return json_response(await await_job(runtime, number)) if wait else json_response({"job": number}, 202)


@router.get("/v1/models")
async def get_models(runtime: RuntimeDep) -> Models:
    """The serving generation, its models with their hold-out scores, the worker's job and the last failure."""
    return Models(**await describe_models(runtime))


@router.post("/v1/models/refresh", response_model=Refreshed, responses={202: {"model": Queued}})
async def refresh_models(
    runtime: RuntimeDep,
    wait: Wait = False,
    full: Annotated[bool, Query(description="Fit every model anew, however little has changed.")] = False,
) -> Response:
    """Publish a generation that holds every write so far. With `wait`, a refresh that fails is a 500."""
    return await _request(runtime, jobs.FULL_REFRESH if full else jobs.REFRESH, wait=wait)


@router.post("/v1/models/evaluate", response_model=Scores, responses={202: {"model": Queued}})
async def evaluate_models(runtime: RuntimeDep, wait: Wait = False) -> Response:
    """Fit every model without a part of the stored data, and score it on that part. Nothing that is served changes."""
    return await _request(runtime, jobs.EVALUATION, wait=wait)


@router.get("/v1/models/jobs/{job}")
async def get_job(job: Annotated[int, Path(ge=0, lt=2**63)], runtime: RuntimeDep) -> Job:
    """How far a refresh or an evaluation has come."""
    return Job(**(await find_job(runtime, job))._asdict())


@router.get(
    "/metrics",
    response_class=PlainTextResponse,
    responses={200: {"content": {"text/plain": {"example": "kith_generation 7.0"}}}},
)
async def get_metrics(runtime: RuntimeDep) -> Response:
    """Request times by route, queues, the generation's age, failed refreshes and webhooks' backlog, for Prometheus."""
    metrics = Metrics(runtime, await job_metrics(runtime) + await webhook_metrics(runtime))
    return Response(await runtime.compute(generate_latest, metrics), media_type=CONTENT_TYPE_LATEST)


@health.get("/live")
async def check_live() -> Health:
    """The process answers. Needs no key."""
    return Health()


@health.get("/ready")
async def check_ready(
    runtime: RuntimeDep, models: Annotated[bool, Query(description="Reply 503 in place of `degraded`.")] = False
) -> Health:
    """Requests are served: also before the first refresh, and while Postgres is down. Needs no key."""
    if runtime.awaits_generation and models:
        raise Unavailable("The models are being trained anew, after an upgrade or a restore.")
    return Health(status="degraded" if runtime.awaits_generation else "ok")
