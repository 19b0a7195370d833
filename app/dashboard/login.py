"""Logging in with a key, and out."""

import time

from fastapi import Request, Response

from app.api.routing import RuntimeDep
from app.dashboard.pages import LOGIN, redirect, render
from app.dashboard.routing import ANY_KEY, ANYONE, UnsentForm, page_router, read_form
from app.dashboard.sessions import COOKIE, LIFETIME_SECONDS, find_session, start_session

public, private = page_router(ANYONE), page_router(ANY_KEY)


@public.get(LOGIN)
async def show_login(request: Request, next: str = "") -> Response:
    return render(request, "login", next=next, refused=False, unsent=None)


@public.post(LOGIN)
async def log_in(request: Request, runtime: RuntimeDep) -> Response:
    form = await read_form(request)
    wanted, key = str(form.get("next", "")), runtime.identify(str(form.get("key", "")).strip().encode(errors="replace"))
    unsent = UnsentForm.model_validate_json(str(form["unsent"])) if "unsent" in form else None
    if key is None:
        return render(request, "login", 401, next=wanted, refused=True, unsent=unsent)
    cookie = start_session(runtime.secret, key, time.time())
    if unsent:
        request.state.session = find_session(runtime.secret, [key], cookie, time.time())
        response = render(request, "resend", unsent=unsent)
    else:
        response = redirect(wanted if wanted.startswith("/dashboard/") else "/")
    # Behind a proxy that ends TLS, only the browser knows that the page came over HTTPS.
    secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
    response.set_cookie(COOKIE, cookie, LIFETIME_SECONDS, secure=secure, httponly=True, samesite="lax")
    return response


@private.post("/dashboard/logout")
async def log_out() -> Response:
    response = redirect(LOGIN)
    response.delete_cookie(COOKIE)
    return response
