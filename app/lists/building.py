"""From a list's parameters, which hold names and texts, to a request, which holds numbers and masks."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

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
from app.lists.parameters import ListQuery
from app.lists.request import BY_SCORE, Arrangement, Boost, CursorState, ListRequest, ResultType
from app.models.arrays import fitted
from app.models.base import NOTHING, RecQuery, Scored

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
    """For one world. It keeps the filters that it has parsed, and their masks.

    Routes differ in their parameters, so these are read from a dictionary, in which any may be absent.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._schemas = {table: Schema(world, table) for table in (world.items, world.users, world.communities)}
        self._masks = {table: Masks(schema) for table, schema in self._schemas.items()}
        # A name keeps its type for good, so what was valid once stays so.
        self._parse = lru_cache(PARSED_FILTERS)(parse)
        self._type_of = lru_cache(PARSED_FILTERS)(self._schemas[world.items].type_of)

    def build(
        self, result_type: ResultType, asked: Asked, cursor: CursorState, now: float, *, blocking: bool = True
    ) -> ListRequest:
        """Unless `blocking`, raises WouldBlock for a filter whose mask is not at hand."""
        world, table, given = self._world, result_type.table(self._world), vars(asked.query)
        user = NOBODY if asked.viewer is None else world.users.number(asked.viewer)
        conditions = self._conditions(table, asked, user)
        eligible = self._mask(table, all_of(conditions), blocking) if conditions else None
        liked = known_numbers(world.items, given.get("liked", ()))
        liked = liked[visible_items(world, user, liked)] if len(liked) else liked
        query = RecQuery(user, liked, given.get("seen", "exclude"), eligible, now, given.get("window_hours"))
        excluded = known_numbers(table, given["exclude"])
        request = ListRequest(result_type, query, given["n"], now, cursor, excluded, given.get("max_impressions"))
        if given.get("boost"):
            rules = self._boost_rules(table, asked, user)
            masks = [(self._mask(table, condition, blocking), by) for condition, by in rules if by != 1]
            request.boosts = tuple(Boost(mask, math.log(by) if mask.any() else 0.0) for mask, by in masks)
        request.arrangement = self._arrangement(given)
        return request

    def passing(self, table: EntityTable, text: str, scored: Scored) -> Scored:
        """Those that pass a filter, for a list that has no viewer and no other parameter. It may block."""
        if not text.strip():
            return scored
        mask = self._masks[table].of(self._bound(table, text, "filter", None, NOBODY))
        return scored.where(fitted(mask, scored.ids, False))

    def check(self, result_type: ResultType, asked: Asked) -> None:
        """Raise what `build` would, without computing a mask."""
        self._conditions(result_type.table(self._world), asked, NOBODY)
        self._boost_rules(result_type.table(self._world), asked, NOBODY)
        self._arrangement(vars(asked.query))

    def _conditions(self, table: EntityTable, asked: Asked, user: int) -> list[Condition]:
        """Those that every result must meet."""
        given = vars(asked.query)
        for parameter, model in OF_ONE_MODEL.items():
            if given.get(parameter) is not None and given["model"] != model:
                raise InvalidInput(f"{parameter}: applies only to `model={model}`.")
        conditions = [self._bound(table, text, "filter", asked.viewer, user) for text in asked.filters if text.strip()]
        if given.get("type") is not None:
            conditions.append(Comparison(Field("type"), "==", Constant(given["type"])))
        if given.get("category"):
            conditions.append(Comparison(Constant(tuple(given["category"])), "in", Field("categories")))
        if given.get("since") is not None:
            conditions.append(Comparison(Field("at"), ">=", Constant(given["since"])))
        return conditions

    def _boost_rules(self, table: EntityTable, asked: Asked, user: int) -> list[tuple[Condition, float]]:
        rules = enumerate(vars(asked.query).get("boost", ()), 1)
        return [(self._bound(table, rule.if_, f"boost {k}", asked.viewer, user), rule.by) for k, rule in rules]

    def _bound(self, table: EntityTable, text: str, parameter: str, viewer: str | None, user: int) -> Condition:
        viewers = self._schemas[self._world.users]

        def read_viewer(name: str) -> object:
            if name == "id":
                return viewer
            return None if user == NOBODY else viewers.values(name, [user])[0]

        return bind(self._parse(text, self._schemas[table], viewers, parameter), read_viewer)

    def _mask(self, table: EntityTable, condition: Condition, blocking: bool) -> Mask:
        mask = self._masks[table].of(condition) if blocking else self._masks[table].quick(condition)
        if mask is None:
            raise WouldBlock
        return mask

    def _arrangement(self, given: dict[str, Any]) -> Arrangement:
        if not (given.get("pin") or given.get("max_per") or given.get("diversity") or given.get("explore")):
            return BY_SCORE
        pins = sorted((pin.position - 1, self._world.items.number(pin.id)) for pin in given.get("pin", ()))
        caps = tuple((given.get("max_per") or {}).items())
        for name, _ in caps:
            try:
                self._type_of(name)
            except LookupError as error:
                raise InvalidInput(f"max_per: {error}") from None
        return Arrangement(tuple(pin for pin in pins if pin[1] != NOBODY), caps, given["diversity"], given["explore"])
