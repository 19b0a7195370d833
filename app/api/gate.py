"""What every request passes first: the key, the body's limit, the wait for acknowledged writes, and the metrics."""

import time
from collections.abc import Awaitable

from fastapi import APIRouter, FastAPI, Request
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from app import limits
from app.api import metrics
from app.api.problems import problem_response
from app.api.routing import DirectCall, ScopedRoute
from app.errors import GenerationRetired, TooLarge, Unauthorized, Unavailable
from app.serving.runtime import Runtime

KEYED = ("/v1/", "/metrics")
UPLOADS = ("/v1/import/", "/dashboard/import")
"""These stream their bodies, under the limit for files."""


class Gate:
    """Plain ASGI around the whole app, since FastAPI's own layers cost more than a list does."""

    def __init__(self, app: FastAPI, routers: list[APIRouter], runtime: Runtime) -> None:
        self.app, self.runtime = app, runtime
        self._held_bytes = 0
        self._direct = {
            (method, route.path): DirectCall(route)
            for router in routers
            for route in router.routes
            if isinstance(route, ScopedRoute) and hasattr(route.endpoint, "direct")
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        started, status = time.perf_counter(), 0

        def send_noting_status(message: Message) -> Awaitable[None]:
            nonlocal status
            status = message.get("status", status)
            return send(message)

        try:
            await self._serve(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status:  # Too late to say so: the server cuts the connection.
                raise
            await problem_response(error)(scope, receive, send_noting_status)
        finally:
            metrics.observe(scope.get("route"), scope["method"], status, time.perf_counter() - started)
        return None

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        runtime, path, headers = self.runtime, scope["path"], dict(scope["headers"])
        if runtime.is_behind() and not path.startswith("/health/"):
            await runtime.settle()
        if path.startswith(KEYED):
            scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
            scope["key"] = runtime.identify(secret.strip()) if scheme.lower() == b"bearer" else None
            if scope["key"] is None:
                raise Unauthorized("Send a valid key, in the header `Authorization: Bearer KEY`.")
        if path.startswith(UPLOADS):
            await self._route(scope, receive, send)
        elif b"content-length" in headers or b"transfer-encoding" in headers:
            _check_size(int(headers.get(b"content-length", 0)), 0)
            await self._route_with_body(scope, receive, send)
        else:
            try:
                await self._route(scope, receive, send)
            except GenerationRetired:  # With no body to read again, the request can start over.
                await self._route(scope, receive, send)

    async def _route_with_body(self, scope: Scope, receive: Receive, send: Send) -> None:
        held = 0

        async def receive_and_hold() -> Message:
            nonlocal held
            message = await receive()
            size = len(message.get("body", b""))
            held, self._held_bytes = held + size, self._held_bytes + size
            _check_size(held, self._held_bytes)
            return message

        try:
            await self._route(scope, receive_and_hold, send)
        finally:
            self._held_bytes -= held

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        if call := self._direct.get((scope["method"], scope["path"])):
            scope["route"] = call.route
            response = await call(Request(scope, receive), self.runtime)
            await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
            await send({"type": "http.response.body", "body": response.body})
        else:
            await self.app(scope, receive, send)


def _check_size(body_bytes: int, held_bytes: int) -> None:
    if body_bytes > limits.BODY_BYTES:
        raise TooLarge(
            f"The body is over {limits.BODY_BYTES // 2**20} MB. Send it in parts, or as a file to /v1/import."
        )
    if held_bytes > limits.HELD_BODY_BYTES:
        raise Unavailable("The server is reading too many large requests at once. Try again shortly.")
