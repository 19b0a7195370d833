"""Dynamic batching: users who wait for a fresh list at the same time are scored together.

A batch is many short array operations, between which a thread and the event loop would keep handing each other the
interpreter's lock. So it runs on the loop while batches are quick, and in a thread otherwise.

A batch and a commit each have a fixed cost of about three requests. Under mixed traffic the two therefore keep in step:
the loop reads all that has arrived, starts the commit of the writes, scores the lists while Postgres works, and answers
both together. Answering the lists first would starve the writer's thread of the interpreter's lock.
"""

import asyncio
import time
from collections.abc import Callable, Sized
from typing import NamedTuple, Protocol

from app import limits
from app.data.rows import Mask
from app.errors import Unavailable
from app.models.base import Scored
from app.serving.offload import Offload

SCORED_TOGETHER = 32
IDLE_TURNS = 4  # of the event loop: enough for replies to leave, and for the next requests to be read
QUICK_SECONDS = 0.01  # of processor time for a batch


class Writes(Protocol):
    def begin_commit(self) -> None: ...

    async def wait_for_commit(self) -> None: ...


async def gather(waiting: Sized, enough: int) -> None:
    """Let the event loop turn until no more requests join those that are `waiting`."""
    idle = 0
    while idle < IDLE_TURNS:
        before = len(waiting)
        await asyncio.sleep(0)
        idle = 0 if before < len(waiting) < enough else idle + 1


class _Waiting(NamedTuple):
    user: int
    eligible: Mask | None
    slow: bool
    result: "asyncio.Future[Scored]"


class Batcher:
    """Only the event loop may call it. Nobody joins a batch that has started, so a list follows its user's writes."""

    def __init__(self, score: Callable[[list[int], Mask | None], list[Scored]]) -> None:
        self._score = score
        self._waiting: list[_Waiting] = []
        self._draining: asyncio.Task[None] | None = None
        self._was_quick = False

    def submit(
        self, thread: Offload, writes: Writes, user: int, eligible: Mask | None, slow: bool
    ) -> "asyncio.Future[Scored]":
        """A batch that holds a `slow` user goes to the thread, as does the first."""
        if len(self._waiting) >= limits.QUEUED_COMPUTATIONS:
            raise Unavailable("More lists are waiting than the server can score. Try again shortly.")
        loop = asyncio.get_running_loop()
        self._waiting.append(waiting := _Waiting(user, eligible, slow, loop.create_future()))
        self._draining = self._draining or loop.create_task(self._drain(thread, writes))
        return waiting.result

    async def _drain(self, thread: Offload, writes: Writes) -> None:
        try:
            while self._waiting:
                await gather(self._waiting, SCORED_TOGETHER)
                writes.begin_commit()
                batch, self._waiting = self._waiting[:SCORED_TOGETHER], self._waiting[SCORED_TOGETHER:]
                quick = self._was_quick and not any(waiting.slow for waiting in batch)
                try:
                    lists = self._score_by_mask(batch) if quick else await thread(self._score_by_mask, batch)
                except Exception as error:  # Each request reports it.
                    for waiting in _unanswered(batch):
                        waiting.result.set_exception(error)
                else:
                    if len(self._waiting) < SCORED_TOGETHER:
                        await writes.wait_for_commit()
                    for waiting in _unanswered(batch):
                        waiting.result.set_result(lists[waiting.user, id(waiting.eligible)])
        finally:
            self._draining = None

    def _score_by_mask(self, batch: list[_Waiting]) -> dict[tuple[int, int], Scored]:
        lists: dict[tuple[int, int], Scored] = {}
        started = time.thread_time()
        for identity, mask in {id(waiting.eligible): waiting.eligible for waiting in batch}.items():
            users = list({waiting.user for waiting in batch if waiting.eligible is mask})
            lists |= {(user, identity): scored for user, scored in zip(users, self._score(users, mask), strict=True)}
        self._was_quick = time.thread_time() - started < QUICK_SECONDS
        return lists


def _unanswered(batch: list[_Waiting]) -> list[_Waiting]:
    """Less those whose request was cancelled."""
    return [waiting for waiting in batch if not waiting.result.done()]
