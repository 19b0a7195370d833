"""The review queue of posts."""

import time
from typing import Annotated, Literal

from fastapi import Path, Query
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Paging, Reason, example
from app.api.spam import VERDICT_HELP, TextVerdictName, fields_of
from app.serving.posts import post_queue, verdict_on_post
from app.serving.verdicts import Decision, spam_model

router = scoped_router("moderate", "Spam")

PostKind = Literal["comment", "question", "answer", "item"]
POST = {
    "kind": "comment",
    "post": "c9",
    "author": "deals4u",
    "text": "Best casino in town",
    "verdict": "spam",
    "probability": 1.0,
    "reasons": [{"code": "blocklist", "text": "matches the blocklist's entry `casino`", "ids": []}],
    "reports": 0,
    "pending": True,
    "decision": None,
}


class PostsQuery(Paging):
    pending: bool | None = Field(None, description="true: undecided, or reported since it was cleared. false: decided.")
    kind: PostKind | None = None


class PostVerdict(BaseModel):
    model_config = example(POST)
    kind: PostKind
    post: str
    author: str | None
    text: str = Field(description="Its first 1,000 characters. Empty if Kith knows the post only from a report.")
    verdict: TextVerdictName = Field(description=VERDICT_HELP)
    probability: float = Field(description="It orders the queue; act on `verdict`.")
    reasons: list[Reason]
    reports: int = Field(description="Reports that no moderator has decided on yet.")
    pending: bool
    decision: Decision | None


class PostQueue(BaseModel):
    model_config = example({"results": [POST], "next": None, "generation": 7})
    results: list[PostVerdict]
    next: str | None
    generation: int


@router.get("/spam/posts")
async def list_posts(query: Annotated[PostsQuery, Query()], runtime: RuntimeDep) -> PostQueue:
    """Flagged and reported posts, the most likely offence first. Deciding meanwhile repeats and skips none."""
    state, cursors = runtime.state, Cursors(runtime.secret, "posts", query.pending, query.kind)
    cursor, model = cursors.open_state(query.cursor), await spam_model(runtime, state)
    page, further = await runtime.compute(
        post_queue, state.world, model, time.time(), query.pending, query.kind, query.n, cursor
    )
    results = [PostVerdict(**fields_of(verdict)) for verdict in page]
    return PostQueue(results=results, next=further and cursors.seal_state(further), generation=state.generation)


@router.get("/spam/posts/{kind}/{post:path}")
async def get_post(kind: PostKind, post: Annotated[Name, Path()], runtime: RuntimeDep) -> PostVerdict:
    """The verdict on one post, with its reasons."""
    state = runtime.state
    model = await spam_model(runtime, state)
    return PostVerdict(**fields_of(await runtime.compute(verdict_on_post, state.world, model, kind, post, time.time())))
