"""Deadlines for requests that wait on Postgres. A frozen server keeps its connections open, so none would ever fail."""

import asyncio
import threading
import time
from collections.abc import Awaitable
from contextlib import suppress
from typing import TypeVar

from app.errors import KithError, Unavailable
from app.store.database import Database

Result = TypeVar("Result")
PING_SECONDS = 0.5
QUERY_PATIENCE_SECONDS = 10.0
READ_PATIENCE_SECONDS = 1.0
"""After this, lists are served from the state as it is."""


class Watchdog:
    """A long statement on a server that still answers pings has no deadline."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._unanswered_since: float | None = None
        self._waiting: dict[asyncio.Future, float] = {}
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._ping, name="watchdog", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    @property
    def silence(self) -> float:
        """For how many seconds Postgres has not answered."""
        since = self._unanswered_since
        return 0.0 if since is None else time.monotonic() - since

    def require_answers(self) -> None:
        if self.silence > QUERY_PATIENCE_SECONDS:
            raise Unavailable("The database does not answer. Try again shortly.")

    async def guard(self, work: Awaitable[Result], patience: float | None = None) -> Result:
        """The work's result, unless Postgres stays silent for `patience`. Work that has not begun is then dropped."""
        future = asyncio.ensure_future(work)
        self._waiting[future] = patience or QUERY_PATIENCE_SECONDS
        try:
            return await future
        except asyncio.CancelledError:
            if future in self._waiting:  # It is the request that was cancelled.
                raise
            raise Unavailable(
                "The database does not answer. A write may still be committed: repeat it, with its Idempotency-Key."
            ) from None
        finally:
            self._waiting.pop(future, None)

    async def expire(self) -> None:
        silence = self.silence
        for future in [future for future, patience in self._waiting.items() if silence > patience]:
            del self._waiting[future]
            future.cancel()

    def _ping(self) -> None:
        while not self._stopping.wait(PING_SECONDS):
            self._unanswered_since = self._unanswered_since or time.monotonic()
            with suppress(KithError), self._database.session() as session:
                while not self._stopping.is_set():
                    session.execute("SELECT")
                    self._unanswered_since = None
                    self._stopping.wait(PING_SECONDS)
                    self._unanswered_since = time.monotonic()
