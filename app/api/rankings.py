"""From a query to a request, and from a page to a reply: what the routes of ranked lists share."""

import time
from typing import Any

import numpy as np
from fastapi import Response
from pydantic import Field

from app.api.cursors import Cursors
from app.api.routing import json_response
from app.api.schemas import Names, Paging
from app.models.base import Reason, RecQuery
from app.serving.lists import ListRequest, Page, ResultType
from app.serving.recommend import known_numbers
from app.serving.state import State


class ListQuery(Paging):
    model: Any
    exclude: Names = Field(description="Ids to leave out.")


def list_request_for(
    state: State, result_type: ResultType, rec_query: RecQuery, query: ListQuery, cursors: Cursors
) -> ListRequest:
    excluded = known_numbers(result_type.table(state.world), query.exclude)
    return ListRequest(result_type, rec_query, query.n, time.time(), cursors.open_state(query.cursor), excluded)


def ranking_response(
    state: State,
    request: ListRequest,
    page: Page,
    model: str,
    cursors: Cursors,
    reasons: list[list[Reason]] | None = None,
) -> Response:
    names = request.result_type.table(state.world).names(page.results.ids)
    scores = page.results.scores.astype(np.float32, copy=False)
    results: list[dict[str, Any]] = [{"id": name, "score": score} for name, score in zip(names, scores, strict=True)]
    if reasons is not None:
        for result, found in zip(results, reasons, strict=True):
            result["reasons"] = [reason._asdict() for reason in found]
    cursor = page.next and cursors.seal_state(page.next)
    return json_response({"results": results, "next": cursor, "model": model, "generation": state.generation})
