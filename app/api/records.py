"""Writing, deleting and listing records: the same routes for every kind."""

import hashlib
import time
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.record_schemas import filter_schema, keys_schema, records_schema, stored_schemas
from app.api.routing import RuntimeDep, direct, json_response, scoped_router
from app.api.schemas import Name, Strict, Time, example
from app.data.fields import Kind
from app.data.kinds import DECISIONS, KINDS
from app.errors import InvalidInput, NotFound
from app.store.batch import Batch, batches_of
from app.store.deletes import delete_before, delete_keys
from app.store.log import Write
from app.store.reads import list_records

RETRY_HEADER = {
    "parameters": [
        {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "For a day, a request that repeats this gets the first reply and writes nothing.",
            "schema": {"type": "string"},
        }
    ]
}
IdInPath = Annotated[Name, Path(description="The record's id, percent-encoded.")]


class Written(BaseModel):
    model_config = example({"written": 2, "skipped": 0})
    written: int
    skipped: int = Field(description="Records left out because they name something that was deleted.")


class Deleted(BaseModel):
    model_config = example({"deleted": 1})
    deleted: int


class Age(Strict):
    before: Time | None = Field(None, description="Instead of keys: delete every record known to be older than this.")


def _retry_key(request: Request) -> bytes | None:
    """Two apps may well choose the same text, so it counts for one key and one route."""
    sent = request.headers.get("idempotency-key")
    return (
        hashlib.sha256(request.scope["key"].digest + f"{request.scope['path']} {sent}".encode()).digest()
        if sent
        else None
    )


def _stamped(kind: Kind, records: list[dict[str, Any]], now: float) -> list[Batch]:
    """Where the time is part of the key, records that give none are a microsecond apart, so that each is kept."""
    if "at" in kind.key:
        for place, record in enumerate(records):
            record.setdefault("at", (round(now * 1e6) + place) / 1e6)
    return batches_of(kind, records, now)


def _add_writing(router: APIRouter, kind: Kind) -> None:
    records, keys = records_schema(kind), keys_schema(kind)

    @router.post(
        f"/{kind.name}",
        name=f"write_{kind.name}",
        description=f"{kind.description} An upsert, all or nothing; fields left out keep their value.",
        response_model=Written,
        openapi_extra=RETRY_HEADER,
    )
    @direct
    async def write(body: records, request: Request, runtime: RuntimeDep) -> Response:  # type: ignore[valid-type]
        return json_response(await runtime.save(_stamped(kind, body, time.time()), _retry_key(request)))

    @router.post(
        f"/{kind.name}/delete",
        name=f"delete_{kind.name}",
        description="Delete by key, or by age. A key without `at` stands for every time.",
        response_model=Deleted,
        openapi_extra=RETRY_HEADER,
    )
    @direct
    async def delete(
        query: Annotated[Age, Query()],
        request: Request,
        runtime: RuntimeDep,
        body: keys | None = None,  # type: ignore[valid-type]
    ) -> Response:
        if (body is None) if query.before is None else body:
            raise InvalidInput("Send either an array of keys as the body, or the parameter `before`.")

        def act(write: Write) -> dict[str, int]:
            if query.before is not None:
                return {"deleted": delete_before(write, kind, query.before)}
            return {"deleted": sum(delete_keys(write, batch) for batch in batches_of(kind, body or ()))}

        return json_response(await runtime.write(act, _retry_key(request), len(body or ()) + 1))

    if kind.numbered:

        @router.delete(f"/{kind.name}/{{id:path}}", name=f"delete_one_of_{kind.name}", status_code=204)
        async def delete_one(id: IdInPath, runtime: RuntimeDep) -> None:
            """Delete the record, if there is one, and every record that names it. Answers outlive their question."""
            await runtime.write(lambda write: delete_keys(write, Batch(kind, {"id": [id]})))


def _add_reading(router: APIRouter, kind: Kind) -> None:
    record, page = stored_schemas(kind)
    filters: Any = filter_schema(kind)

    @router.get(f"/{kind.name}", name=f"list_{kind.name}", response_model=page)
    async def list_all(query: Annotated[filters, Query()], runtime: RuntimeDep) -> Response:
        """The stored records, filtered by any field of the key."""
        wanted = {name: value for name in kind.key if (value := getattr(query, name)) is not None}
        cursors = Cursors(runtime.secret, "records", kind.name, wanted)
        after = cursors.open(query.cursor) if query.cursor else None
        records, last = await runtime.query(list_records, kind, wanted, query.n, after)
        return json_response({"results": records, "next": last and cursors.seal(last)})

    if kind.numbered:

        @router.get(f"/{kind.name}/{{id:path}}", name=f"get_one_of_{kind.name}", response_model=record)
        async def get_one(id: IdInPath, runtime: RuntimeDep) -> Response:
            """The stored record with this id."""
            records, _ = await runtime.query(list_records, kind, {"id": id}, 1)
            if not records:
                raise NotFound(f"None of the {kind.name} has this id.")
            return json_response(records[0])


def _routers() -> list[APIRouter]:
    writing, reading = scoped_router("write", "Records"), scoped_router("admin", "Records")
    moderating = scoped_router("moderate", "Spam")
    for kind in KINDS.values():
        _add_writing(moderating if kind is DECISIONS else writing, kind)
        _add_reading(moderating if kind is DECISIONS else reading, kind)
    return [writing, reading, moderating]


routers = _routers()
