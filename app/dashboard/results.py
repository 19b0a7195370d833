"""What a scenario's lists achieve, how its arms compare, and ending its experiment."""

from typing import Annotated, NamedTuple

import numpy as np
from fastapi import Form, Query, Request, Response
from pydantic import BaseModel

from app.api.routing import RuntimeDep
from app.api.schemas import Name
from app.api.stats import ArmFigures, StatsQuery, experiment_name, get_stats
from app.dashboard.pages import RESULTS, redirect, render
from app.dashboard.routing import page_router
from app.dashboard.scenario_form import Scenario
from app.dashboard.scenarios import save_scenario, scenario_ids
from app.data.values import parse_time
from app.errors import Conflict
from app.models.network.periods import Period

router = page_router(RESULTS.scope)
HEADROOM = 1.05


class Filters(BaseModel):
    scenario: str = ""
    experiment: str = ""
    kind: str = ""
    period: Period = "day"


class Promotion(BaseModel):
    scenario: Name
    experiment: Name
    """The one that the page showed."""
    arm: Name


class RateChart(NamedTuple):
    top: float
    """The rate at the top of the plot."""
    first: str
    last: str
    lines: list[list[tuple[float, float, str]]]
    """For each arm, its points in a unit square with y upwards, each with its label."""


@router.get(RESULTS.path)
async def show_results(request: Request, runtime: RuntimeDep, filters: Annotated[Filters, Query()]) -> Response:
    world = runtime.state.world
    stats = await get_stats(StatsQuery(**{name: value for name, value in filters if value}), runtime)
    scenarios = scenario_ids(world)
    scenario = Scenario.stored(world, filters.scenario) if filters.scenario in scenarios else None
    bounds = [abs(bound) for arm in stats.results for bound in arm.interval or ()]
    return render(
        request,
        "results",
        filters=filters,
        scenarios=scenarios,
        stats=stats,
        chart=chart_rates(stats.results),
        widest=HEADROOM * max(bounds, default=0) or 1,
        is_running=scenario and _is_running(scenario, stats.experiment),
    )


@router.post(RESULTS.path)
async def promote(request: Request, runtime: RuntimeDep, form: Annotated[Promotion, Form()]) -> Response:
    """End the experiment, and give everybody one arm's parameters."""
    scenario = Scenario.stored(runtime.state.world, form.scenario)
    arm = next((arm for arm in scenario.experiment.arms if arm.name == form.arm), None)
    if arm is None or not _is_running(scenario, form.experiment):
        raise Conflict("The scenario's arms have changed since this page was made, so it is left as it is.")
    await save_scenario(request, runtime, scenario._replace(parameters=scenario.parameters | arm.parameters, arms=[]))
    return redirect(RESULTS.path, scenario=form.scenario, experiment=form.experiment)


def chart_rates(arms: list[ArmFigures]) -> RateChart | None:
    """A period in which an arm had no list has no rate, and so no point."""
    shown = [[period for period in arm.periods if period.lists] for arm in arms]
    starts = sorted({period.start for periods in shown for period in periods})
    if not starts:
        return None
    times = np.array([parse_time(start) for start in starts])
    across = dict(zip(starts, (times - times[0]) / np.ptp(times) if len(starts) > 1 else [0.5], strict=True))
    top = _round_up(HEADROOM * max(period.rate for periods in shown for period in periods))
    lines = [
        [(across[each.start], each.rate / top, f"{each.start[:10]}: {each.events:,} in {each.lists:,}") for each in own]
        for own in shown
    ]
    return RateChart(top, starts[0][:10], starts[-1][:10], lines)


def _is_running(scenario: Scenario, experiment: str | None) -> bool:
    return bool(scenario.arms) and experiment_name(scenario.experiment.id) == experiment


def _round_up(rate: float) -> float:
    """To an even number in its first two digits, so that its half reads well too."""
    if not rate:
        return 1
    step = 2 * 10 ** (np.floor(np.log10(rate)) - 1)
    return float(np.ceil(rate / step) * step)
