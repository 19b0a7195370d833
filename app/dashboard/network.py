"""The network as a picture."""

from functools import partial
from typing import Any

from fastapi import Request, Response

from app.api.network import summarise_network
from app.api.network_schemas import GraphQuery
from app.api.routing import RuntimeDep
from app.dashboard.graph_layout import draw
from app.dashboard.pages import NETWORK, json_of, render, titles
from app.dashboard.routing import page_router
from app.models.network.extraction import GraphName

router = page_router(NETWORK.scope)
SOURCES: dict[GraphName, str] = {
    "ties": "edges",
    "messages": "messages",
    "answers": "answers",
    "co_comments": "comments",
    "co_mentions": "comments",
}
"""The kind of record that each graph chiefly comes from."""


@router.get(NETWORK.path)
async def show_network(request: Request, graph: GraphName = "ties") -> Response:
    return render(request, "network", graph=graph)


@router.get(f"{NETWORK.path}/picture")
async def show_picture(request: Request, runtime: RuntimeDep, graph: GraphName = "ties") -> Response:
    query = GraphQuery(graph=graph)
    summary, state = await json_of(summarise_network(query, runtime)), runtime.state
    selection = await runtime.compute(query.selection, state)
    picture = await runtime.derive(state, draw, selection) if summary["links"] else None
    naming: dict[str, Any] = {"ids": state.world.users.names, "titles": partial(titles, state.world.users)}
    changes = getattr(state.world, SOURCES[graph]).changes if state.generation else 0
    values = {"summary": summary, "picture": picture, "source": SOURCES[graph], "changes": changes}
    return await runtime.compute(partial(render, request, "parts/picture", **values, **naming))
