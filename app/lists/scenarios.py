"""Scenarios: a list's parameters, stored under a name."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import orjson
from pydantic import ValidationError

from app import limits
from app.data.fields import NOBODY
from app.data.tables import EntityTable
from app.data.world import World
from app.errors import InvalidInput
from app.lists import parameters
from app.lists.building import Asked, RequestBuilder
from app.lists.experiments import ARMS, NO_ARM, Experiment, experiment_of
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


def resolve(world: World, route: str, query: UserQuery) -> Asked:
    """The parameters in force: the request's own, over its arm's, over its scenario's. The request's filter and the
    stored one both hold. A request with no user takes part in no experiment."""
    if query.scenario is None:
        return Asked(query, (query.filter,), query.user, experiment_of("", route))
    its_route, text, arms = stored_scenario(world, query.scenario)
    if its_route != route:
        raise InvalidInput(f"scenario: `{query.scenario[:80]}` is for the route `{its_route[:80]}`.")
    experiment = experiment_of(query.scenario, route, "[]" if query.user is None else arms)
    arm = experiment.assign(query.user) if query.user and experiment.arms else NO_ARM
    stored = _stored(text, experiment, arm)
    own = {name: value for name in query.model_fields_set if (value := getattr(query, name)) is not None}
    return Asked(stored.model_copy(update=own), (stored.filter, query.filter), query.user, experiment, arm)


def stored_scenario(world: World, name: str) -> tuple[str, str, str]:
    """Its route, and its parameters and arms as JSON."""
    number = world.scenarios.number(name)
    if number == NOBODY:
        raise InvalidInput(f"scenario: there is none with the id `{name[:80]}`.")
    return _texts(world.scenarios, number, world.scenarios.version)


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
def _texts(scenarios: EntityTable, number: int, version: int) -> tuple[str, str, str]:
    (route,), (shared,), (arms,) = (scenarios.text(field, [number]) for field in ("route", "parameters", "arms"))
    return route, shared, arms


@lru_cache(PARSED_SCENARIOS)
def _stored(text: str, experiment: Experiment, arm: int) -> UserQuery:
    of_arm = {} if arm == NO_ARM else experiment.arms[arm].parameters
    return _validated(experiment.route, orjson.loads(text) | of_arm)


def _stored_record(world: World, name: str) -> dict[str, Any]:
    if (number := world.scenarios.number(name)) == NOBODY:
        return {"route": "", "parameters": {}, "arms": []}
    return {field: orjson.loads(world.scenarios.text(field, [number])[0]) for field in ("parameters", "arms")}


def _first_problem(error: ValidationError) -> str:
    problem = error.errors(include_input=False, include_url=False)[0]
    steps = (str(step + 1) if isinstance(step, int) else step[:80] for step in problem["loc"])
    cause = "is not known here" if problem["type"] == "extra_forbidden" else problem["msg"]
    return f"{', '.join(steps)}: {cause.removeprefix('Value error, ').removeprefix('Input ')}."
