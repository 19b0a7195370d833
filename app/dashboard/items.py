"""One item: its fields and attributes, its neighbours, and what people say of it."""

import time
from typing import Annotated, Any

import numpy as np
from fastapi import Query, Request, Response

from app.api.routing import RuntimeDep
from app.dashboard.formats import moment
from app.dashboard.pages import ITEMS, is_admin, redirect, render, titles
from app.dashboard.rankings import ranking_of
from app.dashboard.routing import page_router
from app.dashboard.search import Match, SearchText, find, matches_of, search
from app.data.attributes import MODERATION_PREFIX, attributes_of
from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.rules import allowed_items
from app.data.texts import split_labels
from app.data.world import World

router = page_router(ITEMS.scope)
SHOWN_NEWEST = 12


@router.get(ITEMS.path)
async def show_item(request: Request, runtime: RuntimeDep, item: Annotated[SearchText, Query()] = "") -> Response:
    """To a key without `admin`, an item that no public list may hold is as unknown as any other."""
    world, admin = runtime.state.world, is_admin(request)
    rows = world.items.rows
    visible = rows.present if admin else await runtime.compute(allowed_items, world, NOBODY, rows.n, time.time())
    number = find(world.items, item)
    if not (0 <= number < len(visible) and visible[number]):
        return render(request, "items", typed=item, matches=await runtime.compute(_matches, world, item, visible))
    if world.items.names([number]) != [item]:
        return redirect(ITEMS.path, item=item.strip())
    (title,), (description,) = titles(world.items, [number]), world.items.text("description", [number])
    return render(request, "item", item=item, title=title, description=description, facts=_facts(world, number, admin))


@router.get(f"{ITEMS.path}/similar")
async def show_similar(request: Request, item: str) -> Response:
    return render(request, "parts/similar", ranking=await ranking_of(request, "similar/items", {"id": [item]}))


def _matches(world: World, typed: str, visible: Array) -> list[Match]:
    if typed:
        return search(world.items, typed, visible)
    return matches_of(world.items, np.flatnonzero(visible)[::-1][:SHOWN_NEWEST])


def _facts(world: World, item: int, admin: bool) -> dict[str, Any]:
    """Its fields and attributes that have a value."""
    items, rows = world.items, world.items.rows
    facts: dict[str, Any] = {"type": items.text("type", [item])[0]}
    facts |= {field: split_labels(items.text(field, [item])[0]) for field in ("categories", "creators")}
    for field, table in (("author", world.users), ("community", world.communities)):
        if (number := vars(rows)[field][item]) != NOBODY:
            facts[field] = table.names([number])[0]
    facts |= {"created at": moment(rows.at.item(item)), "expires at": moment(rows.expires.item(item))}
    flags = {
        "hidden": rows.hidden[item],
        "unlisted": not rows.listed[item],
        "removed": item in world.removed_posts["item"],
    }
    facts["kept from lists"] = [flag for flag, holds in flags.items() if holds]
    facts = {field: value for field, value in facts.items() if value}
    attributes = attributes_of(items, [item])[0]
    return facts | {
        name: value for name, value in attributes.items() if admin or not name.startswith(MODERATION_PREFIX)
    }
