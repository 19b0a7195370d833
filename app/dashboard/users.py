"""One user: their history, and their lists under two models."""

from typing import Annotated, Any, Literal

import numpy as np
from fastapi import Query, Request, Response
from pydantic import BaseModel

from app.api.routing import RuntimeDep
from app.dashboard.history import history_of, most_active, profile_of
from app.dashboard.pages import USERS, is_admin, redirect, render, titles
from app.dashboard.rankings import models_of, ranking_of
from app.dashboard.routing import page_router
from app.dashboard.search import Match, SearchText, find, matches_of, search
from app.data.fields import NOBODY
from app.data.rules import suggestible
from app.data.world import World
from app.errors import InvalidInput

router = page_router(USERS.scope)
TABS = {task: f"recommendations/{task}" for task in ("items", "friends", "communities")} | {"feed": "feed"}
"""The API's route for each of a user's lists."""


class Comparison(BaseModel):
    """Which list is shown, under which two models. It stays as it is when another user is looked up."""

    task: Literal["items", "friends", "communities", "feed"] = "items"
    left: str = ""
    right: str = ""

    @property
    def parameters(self) -> dict[str, str]:
        return self.model_dump(include=set(Comparison.model_fields), exclude_defaults=True)


class UserPage(Comparison):
    user: SearchText = ""
    newcomer: bool = False
    """Show the lists of a user whom Kith does not hold."""


class ListPart(Comparison):
    user: str
    model: str


@router.get(USERS.path)
async def show_user(request: Request, runtime: RuntimeDep, page: Annotated[UserPage, Query()]) -> Response:
    world, admin, models = runtime.state.world, is_admin(request), models_of(TABS[page.task])
    wanted = zip(("left", "right"), (page.left, page.right), models, strict=False)  # The feed has one model.
    chosen = {side: model or default for side, model, default in wanted}
    if not set(chosen.values()) <= set(models):
        raise InvalidInput(f"model: should be one of {', '.join(models)}.")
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
    return render(request, "user", page=page, known=user != NOBODY, tabs=TABS, models=models, chosen=chosen, **values)


@router.get(f"{USERS.path}/list")
async def show_list(request: Request, part: Annotated[ListPart, Query()]) -> Response:
    ranking = await ranking_of(request, TABS[part.task], {"user": part.user, "model": part.model})
    return render(request, "parts/list", task=part.task, kept=part.parameters, ranking=ranking)


def _matches(world: World, typed: str, admin: bool) -> list[Match]:
    """Without `admin`, only the names of users who may be suggested are searched: an id could be a visitor's."""
    if not typed:
        return matches_of(world.users, most_active(world)) if admin else []
    return search(world.users, typed) if admin else search(world.users, typed, suggestible(world), ids=False)
