"""The blocked words, phrases and domains."""

from typing import Annotated, Literal

import numpy as np
from fastapi import Form, Query, Request, Response
from pydantic import BaseModel

from app.api.routing import RuntimeDep
from app.api.schemas import Name
from app.dashboard.pages import MODERATION, caller, redirect, render
from app.dashboard.routing import page_router
from app.dashboard.search import SearchText
from app.data.kinds import BLOCKLIST, BLOCKLIST_VERDICTS
from app.data.tables import EntityTable
from app.store.batch import Batch
from app.store.deletes import delete_keys

router = page_router(MODERATION.scope)
PATH = f"{MODERATION.path}/blocklist"
SHOWN_ENTRIES = 100


class BlocklistForm(BaseModel):
    entry: Name
    verdict: Literal["suspect", "spam", "abuse", "remove"]


@router.get(PATH)
async def show_blocklist(request: Request, runtime: RuntimeDep, text: Annotated[SearchText, Query()] = "") -> Response:
    found = await runtime.compute(_entries, runtime.state.world.blocklist, text.strip().casefold())
    shown, verdicts = found[:SHOWN_ENTRIES], BLOCKLIST_VERDICTS
    return render(request, "moderation/blocklist", text=text, entries=shown, total=len(found), verdicts=verdicts)


@router.post(PATH)
async def change_blocklist(request: Request, runtime: RuntimeDep, form: Annotated[BlocklistForm, Form()]) -> Response:
    if form.verdict == "remove":
        await runtime.write(lambda write: delete_keys(write, Batch(BLOCKLIST, {"id": [form.entry]})), caller(request))
    elif entry := form.entry.strip():
        await runtime.save([Batch(BLOCKLIST, {"id": [entry], "verdict": [form.verdict]})], caller(request))
    return redirect(PATH)


def _entries(blocklist: EntityTable, text: str) -> list[tuple[str, str]]:
    """Each entry that holds the text, with its verdict. The last added comes first."""
    rows = blocklist.rows[np.flatnonzero(blocklist.rows.present)[::-1]]
    pairs = zip(blocklist.names(rows.n), rows.verdict.tolist(), strict=True)
    return [(entry, BLOCKLIST_VERDICTS[verdict]) for entry, verdict in pairs if text in entry.casefold()]
