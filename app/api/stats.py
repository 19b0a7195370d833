"""What lists achieve, and which arm of an experiment is ahead."""

import math
from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import numpy as np
from fastapi import Query
from pydantic import BaseModel, Field

from app.api.routing import RuntimeDep, scoped_router
from app.api.schemas import Bounds, Name, Window, example
from app.data.event_kinds import INTEREST, normalised
from app.data.fields import DAY, NOBODY
from app.data.rows import Array
from app.data.values import EARLIEST, LATEST, format_time
from app.data.world import World
from app.errors import InvalidInput
from app.lists.experiments import ARMS, Arm, experiment_of
from app.lists.scenarios import stored_scenario
from app.models import experiments as statistics
from app.models.network.periods import Period, period_starts
from app.serving.attribution import BUCKETS
from app.store import results
from app.store.results import LISTS, StoredExperiment

router = scoped_router("admin", "Results")
NEGLIGIBLE_LIFT = 0.02
MISMATCH = (
    "The arms' numbers of lists do not match their shares. Look for an arm whose requests fail or are cached, or for "
    "a bot, before you trust the result."
)
UNWANTED = {"low_rating", "dismiss", "mute", "block"}
"""Counted kinds that are no success, beside the kinds of event whose meaning is not interest."""


class StatsQuery(Window):
    scenario: Name | None = Field(None, description="Left out: all lists together.")
    kind: Name | None = Field(None, description="Of event. Left out: every kind that shows interest.")
    period: Period | None = Field(None, description="Also give each arm's figures period by period.")
    experiment: Name | None = Field(None, description="One of `experiments`. Left out: the scenario's present one.")


class Figures(BaseModel):
    lists: int
    events: int
    weight: float = Field(description="The sum of the events' weights, such as revenue.")
    rate: float = Field(description="Events for each list.")


class PeriodFigures(Figures):
    start: str


class ArmFigures(Figures):
    arm: str | None
    lift: float | None = Field(description="The rate over the control's, less 1. `null` while that is undefined.")
    interval: Bounds | None = Field(description="Its 95% bounds. `null` while there are too few users.")
    periods: list[PeriodFigures] = Field(description="With `period`.")


class ExperimentRun(BaseModel):
    id: str
    started: datetime = Field(description="When its first list was counted.")
    arms: list[Arm]


class Stats(BaseModel):
    model_config = example(
        {
            "results": [
                {"arm": "old", "lists": 1500, "events": 150, "weight": 150, "rate": 0.1, "lift": 0, "interval": [0, 0]}
                | {"periods": []}
            ],
            "winner": None,
            "advice": "Too early to decide.",
            "warning": None,
            "experiment": "5d1c0e6a2b7f9a34",
            "experiments": [],
            "kinds": ["click"],
        }
    )
    results: list[ArmFigures] = Field(description="The control first. One row if there are no arms.")
    winner: str | None
    advice: str = Field(description="Whether to decide yet, in a sentence.")
    warning: str | None = Field(description="If the arms' sizes do not match their shares.")
    experiment: str | None
    experiments: list[ExperimentRun] = Field(description="All that the scenario has had, oldest first.")
    kinds: list[str] = Field(description="The kinds of event that have been credited.")


@router.get("/stats")
async def get_stats(query: Annotated[StatsQuery, Query()], runtime: RuntimeDep) -> Stats:
    """Lists and the events that they led to, by arm. Times count in whole days, UTC; an event counts on its list's."""
    await runtime.attribution.flush()
    world, stored = runtime.state.world, await runtime.query(results.list_experiments, query.scenario)
    ids, arms = _chosen(world, query, stored)
    since, until = np.clip(query.span, EARLIEST, LATEST) / DAY
    days = range(math.floor(since), math.ceil(until))

    def is_success(kind: str) -> bool:
        if query.kind is not None:
            return normalised(kind) == normalised(query.kind)
        return kind not in UNWANTED and world.semantics.of(kind).meaning == INTEREST

    by_bucket = await runtime.query(results.read_totals, ids, days, "bucket")
    table = _tabulate(by_bucket, len(arms), is_success, BUCKETS)
    periods: list[list[PeriodFigures]] = [[] for _ in table[0]]
    if query.period:
        by_day = await runtime.query(results.read_totals, ids, days, "day")
        periods = _by_period(by_day, len(arms), is_success, query.period)
    lifts = statistics.lifts(table[0], table[1])
    names: list[str | None] = [arm.name for arm in arms] or [None]
    best = statistics.winner(lifts)
    mismatch = len(arms) > 1 and statistics.shares_mismatch(table[0], np.array([arm.share for arm in arms]))
    return Stats(
        results=[
            ArmFigures(
                **_figures(table[:, arm].sum(axis=1)), arm=name, lift=lift, interval=interval, periods=periods[arm]
            )
            for arm, (name, (lift, interval)) in enumerate(zip(names, lifts, strict=True))
        ],
        winner=None if best is None else names[best],
        advice=_advice(names, lifts, best),
        warning=MISMATCH if mismatch else None,
        experiment=experiment_name(ids[0]) if query.scenario else None,
        experiments=[
            ExperimentRun(id=experiment_name(one.id), started=one.started, arms=ARMS.validate_json(one.arms))
            for one in (stored if query.scenario else ())
        ],
        kinds=sorted({kind for _, kind, *_ in by_bucket} - {LISTS}),
    )


def _chosen(world: World, query: StatsQuery, stored: list[StoredExperiment]) -> tuple[list[int], list[Arm]]:
    """The experiments to add up, and their arms. A deleted scenario stands for its last experiment."""
    if query.experiment is not None:
        stored = [one for one in stored if experiment_name(one.id) == query.experiment and query.scenario]
        if not stored:
            raise InvalidInput("experiment: is none of the `experiments` of this `scenario`.")
    elif query.scenario is None:
        return [one.id for one in stored], []
    elif world.scenarios.number(query.scenario) != NOBODY or not stored:
        route, _, arms = stored_scenario(world, query.scenario)
        present = experiment_of(query.scenario, route, arms)
        return [present.id], present.arms
    return [stored[-1].id], ARMS.validate_json(stored[-1].arms)


def experiment_name(experiment: int) -> str:
    return f"{experiment:016x}"


def _tabulate(totals: list[tuple], arms: int, is_success: Callable[[str], bool], size: int) -> Array:
    """(3, arms, size): lists, events and weight. With no arms there is one row, which holds everything."""
    table = np.zeros((3, max(arms, 1), size))
    wanted = {kind: is_success(kind) for kind in {kind for _, kind, *_ in totals}}
    for arm, kind, column, count, weight in totals:
        if kind == LISTS:
            table[0, arm if arms else 0, column] += count
        elif wanted[kind]:
            table[1:, arm if arms else 0, column] += count, weight
    return table


def _by_period(
    totals: list[tuple], arms: int, is_success: Callable[[str], bool], period: Period
) -> list[list[PeriodFigures]]:
    times = np.array([day * DAY for _, _, day, *_ in totals], float)
    starts, columns = np.unique(period_starts(times, period), return_inverse=True)
    merged = [(arm, kind, column, *sums) for (arm, kind, _, *sums), column in zip(totals, columns, strict=True)]
    table = _tabulate(merged, arms, is_success, len(starts))
    return [
        [PeriodFigures(**_figures(sums), start=format_time(start)) for start, sums in zip(starts, own.T, strict=True)]
        for own in table.transpose(1, 0, 2)
    ]


def _figures(sums: Array) -> dict:
    lists, events, weight = sums.tolist()
    return {"lists": round(lists), "events": round(events), "weight": weight, "rate": events / lists if lists else 0.0}


def _advice(names: list[str | None], lifts: list[statistics.Lift], best: int | None) -> str:
    if len(names) < 2:
        return "There is nothing to compare. Give the scenario two arms to start an experiment."
    if best == 0:
        return f"You can decide: the control, {names[0]}, does better than every other arm."
    if best is not None and (interval := lifts[best].interval):
        return f"You can decide: {names[best]}'s rate is at least {interval[0]:.1%} above that of {names[0]}."
    intervals = [lift.interval for lift in lifts[1:] if lift.interval]
    if len(intervals) == len(lifts) - 1 and all(high < NEGLIGIBLE_LIFT for _, high in intervals):
        return f"You can stop: no arm is better than {names[0]} by more than {NEGLIGIBLE_LIFT:.0%}."
    return "Too early to decide: the differences so far could be chance. Looking again later does no harm."
