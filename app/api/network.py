"""Who matters, which groups exist, and how the network grows. Each result is computed once for a generation."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from app.api import network_schemas as schemas
from app.api.cursors import Cursors
from app.api.routing import RuntimeDep, json_response, scoped_router
from app.api.schemas import Paging
from app.data.fields import NOBODY
from app.data.values import format_time
from app.data.world import CLOSED
from app.models.network import analysis
from app.serving.runtime import Runtime
from app.serving.state import State

router = scoped_router("admin", "Network", "/v1/network")
GRAPHML = "application/graphml+xml"
GRAPHML_REPLY = {"schema": {"type": "string"}, "example": '<graphml><graph><node id="ana"/></graph></graphml>'}
CHUNK_BYTES = 2**18
CLUSTERINGS: dict[str, Callable[..., analysis.Clusters]] = {
    "auto": analysis.cluster_by_leiden,
    "dice": analysis.cluster_by_dice,
    "spectral": analysis.cluster_by_spectrum,
}


def cursors_for(runtime: Runtime, query: Paging) -> Cursors:
    """Cursors that hold only while the query's other parameters stay the same."""
    return Cursors(runtime.secret, type(query).__name__, query.model_dump(exclude={"n", "cursor"}, warnings=False))


async def _derive(
    runtime: Runtime, state: State, function: Callable[..., Any], query: schemas.GraphQuery, *arguments: Any
) -> Any:
    return await runtime.derive(state, function, await runtime.compute(query.selection, state), *arguments)


@router.get("/summary", response_model=schemas.NetworkSummary)
async def summarise_network(query: Annotated[schemas.GraphQuery, Query()], runtime: RuntimeDep) -> Response:
    """Size, density, components, clustering and distances. On a large graph the distances are `sampled`."""
    state = runtime.state
    found = await _derive(runtime, state, analysis.overview, query)
    return json_response({**asdict(found.summary), "isolated": found.isolated, "generation": state.generation})


@router.get("/evolution", response_model=schemas.Evolution)
async def trace_evolution(query: Annotated[schemas.EvolutionQuery, Query()], runtime: RuntimeDep) -> Response:
    """The summary for each period in which a link was made, oldest first. On a large graph, pages are shorter."""
    state, cursors = runtime.state, cursors_for(runtime, query)
    first = cursors.open(query.cursor) if query.cursor else 0
    found = await _derive(runtime, state, analysis.evolve, query, query.period, query.cumulative, first, query.n)
    results = [
        {"start": format_time(start), "end": format_time(end), **vars(then)} for start, end, then in found.summaries
    ]
    cursor = cursors.seal(first + len(results)) if first + len(results) < found.periods else None
    return json_response({"results": results, "next": cursor, "generation": state.generation})


@router.get("/centrality", response_model=schemas.Centrality)
async def rank_by_centrality(query: Annotated[schemas.CentralityQuery, Query()], runtime: RuntimeDep) -> Response:
    """Every linked user, most central first. On a large graph, the measures of paths are `sampled`."""
    state, measure = runtime.state, analysis.COMPUTED_WITH.get(query.measure, query.measure)
    found = await _derive(runtime, state, analysis.rank_users, query, measure, query.weighted)
    ranking = found.rankings[query.measure]
    positions, cursor = cursors_for(runtime, query).page(range(len(ranking)), query)
    rows = ranking[np.array(positions, np.intp)]
    names = state.world.users.names(rows.user)
    results = [{"id": name, "score": score} for name, score in zip(names, rows.score.tolist(), strict=True)]
    return json_response(
        {"results": results, "next": cursor, "model": query.measure, "generation": state.generation}
        | {"weighted": found.weighted, "sampled": bool(found.sources), "sources": found.sources}
        | {"converged": found.converged}
    )


@router.get("/bridges", response_model=schemas.Bridges)
async def list_bridges(query: Annotated[schemas.WeightedQuery, Query()], runtime: RuntimeDep) -> Response:
    """Every link by its edge betweenness, so those that join groups come first. On a large graph it is `sampled`."""
    state = runtime.state
    found = await _derive(runtime, state, analysis.rank_links, query, query.weighted)
    positions, cursor = cursors_for(runtime, query).page(range(len(found.links)), query)
    links, names = found.links[np.array(positions, np.intp)], state.world.users.names
    columns = zip(names(links.source), names(links.target), links.score.tolist(), strict=True)
    results = [{"source": source, "target": target, "score": score} for source, target, score in columns]
    return json_response(
        {"results": results, "next": cursor, "generation": state.generation}
        | {"weighted": found.weighted, "sampled": bool(found.sources), "sources": found.sources}
    )


@router.get("/clusters", response_model=schemas.Clusters)
async def list_clusters(query: Annotated[schemas.ClusterQuery, Query()], runtime: RuntimeDep) -> Response:
    """Groups of users, largest first: by Leiden (`auto`), by shared neighbours (`dice`), or `spectral`."""
    state, setting = runtime.state, query.resolution or query.count
    found = await _derive(runtime, state, CLUSTERINGS[query.model], query, setting)
    count = len(found.starts) - 1
    positions, cursor = cursors_for(runtime, query).page(range(count), query)

    def describe(position: int) -> dict[str, Any]:
        members = state.world.users.names(found.members[found.starts[position] : found.starts[position + 1]])
        return {"id": str(position + 1), "size": len(members), "members": members}

    results = await runtime.compute(lambda: [describe(position) for position in positions])
    return json_response(
        {"results": results, "next": cursor, "model": query.model, "generation": state.generation}
        | {"count": count, "modularity": found.modularity, "resolution": found.resolution}
    )


@router.get("/path", response_model=schemas.Path)
async def find_path(query: Annotated[schemas.PathQuery, Query()], runtime: RuntimeDep) -> Response:
    """A shortest path along the links' directions. There is none to or from an unknown user."""
    state = runtime.state
    users = state.world.users
    source, target = ends = users.numbers([query.source, query.target])
    if NOBODY in ends or (state.world.flags[ends] & CLOSED).any():
        return json_response({"path": None})
    if source == target:
        return json_response({"path": [query.source]})
    index = await _derive(runtime, state, analysis.index_paths, query, query.weighted)
    path = await runtime.compute(index.path, source, target)
    return json_response({"path": None if path is None else users.names(path)})


@router.get("/export", response_class=Response, responses={200: {"content": {GRAPHML: GRAPHML_REPLY}}})
async def export_network(query: Annotated[schemas.ExportQuery, Query()], runtime: RuntimeDep) -> Response:
    """The graph as GraphML, for Gephi or networkx."""
    state = runtime.state
    document = await _derive(runtime, state, analysis.export, query, query.sample)
    chunks = (document[first : first + CHUNK_BYTES].tobytes() for first in range(0, len(document), CHUNK_BYTES))
    headers = {"Content-Disposition": f'attachment; filename="{query.graph}.graphml"'}
    return StreamingResponse(chunks, media_type=GRAPHML, headers=headers)
