"""Waves of accounts that post near-copies or one link."""

import time
from typing import Annotated, Literal

from fastapi import Path, Query, Request
from pydantic import BaseModel, Field

from app import limits
from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Name, Paging, Strict, Text, example
from app.serving import waves
from app.serving.verdicts import spam_model
from app.serving.writer import Caller

router = scoped_router("moderate", "Spam")

WAVE = {
    "id": "3fa2c19b07d4",
    "size": 2,
    "members": ["deals4u", "deals4u2"],
    "sample": "Free gift cards at https://gift.example/win?ref=a81",
    "link": "gift.example/win",
    "posts": 31,
    "first_at": "2024-03-01T08:00:00Z",
    "last_at": "2024-03-01T08:02:10Z",
}


class Wave(BaseModel):
    model_config = example(WAVE)
    id: str
    size: int = Field(description="How many of its accounts are undecided.")
    members: list[str] = Field(description=f"Those accounts, up to {limits.PAGE_RESULTS:,}.")
    sample: str = Field(description="A typical text. For private messages that share only a link, the link.")
    link: str | None = Field(description="The link that most of its posts hold, without tracking codes.")
    posts: int
    first_at: str | None
    last_at: str | None


class Waves(BaseModel):
    model_config = example({"results": [WAVE], "next": None})
    results: list[Wave]
    next: str | None


class WaveDecision(Strict):
    model_config = example({"verdict": "spam", "size": 2, "note": "gift card scam"})
    verdict: Literal["spam", "abuse", "ok"] = Field(description="With `abuse`, the members are decided `spam`.")
    size: int = Field(ge=1, lt=2**31, description="The `size` that the moderator saw. 409 if it is another.")
    note: Text = ""
    moderator: Text = Field("", description="Left out: the key's name.")


class Decided(BaseModel):
    model_config = example({"decided": 2})
    decided: int = Field(description="How many accounts got a decision.")


@router.get("/spam/waves")
async def list_waves(query: Annotated[Paging, Query()], runtime: RuntimeDep) -> Waves:
    """The waves that have undecided members, largest first."""
    state, cursors = runtime.state, Cursors(runtime.secret, "waves")
    found = await runtime.compute(waves.open_waves, state.world, await spam_model(runtime, state), time.time())
    if query.cursor:  # It holds the last wave's place in the order, so that deciding a page does not shift the next.
        size, id_ = cursors.open(query.cursor)
        found = [wave for wave in found if (-len(wave.members), wave.id) > (-size, id_)]
    page = await runtime.compute(lambda: [waves.describe_wave(state.world, wave) for wave in found[: query.n]])
    further = cursors.seal([page[-1].size, page[-1].id]) if len(found) > query.n else None
    return Waves(results=[Wave(**vars(wave)) for wave in page], next=further)


@router.get("/spam/waves/{id}")
async def get_wave(id: Annotated[Name, Path()], runtime: RuntimeDep) -> Wave:
    """One open wave."""
    state = runtime.state
    wave = await runtime.compute(waves.find_wave, state.world, await spam_model(runtime, state), id, time.time())
    return Wave(**vars(await runtime.compute(waves.describe_wave, state.world, wave)))


@router.post("/spam/waves/{id}/decision")
async def decide_wave(
    id: Annotated[Name, Path()], body: WaveDecision, request: Request, runtime: RuntimeDep
) -> Decided:
    """One decision for each member. Near-copies get the verdict too, until the `wave_decisions` record is deleted."""
    caller = Caller(request.scope["key"].name)
    decided = await waves.decide_wave(runtime, id, body.verdict, body.size, body.note, body.moderator, caller)
    return Decided(decided=decided)
