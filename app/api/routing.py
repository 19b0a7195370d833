"""Routers whose routes check the key's scope, and the query, before anything of the body is read."""

from collections.abc import Awaitable, Callable, Coroutine
from typing import Annotated, Any, ClassVar, TypeVar, get_origin, get_type_hints
from urllib.parse import parse_qsl

import orjson
from fastapi import APIRouter, Depends, Request, Response
from fastapi.dependencies.models import Dependant
from fastapi.params import Form
from fastapi.routing import APIRoute
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic.fields import FieldInfo
from starlette.datastructures import MutableHeaders
from starlette.types import Scope

from app.api.bodies import parse_body
from app.api.problems import MEDIA_TYPE, invalid
from app.errors import Forbidden, InvalidInput
from app.serving.runtime import Runtime
from app.store.keys import Key

Endpoint = TypeVar("Endpoint", bound=Callable[..., Awaitable[Response | BaseModel]])
PARSED_ON_THE_LOOP_BYTES = 50_000
_ANY_JSON: TypeAdapter[Any] = TypeAdapter(Any)
PROBLEM = {"content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}}
FAILURES: dict[int | str, dict[str, Any]] = {
    400: {"description": "Not HTTP, or an address of over 64 KB.", "content": {"text/plain": {}}},
    "4XX": {"description": "Refused.", **PROBLEM},
    "5XX": {"description": "Failed.", **PROBLEM},
}


async def _runtime(request: Request) -> Runtime:
    return request.app.state.runtime


RuntimeDep = Annotated[Runtime, Depends(_runtime)]


def require(request: Request, *scopes: str) -> None:
    """Any one of the scopes will do. The gate has put the caller's key in the request."""
    _require(request.scope["key"], *scopes)


def _require(key: Key, *scopes: str) -> None:
    if not key.allows(*scopes):
        raise Forbidden(f"This needs a key with the scope `{'` or `'.join(scopes)}`.")


def json_response(content: Any, status: int = 200) -> Response:
    """A reply that skips FastAPI's second validation. Declare its schema with `response_model`."""
    return _JsonBytes(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), status)


class _JsonBytes(Response):
    def __init__(self, body: bytes, status: int) -> None:
        self.body, self.status_code, self.background = body, status, None
        self.raw_headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]


class JsonRequest(Request):
    """A request whose body is parsed within Kith's limits, as JSON whatever its Content-Type, as `curl -d` needs."""

    @classmethod
    async def read(cls, request: Request) -> "JsonRequest":
        body = await request.body()
        MutableHeaders(scope=request.scope)["content-type"] = "application/json"
        read = cls(request.scope, request.receive)
        read._body, read._json = body, await _parse(_ANY_JSON, body, request.app.state.runtime)
        return read


async def _parse(schema: TypeAdapter[Any], body: bytes, runtime: Runtime) -> Any:
    try:
        if len(body) <= PARSED_ON_THE_LOOP_BYTES:
            return parse_body(schema, body or b"null")
        return await runtime.compute(parse_body, schema, body)
    except ValidationError as error:
        raise invalid(error) from None


class ScopedRoute(APIRoute):
    needs: ClassVar[list[str]]

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._repeatable = _query_parameters(self.dependant)
        if self.needs:
            self.description += f"\n\nScope: `{'` or `'.join(self.needs)}`."

    def admit(self, scope: Scope) -> dict[str, Any]:
        """Check the key's scope, and return the query. An unknown parameter is an error, as is one given twice."""
        if self.needs:
            _require(scope["key"], *self.needs)
        query: dict[str, Any] = {}
        text = scope["query_string"].decode("latin-1")
        for name, value in parse_qsl(text, keep_blank_values=True) if text else ():
            if name not in self._repeatable:
                known = ", ".join(self._repeatable) or "none"
                raise InvalidInput(f"{name[:80]}: is not a parameter of this route. It takes: {known}.")
            if self._repeatable[name]:
                query.setdefault(name, []).append(value)
            elif query.setdefault(name, value) != value:
                raise InvalidInput(f"{name}: may be given only once.")
        return query

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def admit_and_handle(request: Request) -> Response:
            self.admit(request.scope)
            if self.body_field is None or isinstance(self.body_field.field_info, Form):
                return await handle(request)
            return await handle(await JsonRequest.read(request))

        return admit_and_handle


def scoped_router(scope: str | list[str] | None, tag: str, prefix: str = "/v1") -> APIRouter:
    """Routes for keys with this scope, or with any of several.

    With None, any key gets through, and each route calls `require`.
    """
    return APIRouter(
        prefix=prefix,
        tags=[tag],
        route_class=type("ScopedRoute", (ScopedRoute,), {"needs": [scope] if isinstance(scope, str) else scope or []}),
        responses=FAILURES,
    )


def direct(endpoint: Endpoint) -> Endpoint:
    """Have the gate call this endpoint itself, which saves more time than a whole list takes: for lists and writes.

    It is still a FastAPI route, documented and validated by its annotations. Its path is fixed, and its
    parameters are among `request`, `runtime`, `query` (a model) and `body`, which is JSON whatever its Content-Type.
    """
    endpoint.direct = True  # type: ignore[attr-defined]
    return endpoint


class DirectCall:
    def __init__(self, route: ScopedRoute) -> None:
        self.route = route
        hints = get_type_hints(route.endpoint, include_extras=True)
        query = get_type_hints(route.endpoint).get("query")
        self._query = query and TypeAdapter(query).validator
        self._body = TypeAdapter(hints["body"]) if "body" in hints else None
        self._wants_request = "request" in hints
        self.takes_body = self._body is not None

    def read_query(self, scope: Scope) -> BaseModel | None:
        """Check the key's scope too."""
        given = self.route.admit(scope)
        try:
            return self._query.validate_python(given) if self._query else None
        except ValidationError as error:
            raise invalid(error) from None

    async def __call__(self, scope: Scope, query: BaseModel | None, content: bytes, runtime: Runtime) -> Response:
        arguments: dict[str, Any] = {} if query is None else {"query": query}
        if self._body:
            arguments["body"] = await _parse(self._body, content, runtime)
        if self._wants_request:
            arguments["request"] = request = Request(scope)
            request._body = content
        reply = await self.route.endpoint(runtime=runtime, **arguments)
        return reply if isinstance(reply, Response) else json_response(reply.model_dump(mode="json"))


def _query_parameters(dependant: Dependant) -> dict[str, bool]:
    """Each parameter's name, and whether it may be repeated."""
    fields: dict[str, FieldInfo] = {}
    for parameter in dependant.query_params:
        declared = parameter.field_info.annotation
        is_model = isinstance(declared, type) and issubclass(declared, BaseModel)
        fields |= declared.model_fields if is_model else {parameter.alias: parameter.field_info}  # type: ignore[union-attr]
    return {field.alias or name: _is_list(field.annotation) for name, field in fields.items()}


def _is_list(annotation: Any) -> bool:
    return get_origin(annotation) is list or any(map(_is_list, getattr(annotation, "__args__", ())))
