"""One user: their history, and their lists under two models."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from fastapi import Query, Request, Response
from pydantic import BaseModel

from app.api import recommendations as api
from app.api.routing import RuntimeDep
from app.dashboard.history import history_of, most_active, profile_of
from app.dashboard.pages import USERS, is_admin, json_of, redirect, render, titles, with_titles
from app.dashboard.routing import page_router
from app.dashboard.search import Match, Typed, find, matches_of, search
from app.data.fields import NOBODY
from app.data.rules import suggestible, visible_items
from app.data.world import World
from app.lists import parameters

router = page_router(USERS.scope)


class Tab(NamedTuple):
    """One of a user's lists, and the API's route for it."""

    entities: str
    query: Any
    handler: Callable[..., Awaitable[Response]]
    models: list[str]


TABS = {
    "items": Tab("items", parameters.ItemQuery, api.recommend_items, list(parameters.ItemModel)),
    "friends": Tab("users", parameters.FriendQuery, api.recommend_friends, list(parameters.FriendModel)),
    "communities": Tab(
        "communities", parameters.CommunityQuery, api.recommend_communities, list(parameters.CommunityModel)
    ),
}


class Comparison(BaseModel):
    """Which list is shown, under which two models. It stays as it is when another user is looked up."""

    task: Literal["items", "friends", "communities"] = "items"
    left: str = ""
    right: str = ""

    @property
    def parameters(self) -> dict[str, str]:
        return self.model_dump(include=set(Comparison.model_fields), exclude_defaults=True)


class UserPage(Comparison):
    user: Typed = ""
    newcomer: bool = False
    """Show the lists of a user whom Kith does not hold."""


class ListPart(Comparison):
    user: str
    model: str


@router.get(USERS.path)
async def show_user(request: Request, runtime: RuntimeDep, page: Annotated[UserPage, Query()]) -> Response:
    world, admin, tab = runtime.state.world, is_admin(request), TABS[page.task]
    models = {"left": page.left or tab.models[0], "right": page.right or tab.models[1]}
    chosen = {side: tab.query(model=model).model for side, model in models.items()}
    user = find(world.users, page.user)
    if user == NOBODY and not (page.newcomer and page.user):
        return render(request, "users", page=page, matches=await runtime.compute(_matches, world, page.user, admin))
    if user != NOBODY and world.users.names([user]) != [page.user]:
        return redirect(USERS.path, user=page.user.strip(), **page.parameters)
    values: dict[str, Any] = {"title": page.user, "profile": None, "history": None}
    if user != NOBODY and (admin or suggestible(world, np.array([user], np.int32))[0]):
        values["title"] = titles(world.users, [user])[0]
    if user != NOBODY and admin:
        values |= {"profile": profile_of(world, user), "history": await runtime.compute(history_of, world, user)}
    return render(request, "user", page=page, known=user != NOBODY, tabs=TABS, chosen=chosen, **values)


@router.get(f"{USERS.path}/list")
async def show_list(request: Request, runtime: RuntimeDep, part: Annotated[ListPart, Query()]) -> Response:
    tab = TABS[part.task]
    ranking = await json_of(tab.handler(tab.query(user=part.user, model=part.model, explain=True), runtime))
    world = runtime.state.world
    results = with_titles(getattr(world, tab.entities), ranking["results"])
    if tab.entities == "items" and not is_admin(request):  # A member's list holds them, and their titles are private.
        hidden = ~visible_items(world, NOBODY, world.items.numbers(result["id"] for result in results))
        for position in np.flatnonzero(hidden):
            results[position]["title"] = results[position]["id"]
    values = {"entities": tab.entities, "results": results, "generation": ranking["generation"]}
    return render(request, "parts/list", task=part.task, kept=part.parameters, **values)


def _matches(world: World, typed: str, admin: bool) -> list[Match]:
    """Without `admin`, only the names of users who may be suggested are searched: an id could be a visitor's."""
    if not typed:
        return matches_of(world.users, most_active(world)) if admin else []
    return search(world.users, typed) if admin else search(world.users, typed, suggestible(world), ids=False)
