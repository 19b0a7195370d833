"""Lists of what resembles, or goes with, some items, users or communities."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.rules import visible_communities, visible_items
from app.data.sets import distinct
from app.data.world import World
from app.lists.building import known_numbers
from app.lists.candidates import narrowed_to_seen, on_request_scale
from app.lists.pipeline import scored_page
from app.lists.request import COMMUNITIES, ITEMS, PEOPLE, ListRequest, Page
from app.models.base import NOTHING, BasketCompleter, Scored, joined


def similar_page(world: World, request: ListRequest, model: Any, names: Sequence[str], kind: str | None) -> Page:
    """Nothing resembles what is unknown, or what a hidden community keeps from the viewer."""
    result_type, viewer = request.result_type, request.query.user
    numbers = distinct(known_numbers(result_type.table(world), names))
    if visible := {ITEMS: visible_items, COMMUNITIES: visible_communities}.get(result_type):
        numbers = numbers[visible(world, viewer, numbers)]
    found = _scored(world, request, model, numbers, kind) if model and len(numbers) else NOTHING
    request = replace(request, excluded=np.append(request.excluded, numbers))
    return scored_page(world, request, on_request_scale(found, None, request))


def _scored(world: World, request: ListRequest, model: Any, numbers: Array, kind: str | None) -> Scored:
    eligible = narrowed_to_seen(world, request.query).eligible
    if isinstance(model, BasketCompleter):
        term = None if kind is None else world.terms.number(kind)
        return NOTHING if term == NOBODY else model.complete(world, numbers, term, eligible)
    compare = model.similar_users if request.result_type is PEOPLE else model.similar
    found = joined(*(compare(world, number, eligible) for number in numbers.tolist()))
    ids, positions = np.unique(found.ids, return_inverse=True)
    return Scored(ids, np.bincount(positions, found.scores, len(ids)))
