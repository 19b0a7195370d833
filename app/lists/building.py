"""From a list's parameters, which hold names and texts, to a request, which holds numbers and masks."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from app.data.fields import NOBODY
from app.data.rows import Array, Mask
from app.data.rules import visible_items
from app.data.tables import EntityTable
from app.data.world import World
from app.errors import InvalidInput
from app.lists.experiments import NO_ARM, Experiment
from app.lists.filters.conditions import Comparison, Condition, Constant, Field, all_of, bind
from app.lists.filters.fields import Schema
from app.lists.filters.masks import Masks
from app.lists.filters.parser import parse
from app.lists.parameters import ItemQuery, ListQuery, ShelfBody, ShelfQuery
from app.lists.request import BY_SCORE, Arrangement, Boost, CursorState, ListRequest, ResultType
from app.models.base import NOTHING, RecQuery

PARSED_FILTERS = 1024
OF_ONE_MODEL = {"window_hours": "trending", "kind": "together"}


class Asked(NamedTuple):
    """The parameters in force for one list."""

    query: ListQuery
    filters: tuple[str, ...]
    """The request's and its scenario's, which all hold."""
    viewer: str | None
    experiment: Experiment | None = None
    arm: int = NO_ARM


class WouldBlock(Exception):
    """The answer needs work that is too slow for the event loop."""


def known_numbers(entities: EntityTable, names: Sequence[str]) -> Array:
    """The numbers of those that exist, in the order given and with repeats."""
    if not names:
        return NOTHING.ids
    numbers = entities.numbers(names)
    return numbers[numbers != NOBODY]


class RequestBuilder:
    """For one world. It keeps the filters that it has parsed, and their masks."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._masks = {table: Masks(Schema(world, table)) for table in (world.items, world.users, world.communities)}

        @lru_cache(PARSED_FILTERS)  # A name keeps its type for good, so a filter that was valid once stays so.
        def parsed(table: EntityTable, text: str, parameter: str) -> Condition:
            return parse(text, Schema(world, table), Schema(world, world.users), parameter)

        self._parsed = parsed

    def build(
        self, result_type: ResultType, asked: Asked, cursor: CursorState, now: float, *, blocking: bool = True
    ) -> ListRequest:
        """Unless `blocking`, raises WouldBlock for a filter whose mask is not at hand."""
        world, table, query = self._world, result_type.table(self._world), asked.query
        user = NOBODY if asked.viewer is None else world.users.number(asked.viewer)
        conditions, boosts = self._conditions(table, asked, user)
        eligible = self._mask(table, all_of(conditions), blocking) if conditions else None
        excluded = known_numbers(table, query.exclude)
        if not isinstance(query, ShelfQuery):
            return ListRequest(result_type, RecQuery(user, eligible=eligible, now=now), query.n, now, cursor, excluded)
        liked, window_hours = NOTHING.ids, None
        if isinstance(query, ItemQuery):
            liked, window_hours = known_numbers(world.items, query.liked), query.window_hours
            liked = liked[visible_items(world, user, liked)] if len(liked) else liked
        masks = [Boost(self._mask(table, condition, blocking), math.log(by)) for condition, by in boosts if by != 1]
        return ListRequest(
            result_type,
            RecQuery(user, liked, query.seen, eligible, now, window_hours),
            query.n,
            now,
            cursor,
            excluded,
            query.max_impressions,
            tuple(boost for boost in masks if boost.matches.any()),
            _arrangement(world, query),
        )

    def check(self, result_type: ResultType, asked: Asked) -> None:
        """Raise what `build` would, without computing a mask."""
        self._conditions(result_type.table(self._world), asked, NOBODY)
        if isinstance(asked.query, ShelfQuery):
            _arrangement(self._world, asked.query)

    def _conditions(
        self, table: EntityTable, asked: Asked, user: int
    ) -> tuple[list[Condition], list[tuple[Condition, float]]]:
        """Those that every result must meet, and each boost's with its factor."""
        world, query = self._world, asked.query

        def read_viewer(name: str) -> object:
            if name == "id":
                return asked.viewer
            return None if user == NOBODY else Schema(world, world.users).values(name, [user])[0]

        def bound(text: str, parameter: str) -> Condition:
            return bind(self._parsed(table, text, parameter), read_viewer)

        for parameter, model in OF_ONE_MODEL.items():
            if vars(query).get(parameter) is not None and query.model != model:
                raise InvalidInput(f"{parameter}: applies only to `model={model}`.")
        conditions = [bound(text, "filter") for text in asked.filters if text.strip()]
        if isinstance(query, ShelfQuery):
            conditions += _built_in_conditions(query)
        rules = enumerate(query.boost if isinstance(query, ShelfBody) else (), 1)
        return conditions, [(bound(rule.if_, f"boost {k}"), rule.by) for k, rule in rules]

    def _mask(self, table: EntityTable, condition: Condition, blocking: bool) -> Mask:
        mask = self._masks[table].of(condition) if blocking else self._masks[table].quick(condition)
        if mask is None:
            raise WouldBlock
        return mask


def _built_in_conditions(query: ShelfQuery) -> list[Condition]:
    conditions: list[Condition] = []
    if query.type is not None:
        conditions.append(Comparison(Field("type"), "==", Constant(query.type)))
    if query.category:
        conditions.append(Comparison(Constant(tuple(query.category)), "in", Field("categories")))
    if query.since is not None:
        conditions.append(Comparison(Field("at"), ">=", Constant(query.since)))
    return conditions


def _arrangement(world: World, query: ShelfQuery) -> Arrangement:
    if not isinstance(query, ShelfBody):
        return Arrangement((), (), query.diversity, query.explore) if query.diversity or query.explore else BY_SCORE
    pins = sorted((pin.position - 1, world.items.number(pin.id)) for pin in query.pin)
    caps = tuple((query.max_per or {}).items())
    for name, _ in caps:
        try:
            Schema(world, world.items).type_of(name)
        except LookupError as error:
            raise InvalidInput(f"max_per: {error}") from None
    return Arrangement(tuple(pin for pin in pins if pin[1] != NOBODY), caps, query.diversity, query.explore)
