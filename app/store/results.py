"""Counts of lists and of the events that they led to, by experiment, arm, day and bucket of users."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import Field, Kind, Type
from app.store import replies
from app.store.batch import as_parameter, given_sql
from app.store.log import Write
from app.store.schema import experiments, results

LISTS = ""
"""The kind under which lists are counted."""
Cell = tuple[int, int, int, int]
"""An experiment, an arm, a day since 1970, and a bucket of users."""
CREDIT = Field("credit", Type.JSON, "")
_ADD = (
    "INSERT INTO results SELECT (counted->>0)::bigint, (counted->>1)::int, (counted->>2)::int, (counted->>3)::int, "
    "counted->>4, sum({count}), sum((counted->>5)::float8) FROM {source} GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5 "
    "ON CONFLICT (experiment, day, kind, arm, bucket) "
    "DO UPDATE SET count = results.count + excluded.count, weight = results.weight + excluded.weight"
)


class Credit(NamedTuple):
    """One event, on the day of the list that led to it."""

    experiment: int
    arm: int
    day: int
    bucket: int
    kind: str
    weight: float


class StoredExperiment(NamedTuple):
    id: int
    scenario: str
    route: str
    arms: str
    started: datetime


def add_lists(
    db: Connection, retry: replies.Retry, definitions: Sequence[tuple[Any, ...]], lists: Mapping[Cell, int]
) -> None:
    """`definitions` hold the id, scenario, route and arms of each experiment in `lists`."""

    def add() -> bool:
        db.exec_driver_sql(
            "INSERT INTO experiments VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING", sorted(definitions)
        )
        rows = orjson.dumps([(*cell, LISTS, 0, count) for cell, count in lists.items()]).decode()
        source = "jsonb_array_elements(%s::jsonb) AS counted"
        db.exec_driver_sql(_ADD.format(count="(counted->>6)::bigint", source=source), (rows,))
        return True

    # An attempt that was given up may still be running.
    db.exec_driver_sql("SELECT pg_advisory_xact_lock(%s)", (int.from_bytes(retry.key[:7]),))
    replies.once(db, retry, add)


def add_credits(write: Write, kind: Kind, columns: Mapping[str, Any]) -> None:
    """Count the credited records whose key is new, before they are stored. A retry therefore counts once."""
    fields, key = [*(kind[name] for name in kind.key), CREDIT], ", ".join(f'"{name}"' for name in kind.key)
    same_key = " AND ".join(f'stored."{name}" = given."{name}"' for name in kind.key)
    source = (
        f"(SELECT DISTINCT ON ({key}) credit::jsonb AS counted FROM {given_sql(fields)} "
        f"WHERE NOT EXISTS (SELECT FROM {kind.name} AS stored WHERE {same_key})) AS new"
    )
    columns = {**columns, "credit": list(map(tuple, columns["credit"]))}
    parameters = tuple(as_parameter(field, columns[field.name]) for field in fields)
    write.db.exec_driver_sql(_ADD.format(count="1", source=source), parameters)


def list_experiments(db: Connection, scenario: str | None) -> list[StoredExperiment]:
    """Those of one scenario, or all, oldest first."""
    query = sa.select(experiments).order_by(experiments.c.started, experiments.c.id)
    found = db.execute(query if scenario is None else query.where(experiments.c.scenario == scenario))
    return [StoredExperiment(*row) for row in found]


def read_totals(db: Connection, ids: Sequence[int], days: range, by: str) -> list[tuple]:
    """The arm, the kind, the `bucket` or `day` that `by` names, the count and the weight."""
    groups = results.c.arm, results.c.kind, results.c[by]
    query = sa.select(*groups, sa.func.sum(results.c.count).cast(sa.BigInteger), sa.func.sum(results.c.weight))
    query = query.where(results.c.experiment.in_(ids), results.c.day >= days.start, results.c.day < days.stop)
    return [tuple(row) for row in db.execute(query.group_by(*groups))]
