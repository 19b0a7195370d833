"""Items, users and communities that resemble given ones."""

from typing import Annotated

from fastapi import Query, Response

from app.api.rankings import open_route
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Ranking
from app.lists import parameters
from app.lists.similar import similar_page
from app.models.base import ModelSpec
from app.models.communities import registry as communities
from app.serving.runtime import Runtime

router = scoped_router("read", "Recommendations", "/v1/similar")


async def _answer(
    runtime: Runtime, kind: str, models: dict[str, ModelSpec], query: parameters.SimilarQuery
) -> Response:
    call = await open_route(runtime, f"similar/{kind}", query, query.id)
    model = await runtime.model(call.state, models[call.query.model])
    event_kind = vars(call.query).get("kind")
    page = await runtime.compute(similar_page, call.state.world, call.request, model, query.id, event_kind)
    return json_response(call.reply(page))


@router.get("/items", response_model=Ranking)
@direct
async def similar_items(query: Annotated[parameters.SimilarItemsQuery, Query()], runtime: RuntimeDep) -> Response:
    """Items that the same people like or that say the same things; with `model=together`, that share baskets."""
    return await _answer(runtime, "items", parameters.ITEM_COMPARERS, query)


@router.post("/items", response_model=Ranking)
@direct
async def similar_items_by_body(body: parameters.SimilarItemsBody, runtime: RuntimeDep) -> Response:
    """The same list, with its parameters as JSON, which may also hold `boost`, `pin` and `max_per`."""
    return await _answer(runtime, "items", parameters.ITEM_COMPARERS, body)


@router.get("/users", response_model=Ranking)
@direct
async def similar_users(query: Annotated[parameters.SimilarUsersQuery, Query()], runtime: RuntimeDep) -> Response:
    """Users of like taste."""
    return await _answer(runtime, "users", parameters.USER_COMPARERS, query)


@router.get("/communities", response_model=Ranking)
@direct
async def similar_communities(
    query: Annotated[parameters.SimilarCommunitiesQuery, Query()], runtime: RuntimeDep
) -> Response:
    """Communities with like members or descriptions."""
    return await _answer(runtime, "communities", communities.COMPARERS, query)
