"""When a refresh is due though nobody asked for one."""

import math
from dataclasses import dataclass

QUIET_SECONDS = 3
LARGE_SHARE = 0.2
URGENT_PAUSE_SECONDS = 30
"""After an urgent refresh the next waits this long, or as long as that one took, so that erasures are batched."""
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 10, 900


@dataclass
class Schedule:
    """Times are seconds on any one clock."""

    longest_wait: float
    """0 means that only an urgent refresh starts by itself."""
    _changed_since: float = math.inf
    _last_write: tuple[int, float] = (-1, 0.0)
    _retry_at: float = 0.0
    _urgent: bool = False
    _next_urgent_at: float = -math.inf

    def due(self, now: float, last_write: int, changes: int, records: int, *, urgent: bool = False) -> bool:
        """The newest generation holds `records`, and `changes` have come since."""
        if last_write != self._last_write[0]:
            self._last_write = last_write, now
        self._changed_since = min(self._changed_since, now) if changes else math.inf
        self._urgent = urgent
        if now < self._retry_at:
            return False
        if urgent and now >= self._next_urgent_at:
            return True
        if not self.longest_wait or not changes:
            return False
        # After an import, there is no point in waiting once it has ended.
        settled = changes >= LARGE_SHARE * records and now - self._last_write[1] >= QUIET_SECONDS
        return settled or now - self._changed_since >= self.longest_wait

    def succeeded(self, started: float, now: float) -> None:
        self._changed_since, self._retry_at = started, 0.0
        if self._urgent:
            self._next_urgent_at = now + max(URGENT_PAUSE_SECONDS, now - started)

    def failed(self, now: float, in_a_row: int) -> None:
        if in_a_row:
            self._retry_at = now + min(FIRST_RETRY_SECONDS * 2 ** (in_a_row - 1), LAST_RETRY_SECONDS)
