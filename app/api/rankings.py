"""From a query to a wish, and from a page to a reply: what the routes of ranked lists share."""

import time
from typing import Any

import numpy as np
from fastapi import Response
from pydantic import Field

from app.api.cursors import Cursors
from app.api.routing import json_response
from app.api.schemas import Names, Paging
from app.models.base import Reason, Seeker
from app.serving.lists import Catalogue, Page, Wish
from app.serving.recommend import known_numbers
from app.serving.state import State


class ListQuery(Paging):
    model: Any
    exclude: Names = Field(description="Ids to leave out.")


def wish_for(state: State, catalogue: Catalogue, seeker: Seeker, query: ListQuery, cursors: Cursors) -> Wish:
    excluded = known_numbers(catalogue.register(state.world), query.exclude)
    return Wish(catalogue, seeker, query.n, time.time(), cursors.open_place(query.cursor), excluded)


def ranking_response(
    state: State, wish: Wish, page: Page, model: str, cursors: Cursors, reasons: list[list[Reason]] | None = None
) -> Response:
    names = wish.catalogue.register(state.world).names(page.results.ids)
    scores = page.results.scores.astype(np.float32, copy=False)
    results: list[dict[str, Any]] = [{"id": name, "score": score} for name, score in zip(names, scores, strict=True)]
    if reasons is not None:
        for result, found in zip(results, reasons, strict=True):
            result["reasons"] = [reason._asdict() for reason in found]
    cursor = page.next and cursors.seal_place(page.next)
    return json_response({"results": results, "next": cursor, "model": model, "generation": state.generation})
