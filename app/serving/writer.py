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
from typing import Any, NamedTuple

from app import limits
from app.errors import Unavailable
from app.serving.batching import gather
from app.serving.follower import Follower
from app.store import log, replies
from app.store.audit import AUDITED_KINDS
from app.store.batch import Batch, join
from app.store.database import Database, commit_and_chain
from app.store.numbering import Numbering
from app.store.writes import count_outcomes, save

Action = Callable[[log.Write], Any]
RECORDS_A_COMMIT = 20_000
REMEMBERED_IDS = 300_000
HELD_SECONDS = 0.02
STOP_SECONDS = 10
GATHERED_REQUESTS = 256
AWAITED_REQUESTS, AWAITED_SECONDS = 6, 0.004
"""Lists that have just been scored wait at most so long for a commit of at least so many requests."""


class Caller(NamedTuple):
    name: str = ""
    """For the audit."""
    retry: replies.Retry | None = None


NO_CALLER = Caller()


@dataclass(eq=False)
class Request:
    work: Batch | Action
    """A batch shares one statement with others of its kind and fields."""
    size: int
    caller: Caller
    done: asyncio.Future[Any]
    outcome: Any = None


class Writer:
    def __init__(self, database: Database, follower: Follower) -> None:
        """The follower absorbs each write before any of its requests is answered."""
        self._database, self._follower = database, follower
        self._arrived: list[Request] = []  # The thread gets these when it has answered all that it has.
        self._waiting: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._unanswered = 0  # of the thread's requests
        self._idle = asyncio.Event()
        self._idle.set()
        self._gathering: asyncio.Task[None] | None = None
        self.queued_records = 0
        self._numbering = Numbering(REMEMBERED_IDS, self._follower.recall)
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._thread.start()

    def stop(self) -> None:
        self._waiting.put(None)
        self._thread.join(STOP_SECONDS)

    def save(self, batches: Sequence[Batch], caller: Caller, check: Action | None) -> asyncio.Future[dict[str, int]]:
        """Store all of these or none, unless `check` raises. Counts the records of each outcome."""
        joinable = len(batches) == 1 and not (caller.retry or check or batches[0].kind in AUDITED_KINDS)
        work = batches[0] if joinable else partial(self._save_each, batches=batches, check=check)
        return self._submit(work, sum(map(len, batches)), caller)

    def act(self, action: Action, caller: Caller, size: int) -> asyncio.Future[Any]:
        """Run an action within a write. It may be run a second time, after a rollback."""
        return self._submit(action, size, caller)

    def begin_commit(self) -> None:
        """Of the requests that have arrived, unless another is under way."""
        if self._arrived and not self._unanswered:
            self._unanswered = len(self._arrived)
            self._idle.clear()
            for request in self._arrived:
                self._waiting.put(request)
            self._arrived.clear()

    async def wait_for_commit(self) -> None:
        if self._unanswered >= AWAITED_REQUESTS:
            with suppress(TimeoutError):
                async with asyncio.timeout(AWAITED_SECONDS):
                    await self._idle.wait()

    def _submit(self, work: Batch | Action, size: int, caller: Caller) -> asyncio.Future[Any]:
        if self.queued_records + size > limits.QUEUED_RECORDS:
            raise Unavailable(
                f"More than {limits.QUEUED_RECORDS:,} records are waiting to be written. Try again shortly."
            )
        request = Request(work, size, caller, self._loop.create_future())
        self.queued_records += size
        self._arrived.append(request)
        self._gathering = self._gathering or self._loop.create_task(self._gather_arrivals())
        return request.done

    async def _gather_arrivals(self) -> None:
        while self._arrived:
            await self._idle.wait()
            await gather(self._arrived, GATHERED_REQUESTS)
            self.begin_commit()
        self._gathering = None

    def _run(self) -> None:
        while group := self._take():
            self._commit(group, partial(self._take, HELD_SECONDS))

    def _take(self, patience: float | None = None) -> list[Request]:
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
            with self._database.begin() as db:
                while group:
                    self._perform(write := log.tick(db, keep_changes=True), group)
                    commit_and_chain(db)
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
            if request.done.cancelled():  # It has been refused, since the database did not answer.
                continue
            work, (write.by, retry) = request.work, request.caller
            if isinstance(work, Batch):
                alike[work.kind, frozenset(work.columns)].append((request, work))
            else:
                request.outcome = replies.once(write.db, retry, partial(work, write)) if retry else work(write)
        for pairs in alike.values():
            requests, batches = zip(*pairs, strict=True)
            sizes = [request.size for request in requests]
            # Should a key clash after all, the group fails, and `_commit` upserts each request alone.
            new_keys = len(group) > 1 and all(batch.stamped for batch in batches)
            outcomes = save(write, self._numbering, join(batches, sizes), new_keys=new_keys).tolist()
            for request, (start, end) in zip(requests, pairwise(accumulate(sizes, initial=0)), strict=True):
                request.outcome = count_outcomes(outcomes[start:end])

    def _save_each(self, write: log.Write, batches: Sequence[Batch], check: Action | None) -> dict[str, int]:
        if check:
            check(write)
        return count_outcomes(
            [outcome for batch in batches for outcome in save(write, self._numbering, batch).tolist()]
        )

    def _answer(self, group: list[Request]) -> None:
        self._unanswered -= len(group)
        if not self._unanswered:
            self._idle.set()
        for request in group:
            self.queued_records -= request.size
            if request.done.cancelled():
                continue
            if isinstance(request.outcome, Exception):
                request.done.set_exception(request.outcome)
            else:
                request.done.set_result(request.outcome)
