"""The feed in a server: on the event loop where a page is quick, or else in a thread."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from app.data.trials import trials_are_ready
from app.lists.building import WouldBlock
from app.lists.feed import DEFAULT_CAPS, USUAL_PAGE, Feed, context_for
from app.lists.parameters import FeedBody, FeedQuery
from app.lists.request import ListRequest, Page
from app.models.base import Reason
from app.models.feed.index import index_backlog
from app.models.feed.model import FeedRanker
from app.models.feed.reasons import explain
from app.models.registry import TASKS
from app.serving.runtime import Runtime
from app.serving.state import State

Result = TypeVar("Result")

QUICK_BACKLOG = 2000
"""So many changes take the index about a millisecond."""


async def feed_ranker(runtime: Runtime, state: State) -> FeedRanker:
    return await runtime.model(state, TASKS["feed"]["auto"]) or FeedRanker()


async def read_feed(
    runtime: Runtime, state: State, request: ListRequest, query: FeedQuery
) -> tuple[Page, list[list[Reason]] | None]:
    """A page, and its reasons if the query asks for them."""
    world, ranker = state.world, await feed_ranker(runtime, state)
    if not isinstance(query, FeedBody) or query.max_per is None:
        request.arrangement = request.arrangement._replace(caps=DEFAULT_CAPS)
    quick = _is_quick(state, request)

    async def stage(function: Callable[..., Result], *arguments: Any) -> Result:
        if not quick:
            return await runtime.compute(function, *arguments)
        await asyncio.sleep(0)  # Requests that take each stage together find its code in the processor's cache.
        return function(*arguments)

    context = await stage(context_for, world, request.query, request.now)
    feed = await stage(Feed, context, request, ranker)
    try:
        page = await stage(feed.page, query.following, not quick)
    except WouldBlock:
        page = await runtime.compute(feed.page, query.following)
    return page, await stage(explain, ranker, context, page.results.ids) if query.explain else None


def _is_quick(state: State, request: ListRequest) -> bool:
    if request.arrangement.explore and not trials_are_ready(state.world):
        return False
    plain = request.count <= 2 * USUAL_PAGE and not (request.boosts or request.arrangement.diversity)
    return plain and not state.is_hub(request.query.user) and index_backlog(state.world) <= QUICK_BACKLOG
