"""Items, users and communities that resemble a given one."""

from typing import Annotated

from fastapi import Query, Response
from pydantic import Field

from app.api.cursors import Cursors
from app.api.rankings import ListQuery, list_request_for, ranking_response
from app.api.routing import RuntimeDep, direct, scoped_router
from app.api.schemas import Name, Ranking, model_names
from app.models.base import ModelSpec
from app.models.communities import registry as communities
from app.models.items import registry as items
from app.serving.lists import COMMUNITIES, ITEMS, PEOPLE, ResultType
from app.serving.recommend import find_similar, rec_query_for

router = scoped_router("read", "Recommendations", "/v1/similar")


def _add_route(kind: str, result_type: ResultType, models: dict[str, ModelSpec], description: str) -> None:
    names = model_names(f"Similar{kind.capitalize()}Model", models)

    class SimilarQuery(ListQuery):
        id: Name = Field(description="What the results should resemble. An unknown id gives an empty list.")
        user: Name | None = Field(None, description="A viewer, whose rules then apply.")
        model: names = names.auto  # type: ignore[valid-type]

    @router.get(f"/{kind}", name=f"similar_{kind}", description=description, response_model=Ranking)
    @direct
    async def similar(query: Annotated[SimilarQuery, Query()], runtime: RuntimeDep) -> Response:
        state, cursors = runtime.state, Cursors(runtime.secret, "similar", kind, query.id, query.user)
        request = list_request_for(state, result_type, rec_query_for(state, query.user), query, cursors)
        page = await find_similar(runtime, state, request, models[query.model], query.id)
        return ranking_response(state, request, page, query.model, cursors)


_add_route("items", ITEMS, items.COMPARERS, "Items that the same people like, or that say the same things.")
_add_route("users", PEOPLE, items.USER_COMPARERS | communities.USER_COMPARERS, "Users of like taste.")
_add_route("communities", COMMUNITIES, communities.COMPARERS, "Communities with like members or descriptions.")
