"""The API's request rate and latency, from the histogram that /metrics serves."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np

from app.api.metrics import BUCKET_SECONDS, request_metrics
from app.data.rows import Array

WINDOW_SECONDS = 60
MIN_WINDOW_SECONDS = 4
BUSIEST_ROUTES = 6
ANSWERED, REFUSED, FAILED = range(3)
"""Statuses under 400, 4xx and 5xx."""
SHAPE = (len(BUCKET_SECONDS) + 1, 3)
WRONG_KEY = "Any, without a valid key"
"""Stands for a route: the gate refuses these requests before it knows theirs."""
JOB_ROUTES = ("/v1/models", "/v1/import", "/v1/export")
"""These take as long as their job or their file does, which says nothing of the latency that an app sees."""


class RequestHistogram(NamedTuple):
    """Cumulative counts: the requests that took at most each of BUCKET_SECONDS, then all of them."""

    counts: Array
    """(buckets + 1, outcomes): the columns are ANSWERED, REFUSED and FAILED."""

    @property
    def requests(self) -> int:
        return int(self.counts[-1].sum())

    @property
    def refusals(self) -> int:
        return int(self.counts[-1, REFUSED])

    @property
    def failures(self) -> int:
        return int(self.counts[-1, FAILED])

    def latency(self, quantile: float) -> float | None:
        """A latency quantile in seconds, interpolated in its bucket as Prometheus does."""
        if not self.requests:
            return None
        return float(np.interp(quantile * self.requests, [0, *self.counts[:-1].sum(axis=1)], [0, *BUCKET_SECONDS]))


class TrafficReport(NamedTuple):
    recent: RequestHistogram
    seconds: float
    routes: list[tuple[str, RequestHistogram]]
    """The busiest, since the server started."""


class Traffic:
    """The histogram is cumulative, so recent traffic is its difference from an earlier sample."""

    def __init__(self) -> None:
        self._samples = deque([(time.monotonic(), _total(read_routes()))])

    def report(self, routes: dict[str, Array], now: float) -> TrafficReport:
        """Over the last minute; or since the last sample, if that is older."""
        samples, total = self._samples, _total(routes)
        while len(samples) > 1 and now - samples[0][0] > WINDOW_SECONDS and now - samples[1][0] >= MIN_WINDOW_SECONDS:
            samples.popleft()
        then, before = samples[0]
        samples.append((now, total))
        histograms = [(name, RequestHistogram(counts)) for name, counts in routes.items()]
        busiest = sorted(histograms, key=lambda pair: -pair[1].requests)
        return TrafficReport(RequestHistogram(total - before), max(now - then, 1), busiest[:BUSIEST_ROUTES])


def read_routes() -> dict[str, Array]:
    """The counts of a RequestHistogram for each route under /v1, except JOB_ROUTES."""
    routes: dict[str, Array] = {}
    for sample in (sample for metric in request_metrics() for sample in metric.samples):
        labels = sample.labels
        if "le" in labels and (route := _route_name(labels)):
            bucket = np.searchsorted(BUCKET_SECONDS, float(labels["le"]))
            outcome = {4: REFUSED, 5: FAILED}.get(int(labels["status"]) // 100, ANSWERED)
            routes.setdefault(route, np.zeros(SHAPE))[bucket, outcome] += sample.value
    return routes


def _route_name(labels: dict[str, str]) -> str | None:
    route = labels["route"]
    if route.startswith("/v1/"):
        return None if route.startswith(JOB_ROUTES) else f"{labels['method']} {route}"
    return WRONG_KEY if (route, labels["status"]) == ("other", "401") else None


def _total(routes: dict[str, Array]) -> Array:
    return sum(routes.values(), np.zeros(SHAPE))
