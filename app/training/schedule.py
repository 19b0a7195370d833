"""When a refresh is due though nobody asked for one."""

import math
from dataclasses import dataclass

from app.store.log import Clock

QUIET_SECONDS = 3
LARGE_SHARE = 0.2
FIRST_RETRY_SECONDS, LAST_RETRY_SECONDS = 10, 900


@dataclass
class Schedule:
    """Times are seconds on any one clock."""

    longest_wait: float
    """0 means that only an erasure starts a refresh."""
    _changed_since: float = math.inf
    _last_write: tuple[int, float] = (-1, 0.0)
    _retry_at: float = 0.0
    _retry_seconds: float = FIRST_RETRY_SECONDS

    def due(self, now: float, clock: Clock, served: int, changes: int, records: int) -> bool:
        """`served` is the last write in the newest generation, which holds `records`; `changes` have come since."""
        if clock.n != self._last_write[0]:
            self._last_write = clock.n, now
        self._changed_since = min(self._changed_since, now) if changes else math.inf
        if now < self._retry_at:
            return False
        if clock.erased > served:
            return True
        if not self.longest_wait or not changes:
            return False
        # After an import, there is no point in waiting once it has ended.
        settled = changes >= LARGE_SHARE * records and now - self._last_write[1] >= QUIET_SECONDS
        return settled or now - self._changed_since >= self.longest_wait

    def succeeded(self, started: float) -> None:
        self._changed_since, self._retry_seconds = started, FIRST_RETRY_SECONDS

    def failed(self, now: float) -> None:
        self._retry_at = now + self._retry_seconds
        self._retry_seconds = min(2 * self._retry_seconds, LAST_RETRY_SECONDS)
