"""Writing, deleting and listing records: the same routes for every kind."""

import hashlib
import time
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field

from app.api.cursors import Cursors
from app.api.record_schemas import filter_schema, keys_schema, records_schema, stored_schemas
from app.api.routing import RuntimeDep, direct, json_response, require, scoped_router
from app.api.schemas import Name, Strict, Time, example
from app.data.fields import Kind
from app.data.kinds import DECISIONS, KINDS, SCENARIOS
from app.errors import InvalidInput, NotFound
from app.lists.scenarios import check_scenarios
from app.serving.writer import Caller
from app.store import jobs
from app.store.audit import require_undecided
from app.store.batch import Batch, batches_of
from app.store.deletes import delete_before, delete_keys
from app.store.field_types import clear_vectors
from app.store.log import Write
from app.store.reads import list_records
from app.store.replies import Retry

RETRY_HEADER = {
    "parameters": [
        {
            "name": "Idempotency-Key",
            "in": "header",
            "description": "For a day, the same request under this key gets the first reply and writes nothing.",
            "schema": {"type": "string"},
        }
    ]
}
IdInPath = Annotated[Name, Path(description="The record's id, percent-encoded.")]


class Written(BaseModel):
    model_config = example({"written": 2, "skipped": 0, "superseded": 0})
    written: int
    skipped: int = Field(description="Records left out because they name something that was deleted.")
    superseded: int = Field(0, description="Records that lost to one with the same key and a later time.")


class Deleted(BaseModel):
    model_config = example({"deleted": 1})
    deleted: int


class Age(Strict):
    before: Time | None = Field(
        None, description="Instead of keys: delete every record known to be older. Needs `admin`."
    )


class Unseen(Strict):
    after: int | None = Field(
        None, ge=0, lt=2**63, description="The last audit entry seen. 409 if an account has been decided since."
    )


async def caller_of(request: Request) -> Caller:
    """Two apps may well choose the same Idempotency-Key, so it counts for one API key and one route."""
    key, sent = request.scope["key"], request.scope["idempotency_key"]
    if not sent:
        return Caller(key.name)
    digested = (
        key.digest + f"{request.scope['path']} {sent.decode('latin-1')}".encode(),
        request.scope["query_string"] + await request.body(),
    )
    return Caller(key.name, Retry(*(hashlib.sha256(part).digest() for part in digested)))


def _stamped(kind: Kind, records: list[dict[str, Any]], now: float) -> list[Batch]:
    """Where the time is part of the key, records that give none are a microsecond apart, so that each is kept."""
    undated = [record for record in records if "at" not in record] if "at" in kind.key else []
    for microseconds, record in enumerate(undated, round(now * 1e6)):
        record["at"] = microseconds / 1e6
    return batches_of(kind, records, now, stamped=len(undated) == len(records))


def _add_writing(router: APIRouter, kind: Kind) -> None:
    records, keys = records_schema(kind), keys_schema(kind)
    options: Any = Unseen if kind is DECISIONS else Strict
    left_out = "it replaces the last one whole" if kind.replaced_whole else "fields left out keep their value"

    @router.post(
        f"/{kind.name}",
        name=f"write_{kind.name}",
        description=f"{kind.description} An upsert, all or nothing; {left_out}.",
        response_model=Written,
        openapi_extra=RETRY_HEADER,
    )
    @direct
    async def write(
        body: records,  # type: ignore[valid-type]
        query: Annotated[options, Query()],
        request: Request,
        runtime: RuntimeDep,
    ) -> Response:
        sent: list[dict[str, Any]] = body
        if kind is SCENARIOS:
            await runtime.compute(check_scenarios, runtime.state.world, sent)
        for record in sent:
            if recommendation := record.pop("recommendation", None):
                credit = runtime.attribution.credit(kind, record, recommendation, runtime.state.world.scale)
                record.update({"credit": credit} if credit else {})
        check = None
        if kind is DECISIONS and query.after is not None:
            check = partial(require_undecided, users=[record["user"] for record in sent], after=query.after)
        return json_response(await runtime.save(_stamped(kind, sent, time.time()), await caller_of(request), check))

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
        if query.before is not None:
            require(request, "admin")

        def act(write: Write) -> dict[str, int]:
            if query.before is not None:
                return {"deleted": delete_before(write, kind, query.before)}
            return {"deleted": sum(delete_keys(write, batch) for batch in batches_of(kind, body or ()))}

        return json_response(await runtime.write(act, await caller_of(request), len(body or ()) + 1))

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


async def delete_vectors(runtime: RuntimeDep) -> Deleted:
    """Remove every item's vector, so that those of another embedding model can be written. A refresh starts."""

    def act(write: Write) -> int:
        jobs.request(write.db, jobs.FULL_REFRESH)
        return clear_vectors(write)

    return Deleted(deleted=await runtime.write(act))


def _routers() -> list[APIRouter]:
    tags = {"write": "Records", "admin": "Records", "moderate": "Spam"}
    by_scope = {scope: scoped_router(scope, tag) for scope, tag in tags.items()}
    for kind in KINDS.values():
        _add_writing(by_scope[kind.scope], kind)
        _add_reading(by_scope["moderate" if kind.scope == "moderate" else "admin"], kind)
    by_scope["admin"].delete("/vectors")(delete_vectors)
    return list(by_scope.values())


routers = _routers()
