"""Dynamic batching: users who wait for a fresh list at the same time are scored in one trip to a thread."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

from app import limits
from app.data.rows import Mask
from app.errors import Unavailable
from app.models.base import Scored
from app.serving.offload import Offload

SCORED_TOGETHER = 32


class _Waiting(NamedTuple):
    user: int
    eligible: Mask | None
    result: "asyncio.Future[Scored]"


class Batcher:
    """Only the event loop may call it. Nobody joins a batch that has started, so a list follows its user's writes."""

    def __init__(self, score: Callable[[list[int], Mask | None], list[Scored]]) -> None:
        self._score = score
        self._waiting: list[_Waiting] = []
        self._draining: asyncio.Task[None] | None = None

    def submit(self, thread: Offload, user: int, eligible: Mask | None) -> "asyncio.Future[Scored]":
        if len(self._waiting) >= limits.QUEUED_COMPUTATIONS:
            raise Unavailable("More lists are waiting than the server can score. Try again shortly.")
        loop = asyncio.get_running_loop()
        self._waiting.append(waiting := _Waiting(user, eligible, loop.create_future()))
        self._draining = self._draining or loop.create_task(self._drain(thread))
        return waiting.result

    async def _drain(self, thread: Offload) -> None:
        try:
            while batch := self._waiting[:SCORED_TOGETHER]:
                del self._waiting[:SCORED_TOGETHER]
                try:
                    lists = await thread(self._score_by_mask, batch)
                except Exception as error:  # Each request reports it.
                    for waiting in _unanswered(batch):
                        waiting.result.set_exception(error)
                else:
                    for waiting in _unanswered(batch):
                        waiting.result.set_result(lists[waiting.user, id(waiting.eligible)])
        finally:
            self._draining = None

    def _score_by_mask(self, batch: list[_Waiting]) -> dict[tuple[int, int], Scored]:
        lists: dict[tuple[int, int], Scored] = {}
        for identity, mask in {id(waiting.eligible): waiting.eligible for waiting in batch}.items():
            users = list({waiting.user for waiting in batch if waiting.eligible is mask})
            lists |= {(user, identity): scored for user, scored in zip(users, self._score(users, mask), strict=True)}
        return lists


def _unanswered(batch: list[_Waiting]) -> list[_Waiting]:
    """Less those whose request was cancelled."""
    return [waiting for waiting in batch if not waiting.result.done()]
