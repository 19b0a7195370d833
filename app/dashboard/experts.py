"""Experts, by topic."""

from fastapi import Request, Response

from app.api.experts import ExpertModel, ExpertQuery, list_experts
from app.api.routing import RuntimeDep
from app.dashboard.pages import EXPERTS, json_of, render, with_titles
from app.dashboard.routing import page_router
from app.models.experts.registry import MODELS
from app.models.experts.topics import OVERALL

router = page_router(EXPERTS.scope)
SHOWN_EXPERTS = 25
SHOWN_TOPICS = 30


@router.get(EXPERTS.path)
async def show_experts(request: Request, runtime: RuntimeDep, topic: str = "", model: str = "auto") -> Response:
    fitted = await runtime.model(runtime.state, MODELS["auto"])
    names = fitted.topics.names.take(range(OVERALL + 1, min(len(fitted.topics), SHOWN_TOPICS + 1))) if fitted else []
    return render(request, "experts", query=_query(topic, model), topics=names, models=list(ExpertModel))


@router.get(f"{EXPERTS.path}/list")
async def show_ranking(request: Request, runtime: RuntimeDep, topic: str = "", model: str = "auto") -> Response:
    ranking = await json_of(list_experts(_query(topic, model), runtime))
    results = with_titles(runtime.state.world.users, ranking["results"])
    return render(request, "parts/experts", topic=topic, results=results)


def _query(topic: str, model: str) -> ExpertQuery:
    return ExpertQuery(topic=topic or None, model=model, n=SHOWN_EXPERTS, exclude=[])
