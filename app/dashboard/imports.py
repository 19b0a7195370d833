"""Importing a file: first a dry run that shows how it is read, then the import itself."""

from typing import Annotated, get_args

from fastapi import Query, Request, Response

from app.api.routing import RuntimeDep
from app.api.transfer import ImportKind, import_records
from app.dashboard.pages import IMPORT, render
from app.dashboard.routing import page_router
from app.data.kinds import KINDS
from app.files import options
from app.files.options import Options

router = page_router(IMPORT.scope)
CHOICES = {
    "separator": get_args(options.Separator),
    "header": ("true", "false"),
    "quoting": get_args(options.Quoting),
    "decimal": get_args(options.Decimal),
    "dates": get_args(options.Dates),
    "label_separator": get_args(options.LabelSeparator),
}


@router.get(IMPORT.path)
async def show_import(request: Request, kind: str = "ratings") -> Response:
    return render(request, "import", chosen=kind, kinds=KINDS, options=Options.model_fields, choices=CHOICES)


@router.post(IMPORT.path + "/{kind}")
async def receive_file(
    request: Request,
    runtime: RuntimeDep,
    kind: ImportKind,
    given: Annotated[Options, Query()],
) -> Response:
    """The body is the file itself. The browser keeps it between the check and the import, so the server need not."""
    report = await import_records(kind, given, request, runtime)
    return render(request, "parts/checked" if given.dry_run else "parts/imported", kind=kind, report=report)
