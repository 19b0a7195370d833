"""Importing a file: first a dry run that shows how it is read, then the import itself."""

import asyncio
import hashlib
from collections.abc import Awaitable
from contextlib import suppress
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Header, Query, Request, Response
from starlette.requests import ClientDisconnect
from starlette.types import Message

from app.api.routing import RuntimeDep
from app.api.transfer import Imported, ImportKind, import_records
from app.dashboard.import_form import CHOICES, LABELS, advice
from app.dashboard.pages import IMPORT, render
from app.dashboard.routing import page_router
from app.data.kinds import KINDS
from app.errors import InvalidInput, KithError
from app.files.options import Options
from app.serving.runtime import Runtime
from app.store import imports

router = page_router(IMPORT.scope)
FILE_NAME_CHARACTERS = 200
FORM: dict[str, Any] = {"options": Options.model_fields, "labels": LABELS, "choices": CHOICES, "advice": advice}


class Upload:
    """A request whose body is hashed as it is read. If it does not match `expected`, its last piece is never read."""

    def __init__(self, request: Request, expected: str | None) -> None:
        self.request = Request(request.scope, self._receive)
        self.digest = hashlib.sha256()
        self._original, self._expected = request, expected

    async def _receive(self) -> Message:
        message = await self._original.receive()
        self.digest.update(message.get("body", b""))
        is_last = message["type"] == "http.request" and not message.get("more_body")
        if is_last and self._expected not in (None, self.digest.hexdigest()):
            raise InvalidInput("The file has changed since it was checked. Nothing was written. Check it again.")
        return message


@router.get(IMPORT.path)
async def show_import(request: Request, kind: str = "") -> Response:
    key = request.state.session.key
    kinds = {name: each for name, each in KINDS.items() if key.allows(each.scope)}
    return render(request, "import", chosen=kind, kinds=kinds, **FORM)


@router.get(f"{IMPORT.path}/latest")
async def show_latest(request: Request, runtime: RuntimeDep) -> Response:
    """Only an admin sees other keys' imports."""
    key = request.state.session.key
    latest = await runtime.query(imports.latest_imports, None if key.allows("admin") else key.name)
    return render(request, "parts/imports", imports=latest)


@router.post(IMPORT.path + "/{kind}")
async def receive_file(
    request: Request,
    runtime: RuntimeDep,
    kind: ImportKind,
    given: Annotated[Options, Query()],
    x_kith_file: Annotated[str, Header(pattern="^[ -~]*$")] = "",
    x_kith_checked: Annotated[str, Header()] = "",
) -> Response:
    """The body is the file. The browser sends it for the check, and again with that check's digest to import it."""
    upload = Upload(request, None if given.dry_run else x_kith_checked)
    try:
        if given.dry_run:
            report = await import_records(kind, given, upload.request, runtime)
        else:
            file = "".join(filter(str.isprintable, unquote(x_kith_file)))[:FILE_NAME_CHARACTERS]
            number = await runtime.query(imports.start_import, str(kind), file, request.state.session.key.name)
            report = await _recorded(runtime, number, import_records(kind, given, upload.request, runtime))
    except InvalidInput as error:
        return render(request, "parts/refused", error.status, kind=kind, error=error, **FORM)
    template = "parts/checked" if given.dry_run else "parts/imported"
    return render(request, template, kind=kind, report=report, digest=upload.digest.hexdigest(), **FORM)


async def _recorded(runtime: Runtime, number: int, importing: Awaitable[Imported]) -> Imported:
    """Await an import, and keep its row up to date."""

    async def record(state: str, outcome: str = "") -> None:
        with suppress(KithError):  # Without Postgres the heartbeat stops, and the import shows as cut off.
            await runtime.query(imports.report_import, number, state, outcome)

    task = asyncio.ensure_future(importing)
    while not (await asyncio.wait([task], timeout=imports.HEARTBEAT_SECONDS))[0]:
        await record(imports.RUNNING)
    match task.exception():
        case None:
            await record(imports.DONE, f"Records written: {task.result().written:,}.")
        case ClientDisconnect():
            await record(imports.FAILED, "The page was closed before the whole file was sent. Nothing was written.")
        case InvalidInput():
            await record(imports.FAILED, "The file was refused. Nothing was written.")
        case KithError() as error:
            await record(imports.FAILED, str(error))
        case _:
            await record(imports.CUT_OFF)
    return task.result()
