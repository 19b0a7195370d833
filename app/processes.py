"""What Kith's processes do when they start."""

import ctypes
import gc
import math
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

PARENT_VARIABLE = "_KITH_PARENT"
"""Set by `kith serve` for the processes that it starts."""
BACKGROUND_NICENESS = 12
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


def end_with_parent(parent: int | None = None) -> None:
    """Exit when the parent does, even if it was killed. Nothing that a child leaves half done needs cleaning up."""
    parent = parent or int(os.environ.get(PARENT_VARIABLE, 0))

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.25)
        os._exit(1)

    if parent and parent != os.getpid():
        threading.Thread(target=watch, name="parent-watch", daemon=True).start()


def work_in_background(parent: int | None = None) -> None:
    """Leave the processor to the API whenever that wants it."""
    os.nice(BACKGROUND_NICENESS)
    end_with_parent(parent)


def release_memory() -> None:
    """Give freed memory back to the system. glibc keeps what each thread has freed, gigabytes after many refreshes."""
    gc.collect()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)


def use_one_blas_thread() -> None:
    """Kith spreads work over its own threads. This must run before numpy is imported; children inherit it."""
    os.environ.update(dict.fromkeys(("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"))


def limit_threads(count: int) -> None:
    """OpenMP and polars would each start a thread for every core of the host. Children inherit this."""
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS"), str(count)))


def usable_cores() -> int:
    """Those that this process may run on, or fewer under a container's CPU quota."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # There is no such file, or the quota is "max".
        quota, period = map(int, CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return cores


def require_system_libraries() -> None:
    """implicit's wheels for Linux use the system's OpenMP library."""
    if sys.platform == "linux":
        try:
            ctypes.CDLL("libgomp.so.1")
        except OSError:
            sys.exit("kith: the OpenMP library is missing. Install libgomp1 (Debian, Ubuntu) or libgomp (Fedora).")
