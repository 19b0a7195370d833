"""From a query to a request, and from a page to a reply: what the routes of ranked lists share."""

import time
from collections.abc import Awaitable, Sequence
from typing import Any, NamedTuple

import numpy as np

from app.api.cursors import Cursors
from app.lists.building import Asked, WouldBlock
from app.lists.parameters import UserQuery
from app.lists.request import FIRST_PAGE, CursorState, ListRequest, Page, ResultType
from app.lists.scenarios import ROUTES, resolve
from app.models.base import Reason
from app.serving.attribution import Attribution
from app.serving.runtime import Runtime
from app.serving.state import State


class ListCall(NamedTuple):
    """One request for a ranked list, which keeps to one state."""

    state: State
    query: Any
    """The parameters in force, with those of the scenario."""
    request: ListRequest
    cursors: Cursors
    asked: Asked
    attribution: Attribution

    def reply(
        self, page: Page, explained: list[list[Reason]] | None = None, /, **columns: Sequence[Any]
    ) -> dict[str, Any]:
        """The reply's content, counted as a list shown. `columns` are further fields of each result."""
        names = self.request.result_type.table(self.state.world).names(page.results.ids)
        results = [{"id": name, "score": score} for name, score in zip(names, page.results.scores, strict=True)]
        if explained is not None:
            columns["reasons"] = [[reason._asdict() for reason in found] for found in explained]
        for field, values in columns.items():
            for result, value in zip(results, values, strict=True):
                result[field] = value
        cursor = page.next and self.cursors.seal_state(_stored_cursor(self.state, self.request.result_type, page.next))
        _, _, viewer, experiment, arm = self.asked
        return {
            "results": results,
            "next": cursor,
            "model": self.query.model,
            "generation": self.state.generation,
            "recommendation": experiment and self.attribution.count_list(experiment, arm, viewer),
            "arm": experiment and experiment.name_of(arm),
        }


def open_route(runtime: Runtime, route: str, query: UserQuery, *which_list: object) -> Awaitable[ListCall]:
    """For a route that takes scenarios. `which_list` is whatever, beside the user, a cursor holds only for."""
    asked = resolve(runtime.state.world, route, query)
    return open_list(runtime, ROUTES[route].result_type, asked, route, *which_list)


async def open_list(runtime: Runtime, result_type: ResultType, asked: Asked, *which_list: object) -> ListCall:
    state, cursors = runtime.state, Cursors(runtime.secret, *which_list, asked.viewer)
    cursor, now = FIRST_PAGE, time.time()
    if asked.query.cursor:
        cursor = _stored_cursor(state, result_type, cursors.open_state(asked.query.cursor), back=True)
    try:
        request = state.requests.build(result_type, asked, cursor, now, blocking=False)
    except WouldBlock:
        request = await runtime.compute(state.requests.build, result_type, asked, cursor, now)
    return ListCall(state, asked.query, request, cursors, asked, runtime.attribution)


def _stored_cursor(state: State, result_type: ResultType, cursor: CursorState, *, back: bool = False) -> CursorState:
    """A cursor holds stored numbers, since a world's own change when deleted records are reclaimed."""
    reclaimed = state.world.snapshot.reclaimed
    if not (reclaimed.renumberings and (gaps := reclaimed.of(result_type.table(state.world).kind))):
        return cursor
    numbers = (gaps.to_world if back else gaps.to_stored)(np.append(cursor.shown, np.int32(cursor.last)))
    return cursor._replace(shown=numbers[:-1], last=int(numbers[-1]))
