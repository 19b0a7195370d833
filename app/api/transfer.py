"""Files in and out."""

from collections.abc import AsyncIterator
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from app.api.records import Written
from app.api.routing import RuntimeDep, require, scoped_router
from app.api.schemas import Bounds, Name, Strict, example, model_names
from app.data.kinds import KINDS, SCENARIOS
from app.errors import InvalidInput
from app.files.choices import STACK_EXCHANGE, ExportFormat
from app.files.options import Options
from app.files.text import check_size
from app.lists.scenarios import check_scenarios
from app.serving.transfer import Import, export_file, import_file

importing, exporting = scoped_router(None, "Files"), scoped_router("admin", "Files")
routers = [importing, exporting]

ImportKind = model_names("ImportKind", [*KINDS, STACK_EXCHANGE])
ExportKind = model_names("ExportKind", KINDS)
MEDIA_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv", "parquet": "application/vnd.apache.parquet"}
FILE = {"schema": {"type": "string", "format": "binary"}, "example": "user,item,rating\nana,blue-train,5\n"}
EXPORTS = {
    MEDIA_TYPES["jsonl"]: {"example": '{"user":"ana","item":"blue-train","value":5.0,"at":null}\n'},
    MEDIA_TYPES["csv"]: {"example": 'user,item,value,at\r\n"ana","blue-train",5.0,\r\n'},
    MEDIA_TYPES["parquet"]: {"example": "PAR1..."},
}


class Imported(Written):
    model_config = example(
        {
            "written": 1,
            "skipped": 0,
            "superseded": 0,
            "rows": 1,
            "new": 1,
            "existing": 0,
            "changed": None,
            "repeated": 0,
            "format": "comma-separated",
            "columns": {"user": "user", "item": "item", "value": "rating"},
            "attributes": {},
            "ignored": [],
            "suggested_kind": None,
            "rating_range": [5, 5],
            "unrated": 0,
            "rejected": 0,
            "problems": [],
            "preview": [{"user": "ana", "item": "blue-train", "value": 5}],
        }
    )
    rows: int = Field(description="Good rows in the file. A dry run counts them, and writes none.")
    new: int = Field(description="Rows whose key is not stored yet.")
    existing: int = Field(description="Rows whose key is stored already.")
    changed: int | None = Field(None, description="In a dry run: how many of those would change the stored record.")
    repeated: int = Field(description="Rows whose key an earlier row has. They are merged with it.")
    format: str
    columns: dict[str, str] = Field(description="For each field that was read, the column that it came from.")
    attributes: dict[str, str] = Field(description="The type of each column that is kept as an attribute.")
    ignored: list[str] = Field(description="Columns that hold no field.")
    suggested_kind: str | None = Field(description="Another kind of record, if it fits the columns better.")
    rating_range: Bounds | None = Field(description="The lowest and the highest of the file's ratings.")
    unrated: int = Field(description="Ratings of 0 that `zeros=unrated` left out.")
    rejected: int = Field(description="Bad rows that `skip_bad` left out.")
    problems: list[str] = Field(description="What is wrong with the first of those.")
    preview: list[dict[str, Any]] = Field(description="Ten of the records, as they are written.")


class ExportQuery(Strict):
    format: ExportFormat = Field("jsonl", description="JSON Lines, CSV for a spreadsheet, or Parquet.")
    user: Name | None = Field(None, description="Only the records that name this user.")


@importing.post(
    "/import/{kind}",
    openapi_extra={"requestBody": {"content": {"application/octet-stream": FILE}}},
)
async def import_records(
    kind: ImportKind,  # type: ignore[valid-type]
    options: Annotated[Options, Query()],
    request: Request,
    runtime: RuntimeDep,
) -> Imported:
    """Import the body: delimited text or JSON, plain or gzipped; Parquet; Excel; or a Stack Exchange dump's Posts.xml.

    The file is checked whole and then committed in batches, so a bad file writes nothing, and an import that was
    cut off is safe to repeat.

    Scope: `write`; for a kind that needs more to be written, that scope.
    """
    require(request, KINDS[kind].scope if kind in KINDS else "write")
    check_size(int(request.headers.get("content-length", 0)))
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InvalidInput("Send the file itself as the body, not a form: curl --data-binary @FILE.")
    job = Import(str(kind), options, by=request.scope["key"].name)
    check = partial(check_scenarios, runtime.state.world) if kind == SCENARIOS.name else None
    return Imported(**await import_file(runtime, job, request.stream(), check))


@exporting.get(
    "/export/{kind}",
    response_class=StreamingResponse,
    responses={200: {"content": {media: {"schema": {"type": "string"}} | more for media, more in EXPORTS.items()}}},
)
async def export_records(
    kind: ExportKind,  # type: ignore[valid-type]
    query: Annotated[ExportQuery, Query()],
    runtime: RuntimeDep,
) -> StreamingResponse:
    """Every record of a kind, as a file that an import reads back unchanged."""
    pages = export_file(runtime, str(kind), query.format, query.user)
    first = await anext(pages)  # A failure up to here still gets a problem document.

    async def content() -> AsyncIterator[bytes]:
        yield first
        async for page in pages:
            yield page

    headers = {"Content-Disposition": f'attachment; filename="{kind}.{query.format}"'}
    return StreamingResponse(content(), headers=headers, media_type=MEDIA_TYPES[query.format])
