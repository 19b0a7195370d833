"""What people say, by subject."""

from typing import Annotated

from fastapi import Query, Request, Response
from pydantic import BaseModel

from app.api.opinions import MOST_GROUPS, OpinionQuery, list_opinions
from app.api.routing import RuntimeDep
from app.dashboard.pages import OPINIONS, json_of, render
from app.dashboard.routing import page_router

router = page_router(OPINIONS.scope)


class Filters(BaseModel):
    """The form's fields, any of which may be blank."""

    item: str = ""
    keywords: str = ""
    label: str = ""

    def as_query(self) -> OpinionQuery:
        keywords = [word for word in self.keywords.split(",") if word.strip()]
        return OpinionQuery(
            item=self.item.strip() or None, keyword=keywords, label=self.label or None, n=MOST_GROUPS + 1
        )


@router.get(OPINIONS.path)
async def show_opinions(request: Request, filters: Annotated[Filters, Query()]) -> Response:
    return render(request, "opinions", filters=filters)


@router.get(f"{OPINIONS.path}/groups")
async def show_groups(request: Request, runtime: RuntimeDep, filters: Annotated[Filters, Query()]) -> Response:
    opinions = await json_of(list_opinions(filters.as_query(), runtime))
    return render(request, "parts/opinions", opinions=opinions, filters=filters)
