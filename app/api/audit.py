"""The audit feed."""

from datetime import datetime
from typing import Annotated, Literal

from fastapi import Query
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Paging, example
from app.store.audit import read_audit

router = scoped_router("moderate", "Spam")


class AuditQuery(Paging):
    after: int = Field(0, ge=0, lt=2**63, description="Only entries with a higher `id`: pass the last one you have.")
    user: Name | None = Field(None, description="Only entries about this user.")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    user: str | None = Field(description="The account, or the post's author.")
    action: Literal["decided", "withdrawn", "lapsed", "judged", "appealed", "post_decided", "post_withdrawn"] = Field(
        description="`judged` is the model's doing."
    )
    verdict: Literal["spam", "suspect", "abuse", "ok", "cleared", "pending"] = Field(
        description="`cleared` ends a decision or a flag."
    )
    by: str = Field(description="The moderator, or else the key's name, or `model`.")
    why: str
    expires: datetime | None = Field(None, description="When a decision lapses.")
    kind: str | None = Field(None, description="Of the post, if it is about one.")
    post: str | None = None


class AuditPage(BaseModel):
    model_config = example(
        {
            "results": [
                {"id": 1, "at": "2024-03-01T08:00:00Z", "user": "deals4u", "action": "decided"}
                | {"verdict": "spam", "by": "mod", "why": "adverts"}
            ],
            "next": None,
        }
    )
    results: list[AuditEntry]
    next: str | None


@router.get("/audit")
async def list_audit(query: Annotated[AuditQuery, Query()], runtime: RuntimeDep) -> AuditPage:
    """Every decision and change of verdict, oldest first. An app that follows it with `after` misses none."""
    cursors = Cursors(runtime.secret, "audit", query.user)
    after = cursors.open(query.cursor) if query.cursor else query.after
    entries = [AuditEntry(**entry) for entry in await runtime.query(read_audit, after, query.n + 1, query.user)]
    page = entries[: query.n]
    return AuditPage(results=page, next=cursors.seal(page[-1].id) if len(entries) > query.n else None)
