"""A scenario as the editor's fields, and back."""

import json
from typing import Any, NamedTuple, Self

import orjson
from pydantic import BaseModel, Field

from app import limits
from app.api.schemas import Name, Text
from app.data.world import World
from app.errors import InvalidInput
from app.lists.experiments import Experiment, experiment_of
from app.lists.scenarios import check_scenarios, stored_scenario


class Scenario(NamedTuple):
    id: str
    route: str
    parameters: dict[str, Any]
    arms: list[dict[str, Any]]

    @classmethod
    def stored(cls, world: World, id: str) -> Self:
        route, parameters, arms = stored_scenario(world, id)
        return cls(id, route, orjson.loads(parameters), orjson.loads(arms))

    @property
    def experiment(self) -> Experiment:
        return experiment_of(self.id, self.route, orjson.dumps(self.arms).decode())

    def check(self, world: World) -> None:
        try:
            check_scenarios(world, [self._asdict()])
        except InvalidInput as error:
            raise InvalidInput(str(error).removeprefix(f"Scenario `{self.id[:80]}`, ")) from None


class ScenarioForm(BaseModel):
    """All text, so that whatever was typed can be shown again beside what is wrong with it."""

    id: Name
    route: Name
    model: Text = ""
    n: Text = ""
    filter: Text = ""
    others: Text = ""
    """The remaining parameters, as JSON."""
    arm_name: list[Text] = Field([], max_length=limits.ARMS)
    arm_share: list[Text] = Field([], max_length=limits.ARMS)
    arm_parameters: list[Text] = Field([], max_length=limits.ARMS)
    user: Text = ""
    """Whom the preview is for."""
    like: Text = ""
    """The id that a preview of similar things starts from."""

    @classmethod
    def of(cls, scenario: Scenario) -> Self:
        others = dict(scenario.parameters)
        own_fields = {name: str(others.pop(name, None) or "") for name in ("model", "n", "filter")}
        return cls(
            id=scenario.id,
            route=scenario.route,
            others=_as_json(others),
            arm_name=[arm["name"] for arm in scenario.arms],
            arm_share=[str(arm["share"]) for arm in scenario.arms],
            arm_parameters=[_as_json(arm.get("parameters", {})) for arm in scenario.arms],
            **own_fields,
        )

    @property
    def arms(self) -> list[tuple[str, str, str]]:
        """The rows that are not blank."""
        rows = zip(self.arm_name, self.arm_share, self.arm_parameters, strict=False)
        return [row for row in rows if "".join(row).strip()]

    def scenario(self) -> Scenario:
        own_fields = {"model": self.model, "n": _number(self.n), "filter": self.filter.strip()}
        parameters = _object(self.others, "Other parameters") | {
            name: value for name, value in own_fields.items() if value != ""
        }
        arms = [
            {"name": name.strip(), "share": _number(share or "1"), "parameters": _object(text, f"Arm `{name[:80]}`")}
            for name, share, text in self.arms
        ]
        return Scenario(self.id, self.route, parameters, arms)


def _as_json(parameters: dict[str, Any]) -> str:
    return json.dumps(parameters, ensure_ascii=False) if parameters else ""


def _object(text: str, label: str) -> dict[str, Any]:
    try:
        parameters = orjson.loads(text.strip() or "{}")
    except orjson.JSONDecodeError as error:
        raise InvalidInput(f"{label}: is not valid JSON, at line {error.lineno}, column {error.colno}.") from None
    if not isinstance(parameters, dict):
        raise InvalidInput(f'{label}: should be a JSON object, such as `{{"diversity": 0.3}}`.')
    return parameters


def _number(text: str) -> Any:
    """What is no number stays text, for the scenario's check to refuse by name."""
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        return text.strip()
