"""Editing scenarios, with a preview of each arm's list before anything is saved."""

from typing import Annotated, Any

import numpy as np
from fastapi import Form, Query, Request, Response

from app import limits
from app.api.routing import RuntimeDep
from app.api.schemas import Name
from app.dashboard.history import most_active
from app.dashboard.pages import SCENARIOS, caller, redirect, render
from app.dashboard.rankings import models_of, ranking_of
from app.dashboard.routing import page_router
from app.dashboard.scenario_form import Scenario, ScenarioForm
from app.dashboard.search import find
from app.data import kinds
from app.data.attributes import MODERATION_PREFIX, attribute_types
from app.data.fields import NOBODY
from app.data.world import World
from app.errors import InvalidInput
from app.lists.scenarios import OF_ONE_REQUEST, ROUTES
from app.serving.runtime import Runtime
from app.store.batch import Batch, batches_of
from app.store.deletes import delete_keys

router = page_router(SCENARIOS.scope)
EDITOR = f"{SCENARIOS.path}/edit"


@router.get(SCENARIOS.path)
async def show_scenarios(request: Request, runtime: RuntimeDep) -> Response:
    world = runtime.state.world
    scenarios = await runtime.compute(lambda: [Scenario.stored(world, id) for id in scenario_ids(world)])
    return render(request, "scenarios", scenarios=scenarios, routes=ROUTES)


@router.get(EDITOR)
async def show_editor(
    request: Request,
    runtime: RuntimeDep,
    id: Annotated[Name, Query()],
    route: str = "recommendations/items",
    user: str | None = None,
    like: str = "",
    saved: bool = False,
) -> Response:
    """`route` is for a scenario that is not stored yet."""
    world = runtime.state.world
    form = ScenarioForm.of(_stored(world, id) or Scenario(id, route, {}, []))
    if user is None:
        user = "".join(world.users.names((await runtime.compute(most_active, world))[:1]))
    return _editor(request, world, form.model_copy(update={"user": user, "like": like}), saved=saved)


@router.post(EDITOR)
async def save(request: Request, runtime: RuntimeDep, form: Annotated[ScenarioForm, Form()]) -> Response:
    try:
        await save_scenario(request, runtime, form.scenario())
    except InvalidInput as error:
        return _editor(request, runtime.state.world, form, error=error)
    return redirect(EDITOR, id=form.id, user=form.user, like=form.like, saved=1)


@router.post(f"{SCENARIOS.path}/preview")
async def preview(request: Request, runtime: RuntimeDep, form: Annotated[ScenarioForm, Form()]) -> Response:
    world, draft = runtime.state.world, form.scenario()
    await runtime.compute(draft.check, world)
    user, like, stored = form.user.strip(), form.like.strip(), _stored(world, draft.id)
    asked: dict[str, Any] = {"user": user or None} | ({"id": [like]} if _needs_id(draft.route) else {})
    arms = draft.experiment.arms
    variants = {arm.name: arm.parameters for arm in arms} or {"": {}}
    rankings = {}
    if like or not _needs_id(draft.route):
        for name, own in variants.items():
            rankings[name] = await ranking_of(request, draft.route, draft.parameters | own | asked)
    return render(
        request,
        "parts/preview",
        rankings=rankings,
        assigned=arms[draft.experiment.assign(user)].name if arms and user else None,
        is_newcomer=bool(user) and find(world.users, user) == NOBODY,
        ends_experiment=stored and stored.arms and stored.experiment.id != draft.experiment.id,
    )


@router.post(f"{SCENARIOS.path}/delete")
async def delete(request: Request, runtime: RuntimeDep, id: Annotated[Name, Form()]) -> Response:
    await runtime.write(lambda write: delete_keys(write, Batch(kinds.SCENARIOS, {"id": [id]})), caller(request))
    return redirect(SCENARIOS.path)


async def save_scenario(request: Request, runtime: Runtime, scenario: Scenario) -> None:
    await runtime.compute(scenario.check, runtime.state.world)
    await runtime.save(batches_of(kinds.SCENARIOS, [scenario._asdict()]), caller(request))


def scenario_ids(world: World) -> list[str]:
    return sorted(world.scenarios.names(np.flatnonzero(world.scenarios.rows.present)))


def _stored(world: World, id: str) -> Scenario | None:
    return None if world.scenarios.existing(id) == NOBODY else Scenario.stored(world, id)


def _needs_id(route: str) -> bool:
    return "id" in ROUTES[route].parameters.model_fields


def _editor(
    request: Request, world: World, form: ScenarioForm, error: InvalidInput | None = None, saved: bool = False
) -> Response:
    if form.route not in ROUTES:
        raise InvalidInput(f"route: should be one of {', '.join(ROUTES)}.")
    result_type, schema = ROUTES[form.route]
    not_listed = {*OF_ONE_REQUEST, *ScenarioForm.model_fields}
    types = attribute_types(world, result_type.table(world).kind)
    return render(
        request,
        "scenario",
        error.status if error else 200,
        form=form,
        error=error,
        saved=saved,
        is_stored=world.scenarios.existing(form.id) != NOBODY,
        needs_id=_needs_id(form.route),
        models=models_of(form.route),
        others={name: field.description for name, field in schema.model_fields.items() if name not in not_listed},
        attributes={name: type_ for name, type_ in types.items() if not name.startswith(MODERATION_PREFIX)},
        blank_arms=min(max(2 - len(form.arms), 1), limits.ARMS - len(form.arms)),
    )
