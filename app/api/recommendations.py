"""Items, friends and communities for a user."""

import asyncio
import time
from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from app import limits
from app.api.cursors import Cursors
from app.api.rankings import ListQuery, list_request_for, ranking_response
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Id, Name, Names, Ranking, Strict, Time, example, model_names
from app.models.communities.registry import MODELS as COMMUNITY_MODELS
from app.models.registry import TASKS
from app.serving.feed import rank_feed
from app.serving.lists import COMMUNITIES, ITEMS, PEOPLE, ResultType
from app.serving.recommend import explain, narrow_items, rec_query_for, recommend
from app.serving.runtime import Runtime

router = scoped_router("read", "Recommendations", "/v1/recommendations")
ItemModel = model_names("ItemModel", TASKS["items"])
FriendModel = model_names("FriendModel", TASKS["friends"])
CommunityModel = model_names("CommunityModel", COMMUNITY_MODELS)


class UserQuery(ListQuery):
    user: Name | None = Field(None, description="Whom the list is for. An unknown user, or none, gets what is popular.")
    explain: bool = Field(False, description="Give each result its reasons.")


class ItemQuery(UserQuery):
    model: ItemModel = ItemModel.auto  # type: ignore[valid-type]
    liked: Names = Field(description="Items that a visitor with no account liked.")
    category: Names = Field(description="Only items in any of these.")
    since: Time | None = Field(None, description="Only items created at this time or later.")
    diversity: float = Field(0, ge=0, le=1, description="How far to trade score for variety.")


class FriendQuery(UserQuery):
    model: FriendModel = FriendModel.auto  # type: ignore[valid-type]


class CommunityQuery(UserQuery):
    model: CommunityModel = CommunityModel.auto  # type: ignore[valid-type]


class RankQuery(Strict):
    model: ItemModel = ItemModel.auto  # type: ignore[valid-type]


class Feed(Strict):
    model_config = example({"user": "ana", "items": ["blue-train", "giant-steps"]})
    user: Id | None = None
    items: list[Id] = Field(max_length=limits.BATCH_RECORDS, fail_fast=True)


async def _answer(runtime: Runtime, result_type: ResultType, query: UserQuery) -> Response:
    state, cursors = runtime.state, Cursors(runtime.secret, result_type.task, query.user)
    of_items = query if isinstance(query, ItemQuery) else None
    request = list_request_for(
        state, result_type, rec_query_for(state, query.user, of_items.liked if of_items else ()), query, cursors
    )
    if of_items:
        request.diversity = of_items.diversity
        await narrow_items(runtime, state, request, of_items.category, of_items.since)
    await asyncio.sleep(0)  # Requests that take each stage together find its code in the processor's cache.
    page = await recommend(runtime, state, request, query.model)
    reasons = await explain(runtime, state, request, page.results.ids) if query.explain else None
    return ranking_response(state, request, page, query.model, cursors, reasons)


@router.get("/items", response_model=Ranking)
@direct
async def recommend_items(query: Annotated[ItemQuery, Query()], runtime: RuntimeDep) -> Response:
    """Items that the user has not met yet, best first. Their latest feedback counts already."""
    return await _answer(runtime, ITEMS, query)


@router.get("/friends", response_model=Ranking)
@direct
async def recommend_friends(query: Annotated[FriendQuery, Query()], runtime: RuntimeDep) -> Response:
    """People whom the user may want to befriend, follow or trust, best first."""
    return await _answer(runtime, PEOPLE, query)


@router.get("/communities", response_model=Ranking)
@direct
async def recommend_communities(query: Annotated[CommunityQuery, Query()], runtime: RuntimeDep) -> Response:
    """Communities that the user has not joined, best first."""
    return await _answer(runtime, COMMUNITIES, query)


@router.post("/rank", response_model=Ranking)
@direct
async def rank_items(query: Annotated[RankQuery, Query()], body: Feed, runtime: RuntimeDep) -> Response:
    """Order a feed, search results or ads for a user.

    Seen, unlisted and unknown items stay in. Hidden, expired and deleted ones go, as do those whose author is blocked,
    muted or decided to be a spammer.
    """
    state = runtime.state
    model = await runtime.model(state, TASKS["items"][query.model])
    ranked = await runtime.compute(
        rank_feed, state, model, rec_query_for(state, body.user), body.items, time.time(), runtime.tombstones
    )
    results = [{"id": name, "score": score} for name, score in ranked]
    return json_response({"results": results, "next": None, "model": query.model, "generation": state.generation})
