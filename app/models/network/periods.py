"""Calendar periods, in UTC. A week begins on Monday."""

from typing import Literal

import numpy as np

from app.data.rows import Array

Period = Literal["day", "week", "month", "quarter", "year"]

# numpy's unit, how many of it make a period, and how far into a period 1 January 1970 lies.
CALENDAR = {"day": ("D", 1, 0), "week": ("D", 7, 3), "month": ("M", 1, 0), "quarter": ("M", 3, 0), "year": ("Y", 1, 0)}


def period_starts(times: Array, period: Period, later: int = 0) -> Array:
    """For each known time, when its period began, or the one so many periods `later`. All in Unix seconds."""
    unit, length, offset = CALENDAR[period]
    units = np.floor(times).astype("datetime64[s]").astype(f"datetime64[{unit}]").astype(np.int64)
    starts = ((units + offset) // length + later) * length - offset
    return starts.astype(f"datetime64[{unit}]").astype("datetime64[s]").astype(np.float64)
