"""Past decisions, newest first, with a search."""

from typing import Annotated

from fastapi import Query, Request, Response

from app.api.audit import AuditSearch, search_audit
from app.api.routing import RuntimeDep
from app.dashboard.pages import MODERATION, render
from app.dashboard.routing import page_router
from app.dashboard.search import SearchText

router = page_router(MODERATION.scope)
PAGE_ENTRIES = 25


@router.get(f"{MODERATION.path}/audit")
async def show_audit(
    request: Request,
    runtime: RuntimeDep,
    text: Annotated[SearchText, Query()] = "",
    judged: bool = False,
    cursor: str = "",
) -> Response:
    query = AuditSearch(text=text.strip() or None, judged=judged, n=PAGE_ENTRIES, cursor=cursor or None)
    return render(request, "moderation/audit", text=text, judged=judged, found=await search_audit(query, runtime))
