"""Prometheus metrics. Labels name routes, never ids."""

import os
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, disable_created_metrics, multiprocess
from prometheus_client.core import GaugeMetricFamily

from app.errors import Unavailable
from app.serving.runtime import Runtime
from app.store import jobs
from app.store.database import Connection

BUCKET_SECONDS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30)
METHODS = {"GET", "POST", "DELETE"}

disable_created_metrics()
REQUESTS = Histogram(
    "kith_request_seconds", "Time to answer.", ("route", "method", "status"), buckets=BUCKET_SECONDS, registry=None
)
FALLBACKS = Counter(
    "kith_fallback_lists", "Pages that popularity filled, wholly or in part.", ("route",), registry=None
)


def observe(route: Any, method: str, status: int, seconds: float) -> None:
    _series(route.path if route else "other", method if method in METHODS else "other", status).observe(seconds)


@cache
def _series(*labels: Any) -> Histogram:
    return REQUESTS.labels(*labels)


def request_metrics() -> list[Metric]:
    """Of all the processes that `kith serve` started."""
    several = "PROMETHEUS_MULTIPROC_DIR" in os.environ
    collectors: list[Any] = (
        [multiprocess.MultiProcessCollector(CollectorRegistry())] if several else [REQUESTS, FALLBACKS]
    )
    return [metric for collector in collectors for metric in collector.collect()]


async def job_metrics(runtime: Runtime) -> list[Metric]:
    """Empty while Postgres is down."""
    gauges = (
        ("kith_failed_refreshes", "Refreshes that have failed since the last that did not.", jobs.count_failures),
        ("kith_waiting_jobs", "Refreshes and evaluations that wait for the worker.", jobs.count_waiting),
        ("kith_worker_up", "Whether a worker is running.", jobs.worker_is_running),
    )

    def read(db: Connection) -> list[Metric]:
        return [GaugeMetricFamily(name, description, measure(db)) for name, description, measure in gauges]

    try:
        return await runtime.query(read) if runtime.connected else []
    except Unavailable:
        return []


class Metrics:
    def __init__(self, runtime: Runtime, stored: list[Metric]) -> None:
        """`stored` are those that were read from Postgres."""
        self._runtime, self._stored = runtime, stored

    def collect(self) -> Iterator[Metric]:
        yield from request_metrics()
        yield from self._stored
        state = self._runtime.state
        yield GaugeMetricFamily("kith_database_up", "Whether Postgres answers.", self._runtime.connected)
        yield GaugeMetricFamily("kith_generation", "The serving generation.", state.generation)
        yield GaugeMetricFamily("kith_last_write", "The number of the last write applied.", state.clock)
        queued = GaugeMetricFamily("kith_queued", "Records or tasks that wait in this process.", labels=["queue"])
        for name, depth in self._runtime.queued.items():
            queued.add_metric([name], depth)
        yield queued
        if state.manifest:
            age = time.time() - state.manifest.now
            yield GaugeMetricFamily("kith_generation_age_seconds", "Time since its snapshot.", age)
            yield GaugeMetricFamily("kith_refresh_seconds", "Time that it took to make.", state.manifest.seconds)
