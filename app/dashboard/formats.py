"""Numbers, times and messages as people read them: the templates' filters."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from markupsafe import Markup

from app.data.values import format_time

MISSING = "–"
UNITS = (("d", 86400), ("h", 3600), ("min", 60), ("s", 1))


def number(value: float | None) -> str:
    """Whole from 100 up, and otherwise to three significant digits."""
    if value is None:
        return MISSING
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def score(value: float, best: float) -> str:
    """With as many decimals as the best of its list needs, so that the column lines up."""
    return f"{value:,.{0 if abs(best) >= 100 else 2 if abs(best) >= 1 else 4}f}"


def percent(share: float | None) -> str:
    """With a decimal where rounding would claim none or all."""
    if share is None:
        return MISSING
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def change(share: float) -> str:
    return f"{share:+.1%}".replace("-", "−")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    for unit, size in UNITS:
        if seconds >= size:
            return f"{seconds // size:,.0f} {unit}"
    return f"{seconds * 1000:.{0 if seconds >= 0.01 else 1}f} ms"


def ago(then: datetime | float) -> str:
    seconds = time.time() - (then.timestamp() if isinstance(then, datetime) else then)
    return f"{duration(seconds)} ago" if seconds >= 5 else "just now"


def moment(value: datetime | str | float | None) -> str:
    """To the minute, in UTC. Empty for an unknown time."""
    if isinstance(value, float):
        value = format_time(value)
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    return f"{value.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if value else ""


def plain(value: Any) -> str:
    """A field's or an attribute's value."""
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.15g}"
        case list():
            return ", ".join(map(plain, value))
        case dict():
            return "; ".join(f"{name}: {plain(each)}" for name, each in value.items())
    return str(value)


def prose(message: str) -> Markup:
    """One of Kith's messages, with what it has in `backticks` set as code."""
    parts = (Markup("<code>{}</code>").format(part) if k % 2 else part for k, part in enumerate(message.split("`")))
    return Markup().join(parts)


FILTERS: dict[str, Callable[..., Any]] = {
    each.__name__: each for each in (number, score, percent, change, duration, ago, moment, plain, prose)
}
