"""Where the parts of a refresh run: on this machine's threads, or on a Dask cluster."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.errors import KithError
from app.models.base import Part, Result, Shared, Workers
from app.settings import Settings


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

    def each(
        self, function: Callable[[Shared, Part], Result], shared: Shared, parts: Iterable[Part]
    ) -> Iterator[Result]:
        if not (parts := list(parts)):
            return
        with self._client() as client:
            sent = client.submit(_unwrap, _Opaque(shared), pure=False)
            futures = [client.submit(_call, function, sent, _Opaque(part), pure=False) for part in parts]
            while futures:
                yield futures.pop(0).result()

    def _client(self) -> AbstractContextManager[Any]:
        try:
            import distributed
        except ImportError:
            raise KithError("KITH_DASK_SCHEDULER needs Kith's `cluster` extra. Install it, or unset this.") from None
        warnings.filterwarnings("ignore", "Sending large graph")  # What Dask advises instead dies with its machine.
        try:
            distributed.get_worker()
        except ValueError:
            return distributed.Client(self.scheduler, set_as_default=False)
        return distributed.worker_client()  # A part that has parts of its own gives up its place while it waits.


class _Opaque:
    """Keeps Dask from taking a value apart in search of tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _unwrap(wrapped: _Opaque) -> Any:
    return wrapped.value


def _call(function: Callable[[Any, Any], Any], shared: Any, part: _Opaque) -> Any:
    return function(shared, part.value)


def pool_for(settings: Settings) -> Pool:
    return Cluster(settings.dask_scheduler) if settings.dask_scheduler else Threads(settings.threads)
