"""Waves of accounts that post the same thing, and one decision for all of a wave's members."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response
from pydantic import BaseModel

from app.api.routing import RuntimeDep
from app.api.schemas import Name, Paging, Text
from app.api.waves import WaveDecision, decide_wave, get_wave, list_waves
from app.dashboard.pages import MODERATION, redirect, render
from app.dashboard.routing import page_router
from app.errors import Conflict, NotFound

router = page_router(MODERATION.scope)
PATH = f"{MODERATION.path}/waves"
PAGE_WAVES = 10


class WaveForm(BaseModel):
    wave: Name
    verdict: Literal["ok", "spam", "abuse"]
    size: int
    note: Text = ""


@router.get(PATH)
async def show_waves(request: Request, runtime: RuntimeDep, cursor: str = "", decided: int = 0) -> Response:
    waves = await list_waves(Paging(n=PAGE_WAVES, cursor=cursor or None), runtime)
    return render(request, "moderation/waves", waves=waves.results, next=waves.next, decided=decided, changed=None)


@router.post(PATH)
async def decide(request: Request, runtime: RuntimeDep, form: Annotated[WaveForm, Form()]) -> Response:
    """If the wave is no longer the one that the moderator saw, it is shown again with their note."""
    try:
        await decide_wave(form.wave, WaveDecision(**form.model_dump(exclude={"wave"})), request, runtime)
    except Conflict as conflict:
        waves = [await get_wave(form.wave, runtime)]
        return render(request, "moderation/waves", conflict.status, waves=waves, next=None, decided=0, changed=form)
    except NotFound:
        raise Conflict("This wave has been decided meanwhile, so your decision was not saved. See the audit.") from None
    return redirect(PATH, decided=form.size)
