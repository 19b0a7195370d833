"""Where work goes that is too slow for the event loop."""

import asyncio
import multiprocessing
import os
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from app import limits
from app.errors import Unavailable
from app.processes import work_in_background

Result = TypeVar("Result")
IDLE_SECONDS = 60


class Offload:
    """An executor with a bounded queue."""

    def __init__(self) -> None:
        self.pending = 0

    def _executor(self) -> Executor:
        raise NotImplementedError

    async def __call__(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self.pending >= limits.QUEUED_COMPUTATIONS:
            raise Unavailable("The server has more work waiting than it can take. Try again shortly.")
        self.pending += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._executor(), function, *arguments)
        finally:
            self.pending -= 1


class OnThreads(Offload):
    def __init__(self, count: int, name: str) -> None:
        super().__init__()
        self._threads = ThreadPoolExecutor(count, name)

    def _executor(self) -> Executor:
        return self._threads

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)


class InSubprocesses(Offload):
    """At low priority. The processes end, and give their memory back, when they have been idle for a while."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self._count = count
        self._processes: ProcessPoolExecutor | None = None
        self._idle: asyncio.TimerHandle | None = None

    def _executor(self) -> Executor:
        if self._processes is None:
            context = multiprocessing.get_context("spawn")
            self._processes = ProcessPoolExecutor(self._count, context, work_in_background, (os.getpid(),))
        return self._processes

    async def __call__(self, function: Callable[..., Result], *arguments: Any) -> Result:
        if self._idle:
            self._idle.cancel()
        processes = self._executor()
        try:
            return await super().__call__(function, *arguments)
        except BrokenProcessPool:
            if processes is self._processes:
                self.close()
            raise Unavailable("The process that did this work died, perhaps for lack of memory.") from None
        finally:
            if not self.pending:
                self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.close)

    def close(self) -> None:
        if self._processes:
            running = list(self._processes._processes.values())  # There is no public way to stop them before 3.14.
            self._processes.shutdown(wait=False, cancel_futures=True)
            for process in running:
                process.kill()
            self._processes = None
