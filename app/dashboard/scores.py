"""Hold-out scores, arranged as one chart for each task."""

from datetime import datetime
from typing import NamedTuple

from app.api.operations import Models
from app.models.base import Score
from app.models.registry import TASKS

HEADLINES = {"ndcg": "NDCG@10", "rmse": "RMSE", "f1": "F1"}
"""A task is charted by the first of these that it measures."""
MIN_COVERAGE = 0.5
"""An error over fewer of the cases says more about which cases the model answers than about how well."""


class Bar(NamedTuple):
    model: str
    score: float
    coverage: float
    """The share of the cases that the model answered."""

    @property
    def is_comparable(self) -> bool:
        return self.coverage >= MIN_COVERAGE


class Chart(NamedTuple):
    task: str
    metric: str
    lower_is_better: bool
    bars: list[Bar]
    """Best first, and last those that are not comparable."""
    cases: int
    evaluated_at: datetime | None
    """None if the scores are those that the serving models measured as they were fitted."""


def score_charts(models: Models) -> list[Chart]:
    """From the last evaluation, which covers every model, or else from the last fit. Their hold-outs differ."""
    fitted, evaluation = [score for model in models.models for score in model.scores], models.evaluation
    charts = (
        (evaluation and _chart(task, evaluation.scores, evaluation.at)) or _chart(task, fitted, None) for task in TASKS
    )
    return [chart for chart in charts if chart]


def _chart(task: str, scores: list[Score], evaluated_at: datetime | None) -> Chart | None:
    scores = [score for score in scores if score.task == task and score.group == "all"]
    measured = {name.lower(): name for score in scores for name in score.metrics}
    headline = next((name for name in HEADLINES if name in measured), None)
    if headline is None:
        return None
    metric, lower_is_better = measured[headline], headline == "rmse"
    figures = {score.model: score.metrics for score in scores if metric in score.metrics}
    # For a list, `coverage` is the share of the catalogue that is recommended, which is another matter.
    bars = [
        Bar(name, each[metric], each.get("coverage", 1) if lower_is_better else 1) for name, each in figures.items()
    ]
    bars.sort(key=lambda bar: (not bar.is_comparable, bar.score if lower_is_better else -bar.score))
    return Chart(task, HEADLINES[headline], lower_is_better, bars, max(score.cases for score in scores), evaluated_at)
