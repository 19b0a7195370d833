"""The queues of accounts: the evidence on one at a time, beside the decision form."""

from typing import Annotated, Any, Literal

from fastapi import Query, Request, Response

from app.api.routing import RuntimeDep
from app.api.spam import QueueQuery, SpamModel, VerdictQuery, get_mixture, get_verdict, list_verdicts
from app.dashboard.moderation.decisions import history_values, last_action
from app.dashboard.moderation.evidence import evidence_on
from app.dashboard.moderation.mixture import plot_mixture
from app.dashboard.moderation.queue import PAGE_ENTRIES, QueuePage, QueueParameters
from app.dashboard.pages import MODERATION, redirect, render
from app.dashboard.routing import page_router
from app.dashboard.search import SearchText, find, search
from app.data.fields import NOBODY
from app.serving.verdicts import spam_model
from app.store.moderation import Subject

router = page_router(MODERATION.scope)
VIEWS: dict[str, dict[str, Any]] = {
    "pending": {"pending": True},
    "appeals": {"appealed": True},
    "decided": {"pending": False, "verdict": ["spam", "ok"]},
}


class AccountsPage(QueueParameters):
    view: Literal["pending", "appeals", "decided"] = "pending"
    model: SpamModel = SpamModel.auto
    user: SearchText = ""
    """Left out: the first on the page."""


@router.get(MODERATION.path)
async def show_accounts(request: Request, runtime: RuntimeDep, page: Annotated[AccountsPage, Query()]) -> Response:
    query = QueueQuery(model=page.model, n=PAGE_ENTRIES, cursor=page.cursor or None, **VIEWS[page.view])
    listed = await list_verdicts(query, runtime)
    if page.cursor and not listed.results:
        return redirect(MODERATION.path, **page.kept | {"cursor": "", "done": page.done})
    world, subjects = runtime.state.world, [Subject(each.user) for each in listed.results]
    user = find(world.users, page.user or (subjects[0].id if subjects else ""))
    if page.user and user == NOBODY:
        matches = await runtime.compute(search, world.users, page.user)
        return render(request, "moderation/search", page=page, matches=matches)
    shown = None if user == NOBODY else Subject(world.users.names([user])[0])
    mixture = await get_mixture(runtime)
    warning = (await spam_model(runtime, runtime.state)).warning
    values: dict[str, Any] = {"mixture": mixture, "plot": plot_mixture(mixture), "warning": warning, "shown": None}
    if shown:
        values |= await history_values(runtime, shown)
        values["shown"] = await get_verdict(shown.id, VerdictQuery(model=page.model), runtime)
        values["evidence"] = await runtime.compute(evidence_on, world, user)
    queue = QueuePage(MODERATION.path, page.kept, subjects, listed.results, shown, listed.next)
    last = await last_action(request, runtime, page.done)
    return render(request, "moderation/accounts", page=page, queue=queue, last=last, models=list(SpamModel), **values)
