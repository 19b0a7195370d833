"""The review queue: the evidence on one account at a time, and the moderator's decision."""

import time
from typing import Annotated, Any, Literal

from fastapi import Form, Query, Request, Response
from pydantic import BaseModel

from app.api.routing import RuntimeDep
from app.api.schemas import Name, Text
from app.api.spam import QueueQuery, SpamModel, VerdictQuery, get_mixture, get_verdict, list_verdicts
from app.dashboard.history import profile_of
from app.dashboard.mixture import plot_mixture
from app.dashboard.pages import SPAM, redirect, render
from app.dashboard.routing import page_router
from app.data.fields import NEVER
from app.data.kinds import DECISIONS
from app.store.batch import Batch, batches_of
from app.store.deletes import delete_keys

router = page_router(SPAM.scope)
PAGE_ACCOUNTS = 12
SHOWN_TEXTS = 4
WRITTEN_KINDS = ("messages", "comments", "questions", "answers")
VIEWS: dict[str, dict[str, Any]] = {
    "pending": {"pending": True},
    "decided": {"pending": False, "verdict": ["spam", "ok"]},
}


class CursorState(BaseModel):
    """Which page of which queue."""

    view: Literal["pending", "decided"] = "pending"
    model: SpamModel = SpamModel.auto
    cursor: str = ""

    @property
    def parameters(self) -> dict[str, str]:
        return self.model_dump(include=set(CursorState.model_fields), exclude_defaults=True)


class Look(CursorState):
    user: Name | None = None
    """Left out: the first on the page."""
    decided: Name | None = None
    """The account that was dealt with last."""


class Choice(CursorState):
    user: Name
    verdict: Literal["spam", "ok", "withdraw"]
    note: Text = ""
    then: str = ""
    """The account to show next."""


@router.get(SPAM.path)
async def show_queue(request: Request, runtime: RuntimeDep, look: Annotated[Look, Query()]) -> Response:
    """What an account wrote is raw records, so only an admin sees it."""
    query = QueueQuery(model=look.model, n=PAGE_ACCOUNTS, cursor=look.cursor or None, **VIEWS[look.view])
    queue, judge = await list_verdicts(query, runtime), VerdictQuery(model=look.model)
    if look.cursor and not queue.results:
        return redirect(SPAM.path, **look.parameters | {"cursor": "", "decided": look.decided})
    shown = await get_verdict(look.user, judge, runtime) if look.user else next(iter(queue.results), None)
    profile = None
    if shown and request.state.session.key.allows("admin"):
        profile = await runtime.compute(profile_of, runtime.state.world, shown.user, WRITTEN_KINDS, SHOWN_TEXTS)
    mixture = await get_mixture(runtime)
    return render(
        request,
        "spam",
        look=look,
        models=list(SpamModel),
        queue=queue,
        shown=shown,
        profile=profile,
        last=await get_verdict(look.decided, judge, runtime) if look.decided else None,
        mixture=mixture,
        plot=plot_mixture(mixture),
    )


@router.post(SPAM.path)
async def decide(request: Request, runtime: RuntimeDep, choice: Annotated[Choice, Form()]) -> Response:
    if choice.verdict == "withdraw":
        await runtime.write(lambda write: delete_keys(write, Batch(DECISIONS, {"user": [choice.user]})))
        return redirect(SPAM.path, **choice.parameters, user=choice.user)
    decision = choice.model_dump(include={"user", "verdict", "note"})
    # A field left out would keep the value that an earlier decision gave it.
    decision |= {"moderator": request.state.session.key.name, "expires": NEVER, "at": time.time()}
    await runtime.save(batches_of(DECISIONS, [decision]))
    return redirect(SPAM.path, **choice.parameters, user=choice.then, decided=choice.user)
