"""When to bring something up to date that readers compute from the live records."""

import asyncio
import threading
import time
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

Value = TypeVar("Value")

CPU_SHARE = 0.01
BURST_SECONDS = 0.05
MAX_LAG_SECONDS = 1.5
"""Short enough that three paced values, each computed from the one before, follow a write within five seconds."""


class Paced(Generic[Value]):
    """A cached value whose updates are rate-limited by a token bucket of CPU time.

    On a quiet server every change is seen by the next read. Under steady writes, changes are taken in batches: the
    updates use `CPU_SHARE` of a core, or as much more as keeps the value within `MAX_LAG_SECONDS`. A reader never waits
    for another's update, except for the first.
    """

    _value: Value

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._version: Hashable = None
        self._updated = time.monotonic()
        self._credit = BURST_SECONDS

    def get(self, version: Hashable, update: Callable[[], Value], is_slow: Callable[[], bool] | None = None) -> Value:
        """`version`, which is never None, changes whenever the value may.

        An update that `is_slow` does not hold up an event loop: it goes to a thread, while the old value serves.
        """
        first = self._version is None
        if version != self._version and (first or self._due()) and self._lock.acquire(blocking=first):
            if is_slow and not first and _on_event_loop() and is_slow():
                threading.Thread(target=self._update, args=(version, update), daemon=True).start()
            else:
                self._update(version, update)
        return self._value

    def _due(self) -> bool:
        waited = time.monotonic() - self._updated
        return waited >= MAX_LAG_SECONDS or self._credit + CPU_SHARE * waited > 0

    def _update(self, version: Hashable, update: Callable[[], Value]) -> None:
        """Releases the lock."""
        try:
            started, cpu = time.monotonic(), time.thread_time()
            self._value = update()
            if self._version is not None:  # The first update, which may load compiled code, is free.
                earned = min(self._credit + CPU_SHARE * (started - self._updated), BURST_SECONDS)
                self._credit = max(earned - (time.thread_time() - cpu), -CPU_SHARE * MAX_LAG_SECONDS)
            self._version, self._updated = version, started
        finally:
            self._lock.release()


def _on_event_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
