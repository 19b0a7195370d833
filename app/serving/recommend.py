"""Recommendations by name: what the API and the dashboard both ask for."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable
from app.models.base import NOTHING, ModelSpec, Reason, RecQuery, Scored
from app.models.communities import reasons as community_reasons
from app.models.friends import reasons as friend_reasons
from app.models.items import reasons as item_reasons
from app.models.registry import TASKS
from app.serving.lists import COMMUNITIES, ITEMS, PEOPLE, ListRequest, Page, known_page, recommended_page, scored_page
from app.serving.runtime import Runtime
from app.serving.state import State


def known_numbers(entities: EntityTable, names: Sequence[str]) -> Array:
    if not names:
        return NOTHING.ids
    numbers = entities.numbers(names)
    return np.unique(numbers[numbers != NOBODY])


def rec_query_for(state: State, user: str | None, liked: Sequence[str] = ()) -> RecQuery:
    world = state.world
    return RecQuery(NOBODY if user is None else world.users.number(user), known_numbers(world.items, liked))


async def narrow_items(
    runtime: Runtime, state: State, request: ListRequest, categories: list[str], since: float | None
) -> None:
    if categories:
        if not state.categories.current:
            await runtime.compute(state.categories.catch_up)
        request.filters.append(state.categories.filter(categories))
    if since is not None:
        request.filters.append(lambda items: state.world.items.rows.at[items] >= since)


async def recommend(runtime: Runtime, state: State, request: ListRequest, model_name: str) -> Page:
    task, user, auto = request.result_type.task, request.query.user, model_name == "auto"
    if auto:
        slow = request.diversity or user in state.hubs
        if page := (await runtime.compute(known_page, state, request) if slow else known_page(state, request)):
            return page
    model = await runtime.model(state, TASKS[task][model_name])
    batched = auto and not (len(request.query.liked) or request.filters)
    with state.list_caches[task].expecting(user) if batched else nullcontext():
        return await (runtime.score if auto else runtime.compute)(recommended_page, state, request, model, auto)


async def find_similar(runtime: Runtime, state: State, request: ListRequest, spec: ModelSpec, name: str) -> Page:
    """What resembles the item, user or community with this id. Nothing resembles one that is unknown."""
    world, model = state.world, await runtime.model(state, spec)
    number = request.result_type.table(world).number(name)

    def find() -> Page:
        found: Scored = NOTHING
        if model and number != NOBODY:
            found = (
                model.similar_users(world, number) if request.result_type is PEOPLE else model.similar(world, number)
            )
        return scored_page(world, request, found.where(found.ids != number))

    return await runtime.compute(find)


async def explain(runtime: Runtime, state: State, request: ListRequest, ids: Array) -> list[list[Reason]]:
    arguments: tuple[Any, ...] = (request.query, ids)
    if request.result_type is COMMUNITIES:
        topics = await runtime.model(state, TASKS["communities"]["ccf"])
        return await runtime.compute(community_reasons.explain, state.world, topics, *arguments)
    reasons = item_reasons if request.result_type is ITEMS else friend_reasons
    return await runtime.compute(reasons.explain, state.world, *arguments)
