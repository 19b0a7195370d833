"""What the pages share: the menu, links, templates, and the way to ask the API."""

from collections.abc import Awaitable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import jinja2
import orjson
from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse

from app.dashboard.formats import FILTERS
from app.data.tables import EntityTable
from app.generations.manifest import RELEASE
from app.serving.attribution import previewing
from app.serving.writer import Caller
from app.store.keys import Key

FOLDER = Path(__file__).parent
LOGIN = "/dashboard/login"


class Section(NamedTuple):
    title: str
    path: str
    scope: str

    def holds(self, path: str) -> bool:
        return path == self.path or path.startswith(f"{self.path}/")


OVERVIEW = Section("Overview", "/", "admin")
USERS = Section("Users", "/dashboard/users", "read")
ITEMS = Section("Items", "/dashboard/items", "read")
SCENARIOS = Section("Scenarios", "/dashboard/scenarios", "admin")
RESULTS = Section("Results", "/dashboard/results", "admin")
MODERATION = Section("Moderation", "/dashboard/spam", "moderate")
EXPERTS = Section("Experts", "/dashboard/experts", "read")
NETWORK = Section("Network", "/dashboard/network", "admin")
OPINIONS = Section("Opinions", "/dashboard/opinions", "read")
IMPORT = Section("Import", "/dashboard/import", "write")


def menu_for(key: Key) -> list[Section]:
    sections = (OVERVIEW, USERS, ITEMS, SCENARIOS, RESULTS, MODERATION, EXPERTS, NETWORK, OPINIONS, IMPORT)
    return [section for section in sections if key.allows(section.scope)]


def is_admin(request: Request) -> bool:
    """The API gives raw records to an admin alone, and so do the pages."""
    return request.state.session.key.allows("admin")


def caller(request: Request) -> Caller:
    """A write that is made on a page goes under its session's key."""
    return Caller(request.state.session.key.name)


def link(path: str, /, **parameters: Any) -> str:
    """An address with those of the parameters that have a value."""
    query = urlencode({name: value for name, value in parameters.items() if value})
    return f"{path}?{query}" if query else path


def redirect(path: str, /, **parameters: Any) -> Response:
    return RedirectResponse(link(path, **parameters), 303)


_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(FOLDER / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(FILTERS)
_templates.globals.update(link=link, menu_for=menu_for, release=RELEASE)


def render(request: Request, template: str, status: int = 200, **values: Any) -> Response:
    page = _templates.get_template(f"{template}.html")
    return HTMLResponse(page.render(values, session=request.state.session, path=request.scope["path"]), status)


async def json_of(reply: Awaitable[Response]) -> Any:
    """What one of the API's handlers answers. Mind that its scope is checked by its router, not by the handler."""
    with previewing():
        return orjson.loads(bytes((await reply).body))


def title_field(entities: EntityTable) -> str:
    return "title" if "title" in entities.kind.texts else "name"


def titles(entities: EntityTable, numbers: Any) -> list[str]:
    """What people call these items, users or communities: their titles or names, or else their ids."""
    given = entities.text(title_field(entities), numbers)
    return [title or name for title, name in zip(given, entities.names(numbers), strict=True)]


def with_titles(entities: EntityTable, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The results of a ranked list, each with its `title`."""
    found = titles(entities, entities.numbers(result["id"] for result in results))
    return [result | {"title": title} for result, title in zip(results, found, strict=True)]
