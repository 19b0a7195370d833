"""Merging a visitor's id, or a second account, into an account."""

from typing import Annotated

from fastapi import Body, Request
from pydantic import BaseModel, Field

from app import limits
from app.api.records import RETRY_HEADER, caller_of
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Id, Strict, example
from app.store.log import Write
from app.store.merges import merge_user

router = scoped_router("write", "Records")


class Merge(Strict):
    model_config = example({"from": "cookie-7f3a", "into": "ana"})
    source: Id = Field(alias="from", description="The id that goes.")
    target: Id = Field(alias="into", description="The account that gets its records.")


class Merged(BaseModel):
    model_config = example({"merged": 1, "skipped": 0})
    merged: int
    skipped: int = Field(description="Merges left out because one of the two users was erased.")


@router.post("/users/merge", openapi_extra=RETRY_HEADER)
async def merge_users(
    body: Annotated[list[Merge], Body(max_length=limits.MERGES)], request: Request, runtime: RuntimeDep
) -> Merged:
    """Move one id's records to another, all or nothing, and for a day those that still name it.

    `write` may merge a visitor, whose only records are private events. Any other merge needs `admin`.
    """
    semantics = runtime.state.world.semantics
    is_public = None if request.scope["key"].allows("admin") else lambda kind: semantics.of(kind).public

    def act(write: Write) -> dict[str, int]:
        merged = sum(merge_user(write, merge.source, merge.target, is_public) for merge in body)
        return {"merged": merged, "skipped": len(body) - merged}

    return Merged(**await runtime.write(act, await caller_of(request), len(body)))
