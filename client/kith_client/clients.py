"""The two clients. Their routes' methods are generated; here are their options, their lifetime and paging."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from typing import ParamSpec, Self

import httpx

from kith_client.connections import NO_PROXY, AsyncConnection, Connection, Options
from kith_client.generated.async_methods import AsyncMethods
from kith_client.generated.methods import Methods
from kith_client.values import Page, T

P = ParamSpec("P")
TIMEOUT_SECONDS = 60.0
RETRIES = 4


class Kith(Methods):
    """A client for one server. Make one and share it among threads, since it keeps its connections open.

    `url` and `key` default to KITH_URL and KITH_API_KEY. `timeout` is the seconds that one attempt may wait for the
    server, and `retries` the attempts after the first. Pass `http` for TLS, a proxy or a pool of your own; it stays
    yours to close.
    """

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        http: httpx.Client | None = None,
    ) -> None:
        options = Options.read(url, key, timeout, retries)
        self._owns_http = http is None
        super().__init__(Connection(http or httpx.Client(mounts=NO_PROXY), options))

    def with_options(self, *, timeout: float | None = None, retries: int | None = None) -> Self:
        """A client on the same connections, such as an impatient one for rendering pages."""
        return type(self)(**self._connection.options.changed(timeout, retries), http=self._connection.http)

    def paginate(self, method: Callable[P, Page[T]], /, *args: P.args, **kwargs: P.kwargs) -> Iterator[T]:
        """Every result of a list, as in `kith.paginate(kith.ratings.list, n=1000)`, where `n` is a page's size."""
        while True:
            page = method(*args, **kwargs)
            yield from page
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    def close(self) -> None:
        if self._owns_http:
            self._connection.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncKith(AsyncMethods):
    """`Kith` with methods to await, and the same arguments. Use one on one event loop."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
        http: httpx.AsyncClient | None = None,
    ) -> None:
        options = Options.read(url, key, timeout, retries)
        self._owns_http = http is None
        super().__init__(AsyncConnection(http or httpx.AsyncClient(mounts=NO_PROXY), options))

    def with_options(self, *, timeout: float | None = None, retries: int | None = None) -> Self:
        """A client on the same connections, such as an impatient one for rendering pages."""
        return type(self)(**self._connection.options.changed(timeout, retries), http=self._connection.http)

    async def paginate(
        self, method: Callable[P, Awaitable[Page[T]]], /, *args: P.args, **kwargs: P.kwargs
    ) -> AsyncIterator[T]:
        """Every result of a list, for `async for`. `n` is a page's size."""
        while True:
            page = await method(*args, **kwargs)
            for result in page:
                yield result
            if page.next is None:
                return
            kwargs["cursor"] = page.next

    async def aclose(self) -> None:
        if self._owns_http:
            await self._connection.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()
