"""What every request passes first: the key, the body's limit, the wait for acknowledged writes, and the metrics."""

import time
from collections.abc import Awaitable

from fastapi import APIRouter, FastAPI, Response
from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive, Scope, Send

from app.api import metrics
from app.api.bodies import HeldBody, HeldBytes, check_size
from app.api.problems import problem_response
from app.api.routing import DirectCall, ScopedRoute
from app.errors import GenerationRetired, Unauthorized
from app.serving.runtime import Runtime

KEYED = ("/v1/", "/metrics")
UPLOADS = ("/v1/import/", "/dashboard/import")
"""These stream their bodies, under the limit for files."""


class Gate:
    """Plain ASGI around the whole app, since FastAPI's own layers cost more than a list does."""

    def __init__(self, app: FastAPI, routers: list[APIRouter], runtime: Runtime) -> None:
        self.app, self.runtime = app, runtime
        self._held = HeldBytes()
        self._direct = {
            (method, route.path): DirectCall(route)
            for router in routers
            for route in router.routes
            if isinstance(route, ScopedRoute) and hasattr(route.endpoint, "direct")
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
        elif call := self._direct.get((scope["method"], scope["path"])):
            await self._serve_directly(call, scope, receive, send)
        else:
            await self._serve_through_app(scope, receive, send)

    async def _serve_directly(self, call: DirectCall, scope: Scope, receive: Receive, send: Send) -> None:
        started, runtime, body = time.perf_counter(), self.runtime, HeldBody(self._held, receive)
        response: Response
        try:
            if runtime.is_behind():
                await runtime.settle()
            self._admit(scope)
            query = call.read_query(scope)
            content = await body.read() if call.takes_body else b""
            try:
                response = await call(scope, query, content, runtime)
            except GenerationRetired:
                response = await call(scope, query, content, runtime)
        except ClientDisconnect:
            return
        except Exception as error:
            response = problem_response(error)
        finally:
            body.release()
        await send({"type": "http.response.start", "status": response.status_code, "headers": response.raw_headers})
        await send({"type": "http.response.body", "body": response.body})
        metrics.observe(call.route, scope["method"], response.status_code, time.perf_counter() - started)

    async def _serve_through_app(self, scope: Scope, receive: Receive, send: Send) -> None:
        started, status, body = time.perf_counter(), 0, HeldBody(self._held, receive)

        def send_noting_status(message: Message) -> Awaitable[None]:
            nonlocal status
            status = message.get("status", status)
            return send(message)

        try:
            if self.runtime.is_behind() and not scope["path"].startswith("/health/"):
                await self.runtime.settle()
            has_body, is_upload = self._admit(scope), scope["path"].startswith(UPLOADS)
            try:
                await self.app(scope, receive if is_upload else body.receive, send_noting_status)
            except GenerationRetired:
                if has_body:  # It cannot be read again.
                    raise
                await self.app(scope, receive, send_noting_status)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status:  # Too late to say so: the server cuts the connection.
                raise
            await problem_response(error)(scope, receive, send_noting_status)
        finally:
            body.release()
            metrics.observe(scope.get("route"), scope["method"], status, time.perf_counter() - started)

    def _admit(self, scope: Scope) -> bool:
        """Put who is calling in the scope, refuse a body that is announced as too large, and tell if there is one."""
        path, headers = scope["path"], dict(scope["headers"])
        if path.startswith(KEYED):
            scheme, _, secret = headers.get(b"authorization", b"").partition(b" ")
            scope["key"] = self.runtime.identify(secret.strip()) if scheme.lower() == b"bearer" else None
            if scope["key"] is None:
                raise Unauthorized("Send a valid key, in the header `Authorization: Bearer KEY`.")
            scope["idempotency_key"] = headers.get(b"idempotency-key")
        if (length := headers.get(b"content-length")) and not path.startswith(UPLOADS):
            check_size(int(length))
        return length is not None or b"transfer-encoding" in headers
