"""The reciprocity histogram and the mixture fitted to it, on one scale.

Heights go by the square root, as in Tukey's rootogram: on a linear scale, the few spammers would not show.
"""

from typing import NamedTuple

import numpy as np

from app.api.spam import Component, MixtureReport
from app.data.rows import Array
from app.models.spam.beta import Beta

POINTS = np.linspace(0.0025, 0.9975, 200)
HEADROOM = 1.15


class Plot(NamedTuple):
    top: int
    """The senders per bin at the top of the plot. A component that is narrower than a bin may peak above it."""
    bars: list[float]
    components: list[str]
    total: str
    """Curves are SVG points in a unit square, with y upwards."""


def plot_mixture(report: MixtureReport) -> Plot:
    top = _round_up(HEADROOM * max(1, *(each.count for each in report.histogram)))
    curves = [_density(component) * report.senders / len(report.histogram) / top for component in report.components]
    bars = [(each.count / top) ** 0.5 for each in report.histogram]
    return Plot(top, bars, [_points(curve) for curve in curves], _points(np.sum(curves, axis=0)) if curves else "")


def _density(component: Component) -> Array:
    return component.share * np.exp(Beta().log_density(POINTS, np.array([component.alpha, component.beta])))


def _points(heights: Array) -> str:
    return " ".join(f"{x:.4f},{y:.4f}" for x, y in zip(POINTS, np.sqrt(np.minimum(heights, 2)), strict=True))


def _round_up(count: float) -> int:
    """To a number that reads well on an axis, as does its quarter, which stands halfway up."""
    step = max(4, 4 * 10 ** int(np.log10(count)) // 10)
    return int(np.ceil(count / step)) * step
