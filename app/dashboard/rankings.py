"""The API's ranked lists, with what people call each result."""

from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from fastapi import Request, Response

from app.api import feed, recommendations, similar
from app.dashboard.formats import ago
from app.dashboard.pages import is_admin, json_of, titles, with_titles
from app.data.fields import NOBODY, UNKNOWN_TIME
from app.data.rules import visible_items
from app.data.world import UNDISCOVERABLE, World
from app.lists.scenarios import ROUTES
from app.serving.runtime import Runtime

HANDLERS: dict[str, Callable[..., Awaitable[Response]]] = {
    "recommendations/items": recommendations.recommend_items_by_body,
    "recommendations/friends": recommendations.recommend_friends,
    "recommendations/communities": recommendations.recommend_communities,
    "similar/items": similar.similar_items_by_body,
    "similar/users": similar.similar_users,
    "similar/communities": similar.similar_communities,
    "feed": feed.get_feed_by_body,
}


class Ranking(NamedTuple):
    entities: str
    """`items`, `users` or `communities`."""
    results: list[dict[str, Any]]
    """The API's, each with a `title`, and in the feed with a `byline`."""
    generation: int


def models_of(route: str) -> list[str]:
    names: Any = ROUTES[route].parameters.model_fields["model"].annotation
    return list(names)


async def ranking_of(request: Request, route: str, parameters: dict[str, Any]) -> Ranking:
    """With reasons, where the route gives any. It is not counted as a list that was shown."""
    runtime: Runtime = request.app.state.runtime
    result_type, schema = ROUTES[route]
    query = schema.model_validate(parameters | {"explain": True} if "explain" in schema.model_fields else parameters)
    reply = await json_of(HANDLERS[route](query, runtime))
    world = runtime.state.world
    table = result_type.table(world)
    results = with_titles(table, reply["results"])
    if table is world.items:
        items = table.numbers(result["id"] for result in results)
        for result, item, is_public in zip(results, items, visible_items(world, NOBODY, items), strict=True):
            if not (is_public or is_admin(request)):  # A member's list holds a hidden community's posts.
                result["title"] = result["id"]
            elif route == "feed":
                result["byline"] = _byline(world, item, is_admin(request))
    return Ranking(table.kind.name, results, reply["generation"])


def _byline(world: World, post: int, admin: bool) -> str:
    """Its author and its age. As in reasons, an undiscoverable user is not named."""
    author, at = world.items.rows.author.item(post), world.items.rows.at.item(post)
    is_named = author != NOBODY and (admin or not world.flags[author] & UNDISCOVERABLE)
    parts = titles(world.users, [author]) if is_named else []
    return ", ".join(parts if at == UNKNOWN_TIME else [*parts, ago(at)])
