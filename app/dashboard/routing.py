"""Routers for pages. Each request's session, scope and origin are checked, and errors become pages."""

import hmac
import time
from collections.abc import Callable, Coroutine
from typing import Any, ClassVar

from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import FormData
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app.api.gate import UPLOADS
from app.api.problems import Problem, invalid, problem_response
from app.api.routing import require
from app.dashboard.pages import LOGIN, redirect, render
from app.dashboard.sessions import COOKIE, Session, find_session
from app.errors import Forbidden, InvalidInput, KithError, Unauthorized

ANYONE, ANY_KEY = "anyone", "any key"
TOKEN_HEADER = "X-Kith-Token"
"""The script sends the session's token in this, and gets part of a page in reply."""
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class OtherSession(Forbidden):
    """The form was loaded before its sender logged in anew."""


class UnsentForm(BaseModel):
    """A form that was refused only because its session had ended. The next session may send it again."""

    action: str = Field(pattern=r"^/dashboard/[\w/-]+$")
    fields: list[tuple[str, str]]


class PageRoute(APIRoute):
    needs: ClassVar[str]

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def admit_and_handle(request: Request) -> Response:
            try:
                await self._admit(request)
                response = await handle(request)
            except ClientDisconnect:
                raise
            except Exception as error:
                response = await _offer_to_resend(request, error) or _problem_page(request, error)
            response.headers.update(HEADERS)
            return response

        return admit_and_handle

    async def _admit(self, request: Request) -> None:
        runtime = request.app.state.runtime
        session = find_session(runtime.secret, runtime.keys, request.cookies.get(COOKIE, ""), time.time())
        request.state.session = session
        if request.method == "POST":
            _check_origin(request)
        if self.needs == ANYONE:
            return
        if session is None:
            raise Unauthorized("Your session has ended. Log in again.")
        request.scope["key"] = session.key
        if self.needs != ANY_KEY:
            require(request, self.needs)
        if request.method == "POST":
            await _check_token(request, session)


def page_router(needs: str) -> APIRouter:
    """Pages for sessions whose key has this scope, for ANY_KEY, or for ANYONE."""
    return APIRouter(route_class=type("PageRoute", (PageRoute,), {"needs": needs}), include_in_schema=False)


async def read_form(request: Request) -> FormData:
    try:
        return await request.form(max_files=0)
    except HTTPException as error:
        raise InvalidInput(f"The form could not be read. {error.detail}") from None


def _check_origin(request: Request) -> None:
    """Browsers say where a request comes from. This also guards the login form, which has no token yet."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is None and origin is not None:  # Over plain HTTP, only localhost gets Sec-Fetch-Site.
        site = "same-origin" if origin.partition("://")[2] == request.headers.get("host") else "cross-site"
    if site not in (None, "same-origin"):
        raise Forbidden("This form was sent from another site. If Kith is behind a proxy, have it pass on `Host`.")


async def _check_token(request: Request, session: Session) -> None:
    """An upload's body has no limit, so it is never read as a form."""
    sent = request.headers.get(TOKEN_HEADER)
    if sent is None and not request.scope["path"].startswith(UPLOADS):
        sent = str((await read_form(request)).get("token"))
    if not hmac.compare_digest((sent or "").encode(errors="replace"), session.token.encode()):
        raise OtherSession("This form belongs to another session. Reload its page, and try again.")


async def _offer_to_resend(request: Request, error: Exception) -> Response | None:
    """So that no decision or note is lost with a session. Nothing is sent again without a click."""
    path = request.scope["path"]
    is_form = request.method == "POST" and TOKEN_HEADER not in request.headers and not path.startswith(UPLOADS)
    if not is_form or not isinstance(error, Unauthorized | OtherSession):
        return None
    try:
        fields = [(name, value) for name, value in (await read_form(request)).multi_items() if name != "token"]
        unsent = UnsentForm(action=path, fields=fields)
    except (KithError, ValidationError):
        return None
    if not fields:
        return None
    template = "login" if isinstance(error, Unauthorized) else "resend"
    return render(request, template, error.status, next="", refused=False, unsent=unsent)


def _problem_page(request: Request, error: Exception) -> Response:
    is_part = TOKEN_HEADER in request.headers
    if isinstance(error, Unauthorized) and not is_part:
        wanted = f"{request.scope['path']}?{request.scope['query_string'].decode('latin-1')}".rstrip("?")
        return redirect(LOGIN, next=wanted if request.method == "GET" and wanted != "/" else None)
    reply = problem_response(invalid(error) if isinstance(error, ValidationError) else error)
    problem = Problem.model_validate_json(bytes(reply.body))
    return render(request, "parts/problem" if is_part else "problem", problem.status, problem=problem)
