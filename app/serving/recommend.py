"""The list pipeline in a server: from cached lists on the event loop where they suffice, or else in a thread."""

from collections.abc import Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from app.data.rows import Mask
from app.lists.building import WouldBlock
from app.lists.candidates import Candidates, gives_log_odds
from app.lists.pipeline import make_page
from app.lists.request import COMMUNITIES, ITEMS, RANKED_RESULTS, ListRequest, Page
from app.models.base import Reason, Scored
from app.models.communities import reasons as community_reasons
from app.models.friends import reasons as friend_reasons
from app.models.items import reasons as item_reasons
from app.models.registry import TASKS
from app.serving.runtime import Runtime
from app.serving.state import State


class Recommended(NamedTuple):
    page: Page
    model: str
    candidates: Candidates | None
    """None if cached lists filled the page."""

    def filler(self, request: ListRequest) -> Mask:
        """Which results the model did not choose: those that are only popular, and those pinned."""
        ids = self.page.results.ids
        pinned = np.isin(ids, [item for _, item in request.arrangement.pins])
        return pinned | self.candidates.unscored(ids) if self.candidates else pinned


async def recommend(runtime: Runtime, state: State, request: ListRequest, model_name: str) -> Recommended:
    world, task, query = state.world, request.result_type.task, request.query
    model, cache = await runtime.model(state, TASKS[task][model_name]), state.list_caches[task]
    page_from = partial(make_page, world, request, fatigue=gives_log_odds(model), complete=True)
    cached = model_name == "auto" and model is not None and query.seen == "exclude" and not len(query.liked)
    ready = cache.ready(world, model, query.user) if cached else None

    def cached_tiers() -> Iterator[Scored]:
        if ready is not None:
            yield ready
        if (remembered := cache.recall(world, model, query.user, query.eligible)) is not None:
            yield remembered
        raise WouldBlock

    if cached and _is_quick(state, request):
        with suppress(WouldBlock):
            return Recommended(page_from(cached_tiers()), model_name, None)
    retrieve = partial(cache.score, world, model, query.user, None) if cached else None
    candidates = Candidates(world, request, model, ready, retrieve)
    with cache.expecting(query.user, query.eligible) if cached else nullcontext():
        page = await (runtime.score if model_name == "auto" else runtime.compute)(page_from, candidates)
    return Recommended(page, model_name, candidates)


def _is_quick(state: State, request: ListRequest) -> bool:
    """Whether the rules and the arrangement of a cached list take little enough time for the event loop."""
    ranked = len(request.cursor.shown) + request.count < RANKED_RESULTS
    return ranked and not request.arrangement.diversity and not state.is_hub(request.query.user)


async def explain(runtime: Runtime, state: State, request: ListRequest, found: Recommended) -> list[list[Reason]]:
    arguments: tuple[Any, ...] = (request.query, found.page.results.ids)
    if request.result_type is COMMUNITIES:
        topics = await runtime.model(state, TASKS["communities"]["ccf"])
        return await runtime.compute(community_reasons.explain, state.world, topics, *arguments)
    reasons = item_reasons if request.result_type is ITEMS else friend_reasons
    return await runtime.compute(reasons.explain, state.world, *arguments)
