"""Items, friends and communities for a user."""

import asyncio
from typing import Annotated, Any

from fastapi import Query, Response
from pydantic import BaseModel, Field

from app import limits
from app.api.metrics import FALLBACKS
from app.api.rankings import open_route
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Attributed, Id, Ranking, Result, example
from app.errors import InvalidInput
from app.lists.parameters import (
    CommunityModel,
    CommunityQuery,
    ExplainedQuery,
    FriendModel,
    FriendQuery,
    ItemBody,
    ItemModel,
    ItemQuery,
)
from app.lists.scenarios import resolve
from app.serving.batching import SCORED_TOGETHER
from app.serving.recommend import explain, recommend
from app.serving.runtime import Runtime

__all__ = ["CommunityModel", "CommunityQuery", "FriendModel", "FriendQuery", "ItemModel", "ItemQuery", "router"]

router = scoped_router("read", "Recommendations", "/v1/recommendations")
ITEMS_ROUTE = "recommendations/items"


class BatchBody(ItemBody):
    model_config = example({"users": ["ana", "ben"], "n": 5})
    users: list[Id] = Field(max_length=limits.BATCH_USERS, fail_fast=True)
    user: None = Field(None, description="Give `users` instead.")
    cursor: None = Field(None, description="A batch holds first pages only.")


class UsersList(Attributed):
    user: str
    results: list[Result]


class Batch(BaseModel):
    model_config = example({"results": [{"user": "ana", "results": [{"id": "blue-train", "score": -3.2}]}]})
    results: list[UsersList] = Field(description="In the order of `users`.")


async def _list(runtime: Runtime, route: str, query: ExplainedQuery) -> dict[str, Any]:
    call = await open_route(runtime, route, query)
    found = await recommend(runtime, call.state, call.request, call.query.model)
    if found.fell_back:
        FALLBACKS.labels(route).inc()
    reasons = await explain(runtime, call.state, call.request, found) if call.query.explain else None
    return call.reply(found.page, reasons)


@router.get("/items", response_model=Ranking)
@direct
async def recommend_items(query: Annotated[ItemQuery, Query()], runtime: RuntimeDep) -> Response:
    """Items for a user, best first. Their latest feedback counts already. An unknown user gets what is popular."""
    return json_response(await _list(runtime, ITEMS_ROUTE, query))


@router.post("/items", response_model=Ranking)
@direct
async def recommend_items_by_body(body: ItemBody, runtime: RuntimeDep) -> Response:
    """The same list, with its parameters as JSON, which may also hold `boost`, `pin` and `max_per`."""
    return json_response(await _list(runtime, ITEMS_ROUTE, body))


@router.post("/batch", response_model=Batch)
@direct
async def recommend_batch(body: BatchBody, runtime: RuntimeDep) -> Response:
    """The first page of items for each of many users, as for an email."""
    queries = [body.model_copy(update={"user": user}) for user in body.users]
    if (
        sum(resolve(runtime.state.world, ITEMS_ROUTE, query).query.n for query in queries or [body])
        > limits.BATCH_RESULTS
    ):
        raise InvalidInput(f"users: times `n` may be {limits.BATCH_RESULTS:,} at most. Send fewer at a time.")

    async def list_for(query: BatchBody) -> dict[str, Any]:
        reply = await _list(runtime, ITEMS_ROUTE, query)
        return {"user": query.user} | {field: reply[field] for field in ("results", "recommendation", "arm")}

    lists = []
    for first in range(0, len(body.users), SCORED_TOGETHER):  # Other requests get their turn in between.
        lists += await asyncio.gather(*map(list_for, queries[first : first + SCORED_TOGETHER]))
    return json_response({"results": lists})


@router.get("/friends", response_model=Ranking)
@direct
async def recommend_friends(query: Annotated[FriendQuery, Query()], runtime: RuntimeDep) -> Response:
    """People whom the user may want to befriend, follow or trust, best first."""
    return json_response(await _list(runtime, "recommendations/friends", query))


@router.get("/communities", response_model=Ranking)
@direct
async def recommend_communities(query: Annotated[CommunityQuery, Query()], runtime: RuntimeDep) -> Response:
    """Communities that the user has neither joined nor dismissed, best first."""
    return json_response(await _list(runtime, "recommendations/communities", query))
