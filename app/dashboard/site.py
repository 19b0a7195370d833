"""The dashboard's routers and static files."""

from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles

from app.dashboard import experts, imports, items, login, network, opinions, overview, results, scenarios, users
from app.dashboard.moderation import accounts, audit, blocklist, decisions, posts, waves
from app.dashboard.pages import FOLDER, redirect
from app.dashboard.routing import ANYONE, page_router
from app.dashboard.traffic import Traffic
from app.errors import NotFound

fallback = page_router(ANYONE)
ROUTERS = [
    login.public,
    login.private,
    overview.home,
    *(section.router for section in (overview, users, items, scenarios, results)),
    *(section.router for section in (experts, network, opinions, imports)),
    *(page.router for page in (accounts, posts, waves, audit, blocklist, decisions)),
    fallback,
]


@fallback.get("/dashboard")
@fallback.get("/dashboard/")
async def go_home() -> Response:
    return redirect("/")


@fallback.api_route("/dashboard/{rest:path}", methods=["GET", "POST"])
async def refuse_unknown_page() -> Response:
    raise NotFound("There is no page at this address.")


def mount_dashboard(app: FastAPI) -> None:
    app.state.traffic = Traffic()
    app.mount("/dashboard/static", StaticFiles(directory=FOLDER / "static"))
    for router in ROUTERS:
        app.include_router(router)
