"""The one thread through which a process writes. It commits all the requests that are waiting together."""

import asyncio
import queue
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from app import limits
from app.errors import Unavailable
from app.serving.follower import Follower
from app.store import log, replies
from app.store.batch import Batch, join
from app.store.database import Database
from app.store.numbering import Numbering
from app.store.writes import save

Action = Callable[[log.Write], Any]
RECORDS_A_COMMIT = 20_000
REMEMBERED_IDS = 300_000
HELD_SECONDS = 0.02


@dataclass(eq=False)
class Request:
    work: Sequence[Batch] | Action
    size: int
    retry_key: bytes | None
    done: asyncio.Future[Any]
    outcome: Any = None


class Writer:
    def __init__(self, database: Database, follower: Follower) -> None:
        """The follower absorbs each write before any of its requests is answered."""
        self._database, self._follower = database, follower
        self._waiting: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._queued_records = 0
        self._numbering = Numbering(REMEMBERED_IDS, self._follower.recall)
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    def stop(self) -> None:
        self._waiting.put(None)
        self._thread.join()

    async def save(self, batches: Sequence[Batch], retry_key: bytes | None = None) -> dict[str, int]:
        """Store all of these or none. Counts the records `written` and `skipped`."""
        return await self._submit(batches, sum(map(len, batches)), retry_key)

    async def act(self, action: Action, retry_key: bytes | None = None, size: int = 1) -> Any:
        """Run an action within a write. It may be run a second time, after a rollback."""
        return await self._submit(action, size, retry_key)

    async def _submit(self, work: Sequence[Batch] | Action, size: int, retry_key: bytes | None) -> Any:
        if self._queued_records + size > limits.QUEUED_RECORDS:
            raise Unavailable(
                f"More than {limits.QUEUED_RECORDS:,} records are waiting to be written. Try again shortly."
            )
        request = Request(work, size, retry_key, self._loop.create_future())
        self._queued_records += size
        self._waiting.put(request)
        return await request.done

    def _run(self) -> None:
        while group := self._gather():
            self._commit(group, partial(self._gather, HELD_SECONDS))

    def _gather(self, patience: float | None = None) -> list[Request]:
        """The next request and those that wait behind it. Empty if none comes in time, or the writer is to stop."""
        group: list[Request] = []
        size = 0
        with suppress(queue.Empty):
            while size < RECORDS_A_COMMIT:
                if (request := self._waiting.get(block=not group, timeout=patience)) is None:
                    self._waiting.put(None)
                    break
                group.append(request)
                size += request.size
        return group

    def _commit(self, group: list[Request], next_group: Callable[[], list[Request]] = list) -> None:
        """Commit and answer group after group on one connection, which costs a quarter of a commit to take."""
        committed = False
        try:
            with self._database.connect() as db:
                while group:
                    with db.begin():
                        self._perform(write := log.tick(db, keep_changes=True), group)
                    committed = True
                    self._follower.absorb(write)
                    self._loop.call_soon_threadsafe(self._answer, group)
                    group, committed = next_group(), False
        except Exception as error:  # It is raised again in the request that it belongs to.
            self._numbering = Numbering(REMEMBERED_IDS, self._follower.recall)
            for request in group:
                if committed or len(group) == 1 or isinstance(error, Unavailable):
                    request.outcome = error
                    self._loop.call_soon_threadsafe(self._answer, [request])
                else:
                    self._commit([request])

    def _perform(self, write: log.Write, group: list[Request]) -> None:
        alike: dict[Any, list[tuple[Request, Batch]]] = defaultdict(list)
        for request in group:
            work = request.work
            if not callable(work) and len(work) == 1 and request.retry_key is None:
                alike[work[0].kind, frozenset(work[0].columns)].append((request, work[0]))
                continue
            act = partial(work, write) if callable(work) else partial(self._save_each, write, work)
            request.outcome = replies.once(write.db, request.retry_key, act) if request.retry_key else act()
        for pairs in alike.values():
            requests, batches = zip(*pairs, strict=True)
            sizes = [request.size for request in requests]
            stored = save(write, self._numbering, join(batches, sizes)).tolist()
            for request, (start, end) in zip(requests, pairwise(accumulate(sizes, initial=0)), strict=True):
                request.outcome = _counts(sum(stored[start:end]), end - start)

    def _save_each(self, write: log.Write, batches: Sequence[Batch]) -> dict[str, int]:
        return _counts(sum(int(save(write, self._numbering, b).sum()) for b in batches), sum(map(len, batches)))

    def _answer(self, group: list[Request]) -> None:
        for request in group:
            self._queued_records -= request.size
            if request.done.cancelled():
                continue
            if isinstance(request.outcome, Exception):
                request.done.set_exception(request.outcome)
            else:
                request.done.set_result(request.outcome)


def _counts(written: int, sent: int) -> dict[str, int]:
    return {"written": written, "skipped": sent - written}
