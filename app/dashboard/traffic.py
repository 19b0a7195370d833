"""The API's request rate and latency, from the histogram that /metrics serves."""

import time
from collections import deque
from typing import NamedTuple

import numpy as np

from app.api.metrics import BUCKET_SECONDS, request_metrics
from app.data.rows import Array

WINDOW_SECONDS = 60
SHORTEST_WINDOW_SECONDS = 4
BUSIEST_ROUTES = 6
CHORES = ("/v1/models", "/v1/import", "/v1/export")
"""These take as long as their job or their file does, which says nothing of the latency that an app sees."""


class Load(NamedTuple):
    """Of some requests: how many took at most each of BUCKET_SECONDS, then how many there were, and how many failed."""

    counts: Array

    @property
    def requests(self) -> int:
        return int(self.counts[-2])

    @property
    def failures(self) -> int:
        return int(self.counts[-1])

    def latency(self, share: float) -> float | None:
        """The seconds within which this share was answered, interpolated in its bucket as Prometheus does."""
        if not self.requests:
            return None
        return float(np.interp(share * self.requests, [0, *self.counts[:-2]], [0, *BUCKET_SECONDS]))


class Report(NamedTuple):
    recent: Load
    seconds: float
    routes: list[tuple[str, Load]]
    """The busiest, since the server started."""


class Traffic:
    """The histogram only ever adds up, so what is recent is the difference from an earlier look at it."""

    def __init__(self) -> None:
        self._looks = deque([(time.monotonic(), _total(read_routes()))])

    def report(self, routes: dict[str, Array], now: float) -> Report:
        """Over the last minute; or, if nobody was looking then, since the last look."""
        looks, total = self._looks, _total(routes)
        while len(looks) > 1 and now - looks[0][0] > WINDOW_SECONDS and now - looks[1][0] >= SHORTEST_WINDOW_SECONDS:
            looks.popleft()
        then, before = looks[0]
        looks.append((now, total))
        busiest = sorted(((name, Load(counts)) for name, counts in routes.items()), key=lambda pair: -pair[1].requests)
        return Report(Load(total - before), max(now - then, 1), busiest[:BUSIEST_ROUTES])


def read_routes() -> dict[str, Array]:
    """A Load's counts for each route under /v1, CHORES aside."""
    routes: dict[str, Array] = {}
    for sample in (sample for metric in request_metrics() for sample in metric.samples):
        labels = sample.labels
        if "le" in labels and labels["route"].startswith("/v1/") and not labels["route"].startswith(CHORES):
            counts = routes.setdefault(f"{labels['method']} {labels['route']}", np.zeros(len(BUCKET_SECONDS) + 2))
            counts[np.searchsorted(BUCKET_SECONDS, float(labels["le"]))] += sample.value
            if labels["le"] == "+Inf" and int(labels["status"]) >= 500:
                counts[-1] += sample.value
    return routes


def _total(routes: dict[str, Array]) -> Array:
    return sum(routes.values(), np.zeros(len(BUCKET_SECONDS) + 2))
