"""One user: their history, and their lists under two models."""

from typing import Any, Literal

from fastapi import Request, Response

from app.api import recommendations as api
from app.api.routing import RuntimeDep
from app.dashboard.history import most_active, profile_of
from app.dashboard.pages import USERS, json_of, render, with_titles
from app.dashboard.routing import page_router
from app.lists.request import COMMUNITIES, ITEMS, PEOPLE

router = page_router(USERS.scope)
Task = Literal["items", "friends", "communities"]
LISTS: dict[Task, Any] = {
    "items": (ITEMS, api.ItemModel, api.ItemQuery, api.recommend_items),
    "friends": (PEOPLE, api.FriendModel, api.FriendQuery, api.recommend_friends),
    "communities": (COMMUNITIES, api.CommunityModel, api.CommunityQuery, api.recommend_communities),
}


@router.get(USERS.path)
async def show_user(
    request: Request, runtime: RuntimeDep, user: str = "", task: Task = "items", left: str = "", right: str = ""
) -> Response:
    """Profiles and histories are raw records, so only an admin sees them."""
    world, is_admin = runtime.state.world, request.state.session.key.allows("admin")
    if not user:
        return render(request, "users", active=await runtime.compute(most_active, world) if is_admin else None)
    _, model_names, query, _ = LISTS[task]
    models = list(model_names)
    chosen = {"left": query(user=user, model=left or models[0]), "right": query(user=user, model=right or models[1])}
    profile = await runtime.compute(profile_of, world, user) if is_admin else None
    return render(request, "user", user=user, profile=profile, tasks=LISTS, task=task, models=models, chosen=chosen)


@router.get(f"{USERS.path}/list")
async def show_list(request: Request, runtime: RuntimeDep, user: str, task: Task, model: str) -> Response:
    result_type, _, query, recommend = LISTS[task]
    ranking = await json_of(recommend(query(user=user, model=model, explain=True), runtime))
    results = with_titles(result_type.table(runtime.state.world), ranking["results"])
    return render(request, "parts/list", task=task, results=results, generation=ranking["generation"])
