"""Where the parts of a refresh run: on this machine's threads, or on a Dask cluster."""

import math
import pickle
import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from app.data.rows import Array
from app.errors import KithError
from app.models.base import Part, Result, Shared, Workers
from app.settings import Settings

SENT_APART_BYTES = 2**20
TASKS_A_THREAD = 8
"""A task costs the scheduler milliseconds, so many parts go in runs. So many runs still end at about the same time."""


class Pool(Workers):
    def each(
        self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Result]:
        """As `map`, but yielding the results, in order, while later parts still run."""
        raise NotImplementedError

    def map(self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]) -> list[Result]:
        return list(self.each(function, shared, parts))


@dataclass(frozen=True)
class Threads(Pool):
    count: int

    def each(
        self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Result]:
        with ThreadPoolExecutor(self.count) as threads:
            yield from threads.map(partial(function, shared), parts)


@dataclass(frozen=True)
class Cluster(Pool):
    """The scheduler keeps what is shared, so a part whose machine dies is run again on another."""

    scheduler: str
    client: Any = None
    """None in a copy on one of the cluster's machines, where a part may have parts of its own."""
    sent: dict[tuple[int, int], tuple[Array, Any]] = field(default_factory=dict)
    """The large arrays that the cluster has, by address and size. Each is held, so that its address is not reused."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Cluster, (self.scheduler,)

    def each(
        self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Result]:
        if not (parts := list(parts)):
            return
        # A part that waits for its own parts gives up its slot meanwhile.
        with nullcontext(self.client) if self.client else _dask().worker_client() as client:
            remote = self._send(shared) if self.client else client.submit(_unwrap, _Opaque(shared), pure=False)
            size = math.ceil(len(parts) / (TASKS_A_THREAD * max(sum(client.nthreads().values()), 1)))
            runs = [_Opaque(parts[first : first + size]) for first in range(0, len(parts), size)]
            futures = [client.submit(_call, function, remote, run, pure=False) for run in runs]
            while futures:
                yield from futures.pop(0).result()

    def _send(self, shared: Any) -> Any:
        """The future of a value, whose large arrays, such as the records, travel once for all the stages."""
        arrays = []

        def keep_inside(buffer: pickle.PickleBuffer) -> bool:
            array = np.frombuffer(buffer.raw(), np.uint8)
            if array.nbytes < SENT_APART_BYTES:
                return True
            key = array.ctypes.data, array.nbytes
            if key not in self.sent:
                self.sent[key] = array, self.client.submit(_unwrap, _Opaque(array), pure=False)
            arrays.append(self.sent[key][1])
            return False

        outline = pickle.dumps(shared, protocol=5, buffer_callback=keep_inside)
        return self.client.submit(_assemble, outline, *arrays, pure=False)


class _Opaque:
    """Keeps Dask from taking a value apart in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> Any:
    return wrapped.value


def _assemble(outline: bytes, *arrays: Array) -> Any:
    """Kernels are compiled for writable arrays."""
    return pickle.loads(outline, buffers=[np.require(array, requirements="W") for array in arrays])


def _call(function: Callable[[Any, Any], Any], shared: Any, parts: _Opaque) -> list[Any]:
    return [function(shared, part) for part in parts.value]


def _dask() -> Any:
    try:
        import distributed
    except ImportError:
        raise KithError("KITH_DASK_SCHEDULER needs Kith's `cluster` extra. Install it, or unset this.") from None
    warnings.filterwarnings("ignore", "Sending large graph")  # What Dask advises instead dies with its machine.
    return distributed


@contextmanager
def open_pool(settings: Settings) -> Iterator[Pool]:
    if settings.dask_scheduler:
        with _dask().Client(settings.dask_scheduler, set_as_default=False) as client:
            yield Cluster(settings.dask_scheduler, client)
    else:
        yield Threads(settings.threads)
