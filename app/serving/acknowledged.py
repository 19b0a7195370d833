"""The last write and generation that a process on this host has acknowledged, so that none answers from before."""

import fcntl
import mmap
import os
from pathlib import Path

FILE_VARIABLE = "_KITH_ACKNOWLEDGED"
"""Set by `kith serve` when it starts several processes."""
WRITE, GENERATION = 0, 1
SIZE = 16


class Acknowledged:
    def __init__(self) -> None:
        path = os.environ.get(FILE_VARIABLE)
        self._descriptor = os.open(path, os.O_RDWR) if path else -1
        self.numbers = memoryview(mmap.mmap(self._descriptor, SIZE)).cast("q")

    @staticmethod
    def create(path: Path) -> None:
        path.write_bytes(bytes(SIZE))

    def advance(self, which: int, number: int) -> None:
        """Called on the event loop only, so the lock is against other processes."""
        if self._descriptor >= 0 and number > self.numbers[which]:
            fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            self.numbers[which] = max(number, self.numbers[which])
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)
