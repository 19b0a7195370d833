"""A page of a list: candidates, scores, rules, and what fills it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from app.data.fields import NOBODY
from app.data.rows import Array
from app.data.tables import EntityTable
from app.data.world import World
from app.models.base import NOTHING, BatchRecommender, Recommender, RecQuery, Scored, WideRecommender
from app.models.items.diversity import diversify
from app.serving import rules
from app.serving.sets import absent
from app.serving.state import State

RANKED_RESULTS = 1000
"""Past this many results, a list goes on in the order of the numbers."""
DIVERSIFIED_FROM = 40
SCORED_BEYOND = 200
"""How many more popular candidates than the page needs are scored, when the model's own run out."""
Source = Callable[[], Scored] | Scored
"""A model's scoring, which is put off until it is needed, or what is popular."""


class ResultType(NamedTuple):
    task: str
    table: Callable[[World], EntityTable]
    allowed: Callable[[World, int, Array, float], rules.Mask]


ITEMS = ResultType("items", lambda world: world.items, rules.allowed_items)
PEOPLE = ResultType("friends", lambda world: world.users, rules.allowed_people)
COMMUNITIES = ResultType("communities", lambda world: world.communities, rules.allowed_communities)


class CursorState(NamedTuple):
    """How far a reader has come: the ranked results shown, and the last number of the fixed order after them."""

    shown: Array = NOTHING.ids
    last: int = NOBODY


class Page(NamedTuple):
    results: Scored
    next: CursorState | None


@dataclass(slots=True)
class ListRequest:
    """What a request asks for."""

    result_type: ResultType
    query: RecQuery
    count: int
    now: float
    cursor: CursorState = field(default_factory=CursorState)
    excluded: Array = field(default_factory=lambda: NOTHING.ids)
    filters: list[Callable[[Array], rules.Mask]] = field(default_factory=list)
    diversity: float = 0.0

    def admitted(self, world: World, scored: Scored) -> Scored:
        for keeps in self.filters:  # They are cheap, and may leave little for the rules.
            scored = scored.where(keeps(scored.ids))
        ids = scored.ids
        allowed = self.result_type.allowed(world, self.query.user, ids, self.now)
        for barred in (self.cursor.shown, self.excluded, self.query.liked):
            if len(barred):
                allowed &= absent(ids, barred)
        return scored.where(allowed)

    @property
    def depth(self) -> int:
        """How many results a page is chosen from. One more than it holds tells whether there is a next."""
        return max(3 * self.count, DIVERSIFIED_FROM) if self.diversity else self.count + 1

    def varied(self, world: World, best: Scored) -> Scored:
        return (
            diversify(world, best.where(slice(self.depth)), self.diversity, self.count + 1) if self.diversity else best
        )


def known_page(state: State, request: ListRequest) -> Page | None:
    """The page from a list that `auto` has scored already, if there is one that is long enough.

    It is quick enough for the event loop, unless the request is for diversity.
    """
    if len(request.query.liked) or len(request.cursor.shown) + request.count >= RANKED_RESULTS:
        return None
    known = state.list_caches[request.result_type.task].of(request.query.user)
    if known is None or len((found := request.admitted(state.world, known)).ids) < request.depth:
        return None
    return _page(request.varied(state.world, found), request)


def recommended_page(state: State, request: ListRequest, model: Recommender | None, auto: bool) -> Page:
    """The model's best, then what is popular, until the page is full or the catalogue is used up."""
    ranked = min(request.count, RANKED_RESULTS - len(request.cursor.shown))
    found = NOTHING
    if ranked:
        found = request.varied(state.world, _best_of(_sources(state, request, model, auto), state.world, request))
    if ranked == request.count or (ranked and len(found.ids) <= ranked):
        return _page(found, request)
    return _continue_in_order(state.world, request, found.where(slice(ranked)))


def scored_page(world: World, request: ListRequest, scored: Scored) -> Page:
    """A page of these results alone, with nothing to fill it."""
    left = RANKED_RESULTS - len(request.cursor.shown)
    return _page(request.admitted(world, scored).best(min(request.count + 1, left)), request)


def _page(found: Scored, request: ListRequest) -> Page:
    results = found.where(slice(request.count))
    more = len(found.ids) > request.count
    return Page(results, CursorState(np.concatenate([request.cursor.shown, results.ids])) if more else None)


def _sources(state: State, request: ListRequest, model: Recommender | None, auto: bool) -> Iterator[Source]:
    """Ever wider sets of candidates."""
    world, task = state.world, request.result_type.task
    pools = state.popularity[task].pools(len(request.result_type.table(world)))
    if request.filters and isinstance(model, WideRecommender):  # A filter seldom leaves enough of a model's own.
        pool = next(pools)
        own, popular = model.recommend_with(world, request.query, _worth_scoring(world, request, pool))
        yield from (lambda: own, lambda: popular, pool)
    elif model and auto and not len(request.query.liked):
        yield partial(state.list_caches[task].score, world, cast(BatchRecommender, model), request.query.user)
    elif model:
        yield partial(model.recommend, world, request.query)
    for pool in pools:
        if model and (auto or request.filters):
            yield partial(_score_best, world, request, model, pool)
        yield pool


def _score_best(world: World, request: ListRequest, model: Recommender, pool: Scored) -> Scored:
    among = _worth_scoring(world, request, pool)
    return model.recommend(world, request.query, among) if len(among) else NOTHING


def _worth_scoring(world: World, request: ListRequest, pool: Scored) -> Array:
    return request.admitted(world, pool).best(request.count + SCORED_BEYOND).ids


def _best_of(sources: Iterable[Source], world: World, request: ListRequest) -> Scored:
    """Each source's results come after those of the one before, and never with a higher score."""
    found = NOTHING
    for source in sources:
        modelled = not isinstance(source, Scored)
        if modelled and len(found.ids) >= request.count and not request.diversity:
            continue  # The page is full, and anything will tell whether there is a next.
        scored = request.admitted(world, source if isinstance(source, Scored) else source())
        more = scored.where(absent(scored.ids, found.ids)).best(request.depth - len(found.ids))
        if len(found.ids):
            ceiling = found.scores[-1] if modelled else min(found.scores[-1], 0)
            more = _joined(found, Scored(more.ids, np.minimum(more.scores, ceiling)))
        found = more
        if len(found.ids) == request.depth:
            break
    return found


def _continue_in_order(world: World, request: ListRequest, ranked: Scored) -> Page:
    numbers = np.arange(request.cursor.last + 1, len(request.result_type.table(world)), dtype=np.int32)
    rest = Scored(numbers, np.full(len(numbers), ranked.scores.min(initial=0)))
    rest = request.admitted(world, rest.where(absent(numbers, ranked.ids)))
    count = request.count - len(ranked.ids)
    results = _joined(ranked, rest.where(slice(count)))
    if len(rest.ids) <= count:
        return Page(results, None)
    return Page(results, CursorState(np.concatenate([request.cursor.shown, ranked.ids]), int(results.ids[-1])))


def _joined(first: Scored, second: Scored) -> Scored:
    return Scored(np.concatenate([first.ids, second.ids]), np.concatenate([first.scores, second.scores]))
