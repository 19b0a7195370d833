"""Matching adverts and apps to people, by the topics of their communities."""

from collections.abc import Callable
from typing import Annotated, Literal

from fastapi import Query, Response
from pydantic import Field

from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Name, Paging, Ranking, Text, example
from app.data.rows import Array
from app.data.world import World
from app.lists.parameters import FilterText
from app.models.base import Scored
from app.models.communities.matching import audience, audience_communities, interests
from app.models.communities.registry import MODELS
from app.models.communities.topics import Topics
from app.serving.runtime import Runtime

router = scoped_router("read", "Interests and audiences")
MODEL = "ccf"
Found = tuple[Scored, Callable[[Array], list[str]]]
"""Results, and what names them."""


class InterestQuery(Paging):
    user: Name = Field(description="Whose interests.")


class AudienceQuery(Paging):
    text: Text = Field(description="An advert's or an app's words.")
    target: Literal["users", "communities"] = Field("users", description="What to list.")
    filter: FilterText = Field("", description="Only those whose attributes pass, such as `country == 'de'`.")


class Interests(Ranking):
    model_config = example({"results": [{"id": "jazz", "score": 0.08}], "next": None, "model": MODEL, "generation": 7})


class Audience(Ranking):
    model_config = example({"results": [{"id": "ana", "score": 0.03}], "next": None, "model": MODEL, "generation": 7})


@router.get("/interests", response_model=Interests)
@direct
async def list_interests(query: Annotated[InterestQuery, Query()], runtime: RuntimeDep) -> Response:
    """The words that a user's communities suggest, each as an `id` with its probability for that user.

    The list is empty for a user who has joined nothing, and before the first refresh.
    """

    def find(world: World, topics: Topics) -> Found:
        return interests(world, topics, world.users.number(query.user)), topics.vocabulary.words

    return await _answer(runtime, query, Cursors(runtime.secret, "interests", query.user), find)


@router.get("/audiences", response_model=Audience)
@direct
async def list_audience(query: Annotated[AudienceQuery, Query()], runtime: RuntimeDep) -> Response:
    """The users, or communities, whose topics best fit a text.

    Undiscoverable, deleted and `spam` accounts and hidden communities are left out. The list is empty if no community's
    name or description has any of the words.
    """

    requests = runtime.state.requests

    def find(world: World, topics: Topics) -> Found:
        match, table = (audience, world.users) if query.target == "users" else (audience_communities, world.communities)
        return requests.passing(table, query.filter, match(world, topics, query.text)), table.names

    return await _answer(runtime, query, Cursors(runtime.secret, "audiences", query.target, query.text), find)


async def _answer(
    runtime: Runtime, paging: Paging, cursors: Cursors, find: Callable[[World, Topics], Found]
) -> Response:
    """A cursor holds the last result, so a page starts in the right place though earlier results have gone."""
    state, last = runtime.state, paging.cursor and cursors.open(paging.cursor)
    topics = await runtime.model(state, MODELS[MODEL])

    def page() -> tuple[list[dict[str, object]], str | None]:
        found, name = find(state.world, topics)
        found = Scored(found.ids, found.scores.astype("f4"))  # as the cursor holds them
        if last:
            found = found.where((found.scores < last[1]) | ((found.scores == last[1]) & (found.ids > last[0])))
        ids, scores = found.best(paging.n)
        cursor = cursors.seal([int(ids[-1]), float(scores[-1])]) if len(found.ids) > paging.n else None
        return [{"id": id_, "score": score} for id_, score in zip(name(ids), scores, strict=True)], cursor

    results, cursor = await runtime.compute(page) if topics else ([], None)
    return json_response({"results": results, "next": cursor, "model": MODEL, "generation": state.generation})
