"""The list pipeline in a server: from cached lists on the event loop where they suffice, or else in a thread."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.data.rows import Mask
from app.data.sets import absent
from app.data.trials import trials_are_ready
from app.data.visitors import visitors_are_ready
from app.lists.building import WouldBlock
from app.lists.candidates import Candidates, gives_log_odds
from app.lists.pipeline import make_page
from app.lists.request import COMMUNITIES, ITEMS, PEOPLE, RANKED_RESULTS, ListRequest, Page
from app.models.base import NOTHING, Reason, Scored, joined
from app.models.communities import reasons as community_reasons
from app.models.friends import reasons as friend_reasons
from app.models.items import reasons as item_reasons
from app.models.registry import TASKS
from app.serving.runtime import Runtime
from app.serving.state import State

SPARE = 4  # candidates beyond a page, for the few that the rules drop


class Recommended(NamedTuple):
    page: Page
    model: str
    scored: Sequence[Scored]
    """The tiers that the model scored."""
    fell_back: bool = False
    """Whether any result is there for its popularity alone."""

    def filler(self) -> Mask:
        """Which results the model did not choose: those that are only popular, pinned or on trial."""
        ids = self.page.results.ids
        return np.isin(ids, self.page.pinned) | absent(ids, joined(NOTHING, *self.scored).ids)


async def recommend(runtime: Runtime, state: State, request: ListRequest, model_name: str) -> Recommended:
    task, query = request.result_type.task, request.query
    model = await runtime.model(state, TASKS[task][model_name])
    ready = own = None
    if model_name == "auto" and model is not None and query.seen == "exclude" and not len(query.liked):
        cache, quick = state.list_caches[task], _is_quick(state, request)
        slow = not quick and state.is_hub(query.user)
        if (ready := cache.ready(query.user)) and cache.new_items_version:
            ready = await state.updaters[task].submit(runtime.score, runtime.writer, query.user, None, slow)
        elif ready:
            [ready] = cache.with_live_counts([query.user], [ready])
        if quick and ready and _may_fill(ready, request) and (page := _cached_page(state, request, [ready])):
            return Recommended(page, model_name, [ready])
        own = cache.recall(query.user, query.eligible)
        if own is None and (quick or ready is None):
            own = await state.scorers[task].submit(runtime.score, runtime.writer, query.user, query.eligible, slow)
        tiers = [tier for tier in (ready, own) if tier]
        if quick and (page := _cached_page(state, request, tiers)):
            return Recommended(page, model_name, tiers)

    def from_all_tiers() -> Recommended:
        candidates = Candidates(state.world, request, model, ready, own)
        page = make_page(state.world, request, candidates, fatigue=gives_log_odds(model), complete=True)
        return Recommended(page, model_name, candidates.scored, bool(candidates.unscored(page.results.ids).any()))

    # A session's list is many short steps, over which several threads would only fight for the interpreter.
    return await (runtime.score if model_name == "auto" and len(query.liked) else runtime.compute)(from_all_tiers)


def _cached_page(state: State, request: ListRequest, tiers: list[Scored]) -> Page | None:
    """None if the page needs more than these tiers of `auto`."""
    try:
        return make_page(state.world, request, _in_parts(tiers, request), complete=True)
    except WouldBlock:
        return None


def _in_parts(tiers: list[Scored], request: ListRequest) -> Iterator[Scored]:
    """Each tier's start, which mostly fills the page, and then its rest. Raises WouldBlock after the last."""
    start = len(request.cursor.shown) + request.count + SPARE
    for number, tier in enumerate(tiers):
        is_unfiltered = number == 0 and request.query.eligible is not None  # A filter drops much of a ready list.
        if is_unfiltered or len(tier.ids) <= start:
            yield tier
        else:
            yield tier.where(slice(start))
            yield tier.where(slice(start, None))
    raise WouldBlock


def _may_fill(ready: Scored, request: ListRequest) -> bool:
    """A quick test, which spares a narrow filter the rules of a list that is too short."""
    return request.query.eligible is None or int(np.count_nonzero(request.query.admits(ready.ids))) > request.count


def _is_quick(state: State, request: ListRequest) -> bool:
    """Whether the rules and the arrangement of a cached list take little enough time for the event loop."""
    ranked = len(request.cursor.shown) + request.count < RANKED_RESULTS
    if request.arrangement.explore and not trials_are_ready(state.world):
        return False
    if request.result_type is PEOPLE and not visitors_are_ready(state.world):
        return False
    return ranked and not request.arrangement.diversity and not state.is_hub(request.query.user)


async def explain(runtime: Runtime, state: State, request: ListRequest, found: Recommended) -> list[list[Reason]]:
    arguments: tuple[Any, ...] = (request.query, found.page.results.ids, found.model)
    if request.result_type is COMMUNITIES:
        topics = await runtime.model(state, TASKS["communities"]["ccf"])
        return await runtime.compute(community_reasons.explain, state.world, topics, *arguments)
    if request.result_type is ITEMS:
        auto = await runtime.model(state, TASKS["items"]["auto"])
        return await runtime.compute(item_reasons.explain, state.world, *arguments, auto, found.filler())
    return await runtime.compute(friend_reasons.explain, state.world, *arguments)
