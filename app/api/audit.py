"""The audit feed, and undoing its decisions."""

from datetime import datetime
from functools import partial
from typing import Annotated, Literal

from fastapi import Path, Query, Request
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Paging, example
from app.serving.writer import Caller
from app.store import moderation
from app.store.audit import read_audit

router = scoped_router("moderate", "Spam")


class AuditQuery(Paging):
    after: int = Field(0, ge=0, lt=2**63, description="Only entries with a higher `id`: pass the last one you have.")
    user: Name | None = Field(None, description="Only entries about this user.")


class AuditSearch(Paging):
    text: Name | None = Field(None, description="Part of the account's or the post's id, the moderator or the note.")
    user: Name | None = Field(None, description="Only entries about this user.")
    judged: bool = Field(True, description="Whether the model's own verdicts are included.")


class AuditEntry(BaseModel):
    id: int
    at: datetime
    user: str | None = Field(description="The account, or the post's author.")
    action: Literal[
        "decided",
        "withdrawn",
        "lapsed",
        "judged",
        "appealed",
        "relapsed",
        "post_decided",
        "post_withdrawn",
        "post_judged",
    ] = Field(description="`judged`, `post_judged` and `relapsed` are the model's doing.")
    verdict: Literal["spam", "suspect", "abuse", "ok", "cleared", "pending"] = Field(
        description="`cleared` ends a decision or a flag."
    )
    by: str = Field(description="The moderator, or else the key's name, or `model`.")
    why: str
    expires: datetime | None = Field(None, description="When a decision lapses.")
    kind: str | None = Field(None, description="Of the post, if it is about one.")
    post: str | None = None

    @property
    def event_type(self) -> str:
        """A webhook's `type`, such as `account.decided` or `post.withdrawn`."""
        return self.action.replace("_", ".") if self.post else f"account.{self.action}"


class Undone(BaseModel):
    model_config = example({"entry": 42})
    entry: int = Field(description="The id of the entry that the undo added.")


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
    return _page(await runtime.query(read_audit, after, query.n + 1, query.user), query.n, cursors)


@router.get("/audit/search")
async def search_audit(query: Annotated[AuditSearch, Query()], runtime: RuntimeDep) -> AuditPage:
    """The same entries newest first, for people. `text` is matched whatever its letter case."""
    cursors = Cursors(runtime.secret, "audit search", query.text, query.user, query.judged)
    before = cursors.open(query.cursor) if query.cursor else None
    entries = await runtime.query(moderation.search_audit, query.n + 1, before, query.text, query.user, query.judged)
    return _page(entries, query.n, cursors)


@router.post("/audit/{entry}/undo")
async def undo_entry(entry: Annotated[int, Path(ge=0, lt=2**63)], request: Request, runtime: RuntimeDep) -> Undone:
    """Undo a decision or a withdrawal: what stood before it stands again. 409 if there has been another since."""
    return Undone(entry=await runtime.write(partial(moderation.undo, number=entry), Caller(request.scope["key"].name)))


def _page(entries: list[moderation.Entry], size: int, cursors: Cursors) -> AuditPage:
    results = [AuditEntry(**entry) for entry in entries[:size]]
    return AuditPage(results=results, next=cursors.seal(results[-1].id) if len(entries) > size else None)
