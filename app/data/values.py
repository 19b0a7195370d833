"""How single values are spelled outside Kith."""

import math
import re
from datetime import UTC, datetime, timedelta

NO_CONTROL_CHARACTERS = r"^[^\x00-\x1f\x7f-\x9f]*$"
MILLISECONDS_ABOVE = 1e11
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST = (datetime(1, 1, 2, tzinfo=UTC) - EPOCH).total_seconds()
LATEST = (datetime(9999, 12, 31, 23, 59, 59, tzinfo=UTC) - EPOCH).total_seconds()
_DIGITS = re.compile(r"-?\d+(\.\d+)?", re.ASCII)


def parse_time(value: object) -> float:
    """Unix seconds for an ISO 8601 time (UTC if it has no zone), or for Unix seconds or milliseconds."""
    if isinstance(value, str) and not _DIGITS.fullmatch(value):
        try:
            moment = datetime.fromisoformat(value.upper())
        except ValueError:
            raise ValueError("should be an ISO 8601 time such as 2024-03-01T08:00:00Z, or Unix seconds") from None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH).total_seconds()
    elif isinstance(value, str | int | float) and not isinstance(value, bool):
        seconds = float(str(value))  # Through text, an integer of any size is at worst infinite.
        seconds = seconds / 1000 if seconds > MILLISECONDS_ABOVE else seconds
    else:
        raise ValueError("should be an ISO 8601 time or Unix seconds")
    if not EARLIEST <= seconds <= LATEST:
        raise ValueError("should lie between the years 1 and 9999")
    return seconds


def format_time(seconds: float) -> str | None:
    """RFC 3339 in UTC; None for an unknown time, and for never."""
    if math.isinf(seconds):
        return None
    return (EPOCH + timedelta(seconds=seconds)).isoformat().replace("+00:00", "Z")
