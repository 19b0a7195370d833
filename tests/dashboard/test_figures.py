"""The numbers behind the tiles, charts and picture."""

import time
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array

from app.api import metrics
from app.api.operations import Evaluation, Model
from app.api.spam import Bin, Component
from app.dashboard.formats import duration, number, prose
from app.dashboard.graph_layout import lay_out
from app.dashboard.moderation.mixture import plot_mixture
from app.dashboard.scores import score_charts
from app.dashboard.traffic import Traffic, read_routes
from app.models.base import Score
from app.store import counts


def observe(count, seconds, status=200, path="/v1/anything"):
    for _ in range(count):
        metrics.observe(SimpleNamespace(path=path), "GET", status, seconds)


def test_traffic_counts_the_apis_requests_of_the_last_minute():
    observe(7, 3.0)
    start, traffic = time.monotonic(), Traffic()
    observe(91, 0.0007)
    observe(2, 0.07, status=503)
    observe(3, 0.0007, status=422)
    observe(4, 0.0007, status=401, path="other")
    observe(50, 1.0, path="/dashboard/status")
    observe(1, 40.0, path="/v1/models/refresh")

    first = traffic.report(read_routes(), start + 50)
    observe(10, 0.0007)
    second = traffic.report(read_routes(), start + 70)

    assert (first.recent.requests, first.recent.refusals, first.recent.failures, round(first.seconds)) == (
        100,
        7,
        2,
        50,
    )
    assert 0.0005 < first.recent.latency(0.5) < 0.001
    assert first.recent.latency(0.99) == pytest.approx(0.075)
    assert (second.recent.requests, round(second.seconds)) == (10, 20)
    assert traffic.report(read_routes(), start + 500).recent.latency(0.5) is None


def test_a_chart_takes_the_evaluation_where_there_is_one_and_puts_the_best_first():
    def score(task, model, group="all", **figures):
        return Score(task, model, group, 100, figures)

    fitted = [score("items", "auto", ndcg=0.3), score("items", "auto", "cold", ndcg=0.1), score("ratings", "x", rmse=9)]
    evaluated = [score("ratings", "katz", mae=0.1, rmse=1.1), score("ratings", "auto", rmse=0.8), score("ratings", "y")]
    evaluated.append(score("ratings", "rare", rmse=0.1, coverage=0.003))
    models = SimpleNamespace(
        models=[Model(task="items", name="auto", loaded=True, scores=fitted)],
        evaluation=Evaluation(at="2024-03-01T08:00:00Z", scores=evaluated),
    )

    items, ratings = score_charts(models)

    assert items.bars == [("auto", 0.3, 1)]
    assert ratings.bars == [("auto", 0.8, 1), ("katz", 1.1, 1), ("rare", 0.1, 0.003)]


def test_a_mixture_that_fits_exactly_runs_along_the_top_of_its_histogram():
    flat = Component(share=1, alpha=1, beta=1, mean=0.5, spam=False)
    bins = [Bin(low=k / 20, high=(k + 1) / 20, count=30) for k in range(20)]

    plot = plot_mixture(SimpleNamespace(senders=600, components=[flat], histogram=bins))

    assert {float(point.split(",")[1]) for point in plot.total.split()} == {round(bar, 4) for bar in plot.bars}
    assert plot.top * plot.bars[0] ** 2 == pytest.approx(30)


def test_the_layout_keeps_clusters_apart():
    clusters = np.arange(30) // 10
    links = (clusters[:, None] == clusters) ^ np.eye(30, dtype=bool)
    links[0, 10] = links[10, 0] = True

    points = lay_out(coo_array(links), clusters)

    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.diag(np.full(30, np.inf))
    assert (clusters[distances.argmin(axis=1)] == clusters).all()
    assert distances.min() > 0.1


def test_counts_are_exact_on_small_tables_and_close_on_large_ones(kith, monkeypatch):
    kith.write("ratings", *({"user": f"u{k % 100}", "item": f"i{k // 100}", "value": 3} for k in range(10_000)))
    kith.call("DELETE", "users/u0")

    def count():
        with kith.runtime.database.begin() as db:
            return counts.count_records(db)

    assert [count()[kind] for kind in ("ratings", "users", "tags")] == [(9_900, True), (99, True), (0, True)]
    monkeypatch.setattr(counts, "PAGES_READ", 20)
    assert count()["ratings"] == (pytest.approx(9_900, rel=0.05), False)


def test_figures_are_spelled_for_people():
    assert [number(value) for value in (None, 0, 99, 0.12345, 1234567)] == ["–", "0", "99", "0.123", "1,234,567"]
    assert [duration(value) for value in (0.00042, 0.25, 9.9, 150, 2e5)] == ["0.4 ms", "250 ms", "9 s", "2 min", "2 d"]


@settings(derandomize=True, deadline=None)
@given(st.text("`<>&\"' a/code"))
def test_a_message_yields_no_markup_but_code(message):
    assert prose(message).count("<") == 2 * (message.count("`") - message.count("`") // 2)
