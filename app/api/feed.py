"""The home feed."""

from typing import Annotated

from fastapi import Query, Response

from app.api.rankings import open_route
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Ranking
from app.lists.parameters import FeedBody, FeedQuery
from app.serving.feed import read_feed
from app.serving.runtime import Runtime

router = scoped_router("read", "Recommendations", "/v1")


async def _feed(runtime: Runtime, query: FeedQuery) -> Response:
    call = await open_route(runtime, "feed", query)
    return json_response(call.reply(*await read_feed(runtime, call.state, call.request, call.query)))


@router.get("/feed", response_model=Ranking)
@direct
async def get_feed(query: Annotated[FeedQuery, Query()], runtime: RuntimeDep) -> Response:
    """Posts for a user's home screen, from their friends, the people they follow, their communities and beyond.

    A post is an item with an `author`, and is eligible as soon as it is written. A page holds two of an author at most.
    """
    return await _feed(runtime, query)


@router.post("/feed", response_model=Ranking)
@direct
async def get_feed_by_body(body: FeedBody, runtime: RuntimeDep) -> Response:
    """The same feed, with its parameters as JSON, which may also hold `boost`, `pin` and `max_per`."""
    return await _feed(runtime, body)
