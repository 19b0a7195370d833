"""Deciding on an account or a post, and undoing it. No moderator overwrites another's decision unseen."""

from functools import partial
from typing import Annotated, Any, Literal

from fastapi import Form, Request, Response
from pydantic import BaseModel, Field, StringConstraints
from starlette.datastructures import URL

from app.api.posts import PostKind
from app.api.routing import RuntimeDep
from app.api.schemas import Name, Text
from app.dashboard.pages import MODERATION, caller, redirect, render
from app.dashboard.routing import page_router
from app.data.fields import NOBODY
from app.errors import Conflict, InvalidInput, NotFound
from app.serving.runtime import Runtime
from app.store import moderation
from app.store.moderation import Subject

router = page_router(MODERATION.scope)
SHOWN_ENTRIES = 20

EntryId = Annotated[int, Field(ge=0, lt=2**63)]
Address = Annotated[str, StringConstraints(pattern=rf"^{MODERATION.path}([/?][!-~]*)?$")]


class DecisionForm(BaseModel):
    kind: PostKind | None = None
    """Of the post. Left out for an account."""
    id: Name
    verdict: Literal["ok", "spam", "abuse", "withdraw"]
    note: Text = ""
    after: EntryId
    """The audit's last entry when the page was made."""
    then: Address = MODERATION.path
    """The page to show next."""


class UndoForm(BaseModel):
    entry: EntryId
    then: Address = MODERATION.path


@router.post(f"{MODERATION.path}/decide")
async def decide(request: Request, runtime: RuntimeDep, form: Annotated[DecisionForm, Form()]) -> Response:
    subject, users = Subject(form.id, form.kind), runtime.state.world.users
    if not form.kind and users.existing(form.id) == NOBODY:
        raise NotFound("Kith holds no account with this id, so nothing was decided.")
    if not form.kind and form.verdict == "abuse":
        raise InvalidInput("verdict: an account is `spam` or `ok`.")
    act = moderation.withdraw if form.verdict == "withdraw" else partial(moderation.decide, verdict=form.verdict)
    try:
        entry = await runtime.write(partial(act, subject=subject, note=form.note, after=form.after), caller(request))
    except Conflict as conflict:
        history = await history_values(runtime, subject)
        return render(request, "moderation/conflict", conflict.status, form=form, cause=str(conflict), **history)
    return _show_next(form.then, entry)


@router.post(f"{MODERATION.path}/undo")
async def undo(request: Request, runtime: RuntimeDep, form: Annotated[UndoForm, Form()]) -> Response:
    try:
        return _show_next(form.then, await runtime.write(partial(moderation.undo, number=form.entry), caller(request)))
    except Conflict as conflict:
        raise Conflict(f"Nothing was undone. {conflict}") from None


async def history_values(runtime: Runtime, subject: Subject) -> dict[str, Any]:
    """For a page with a decision form: the subject's audit entries, and the `after` that the form sends back."""
    after, entries = await runtime.query(moderation.read_history, subject, SHOWN_ENTRIES)
    return {"after": after, "entries": entries}


async def last_action(request: Request, runtime: Runtime, done: int | None) -> dict[str, Any] | None:
    """The audit entry that this moderator has just added, to report and to offer to undo."""
    entry = await runtime.query(moderation.find_entry, done) if done else None
    if entry is None or entry["by"] != caller(request).name:
        return None
    is_undo = entry["why"].startswith((moderation.RESTORED, moderation.UNDONE))
    return entry | {"subject": moderation.subject_of(entry), "is_undo": is_undo}


def _show_next(address: str, entry: int) -> Response:
    return redirect(str(URL(address).include_query_params(done=entry)))
