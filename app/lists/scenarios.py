"""Scenarios: a list's parameters, stored under a name."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from pydantic import Field, TypeAdapter, ValidationError

from app import limits
from app.data.fields import NOBODY
from app.data.inputs import Name, Strict
from app.data.world import World
from app.errors import InvalidInput
from app.lists import parameters
from app.lists.building import Asked, RequestBuilder
from app.lists.parameters import SimilarQuery, UserQuery
from app.lists.request import COMMUNITIES, ITEMS, PEOPLE, POSTS, ResultType

OF_ONE_REQUEST = ("user", "id", "cursor", "scenario")
PARSED_SCENARIOS = 256


class Route(NamedTuple):
    result_type: ResultType
    parameters: type[UserQuery]


ROUTES = {
    "recommendations/items": Route(ITEMS, parameters.ItemBody),
    "recommendations/friends": Route(PEOPLE, parameters.FriendQuery),
    "recommendations/communities": Route(COMMUNITIES, parameters.CommunityQuery),
    "similar/items": Route(ITEMS, parameters.SimilarItemsBody),
    "similar/users": Route(PEOPLE, parameters.SimilarUsersQuery),
    "similar/communities": Route(COMMUNITIES, parameters.SimilarCommunitiesQuery),
    "feed": Route(POSTS, parameters.FeedBody),
}


class Arm(Strict):
    name: Name
    share: float = Field(ge=0, le=limits.NUMBER)
    parameters: dict[str, Any] = Field(default_factory=dict)


ARMS = TypeAdapter(list[Arm])


def resolve(world: World, route: str, query: UserQuery) -> Asked:
    """The parameters in force, which are the request's own over its scenario's, and the filters of both."""
    if query.scenario is None:
        return Asked(query, (query.filter,), query.user)
    number = world.scenarios.number(query.scenario)
    if number == NOBODY:
        raise InvalidInput(f"scenario: there is none with the id `{query.scenario[:80]}`.")
    (its_route,), (text,) = (world.scenarios.text(field, [number]) for field in ("route", "parameters"))
    if its_route != route:
        raise InvalidInput(f"scenario: `{query.scenario[:80]}` is for the route `{its_route[:80]}`.")
    stored = _stored(route, text)
    own = {name: value for name in query.model_fields_set if (value := getattr(query, name)) is not None}
    return Asked(stored.model_copy(update=own), (stored.filter, query.filter), query.user)


def check_scenarios(world: World, records: Iterable[Mapping[str, Any]]) -> None:
    """Raise InvalidInput unless each record, over what is stored under its id, would answer requests."""
    builder = RequestBuilder(world)
    written: dict[str, dict[str, Any]] = {}
    for record in records:
        name = record["id"]
        given = {field: value for field, value in record.items() if value is not None}
        whole = written[name] = (written.get(name) or _stored_record(world, name)) | given
        try:
            _check(builder, whole["route"], whole["parameters"], whole["arms"])
        except InvalidInput as error:
            raise InvalidInput(f"Scenario `{name[:80]}`, {error}") from None


def _check(builder: RequestBuilder, route: str, shared: dict[str, Any], arms: list[Any]) -> None:
    if route not in ROUTES:
        raise InvalidInput(f"route: should be one of {', '.join(ROUTES)}.")
    _check_parameters(builder, route, shared)
    if len(arms) > limits.ARMS:
        raise InvalidInput(f"arms: may be {limits.ARMS} at most.")
    try:
        checked = ARMS.validate_python(arms)
    except ValidationError as error:
        raise InvalidInput(f"arms, {_first_problem(error)}") from None
    if len({arm.name for arm in checked}) < len(checked) or (checked and not sum(arm.share for arm in checked)):
        raise InvalidInput("arms: need distinct names, and a share above 0 for one at least.")
    for arm in checked:
        try:
            _check_parameters(builder, route, shared | arm.parameters)
        except InvalidInput as error:
            raise InvalidInput(f"arm `{arm.name[:80]}`, {error}") from None


def _check_parameters(builder: RequestBuilder, route: str, given: dict[str, Any]) -> None:
    query = _validated(route, given)
    builder.check(ROUTES[route].result_type, Asked(query, (query.filter,), None))


def _validated(route: str, given: dict[str, Any]) -> UserQuery:
    if refused := [name for name in OF_ONE_REQUEST if name in given]:
        raise InvalidInput(f"{refused[0]}: belongs in the request, not in a scenario.")
    schema = ROUTES[route].parameters
    try:  # A request for similar things brings the `id`.
        return schema.model_validate(given | {"id": ["-"]} if issubclass(schema, SimilarQuery) else given)
    except ValidationError as error:
        raise InvalidInput(_first_problem(error)) from None


@lru_cache(PARSED_SCENARIOS)
def _stored(route: str, text: str) -> UserQuery:
    return _validated(route, orjson.loads(text))


def _stored_record(world: World, name: str) -> dict[str, Any]:
    if (number := world.scenarios.number(name)) == NOBODY:
        return {"route": "", "parameters": {}, "arms": []}
    return {field: orjson.loads(world.scenarios.text(field, [number])[0]) for field in ("parameters", "arms")}


def _first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False, include_url=False)[0]
    steps = (str(step + 1) if isinstance(step, int) else step[:80] for step in problem["loc"])
    cause = "is not known here" if problem["type"] == "extra_forbidden" else problem["msg"]
    return f"{', '.join(steps)}: {cause.removeprefix('Value error, ').removeprefix('Input ')}."
