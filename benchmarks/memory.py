"""How much memory a server holds."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from benchmarks.service import Server


def memory_gib(server: Server) -> float:
    """Of all its processes, Postgres included, with shared pages counted once."""
    total, root = 0, psutil.Process(server.process.pid)
    for process in (root, *root.children(recursive=True)):
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 2**30


@contextmanager
def watching_memory(server: Server) -> Iterator[list[float]]:
    seen, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(3):
            seen.append(memory_gib(server))

    threading.Thread(target=watch, daemon=True).start()
    yield seen
    done.set()
