"""The network code: a sync and an async connection, which carry out a call's attempts."""

import os
import time
from collections.abc import AsyncIterator
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import anyio
import httpx

from kith_client.exchange import Outcome, Request, Steps, with_retries
from kith_client.values import T

DEFAULT_URL = "http://127.0.0.1:8000"
CONNECT_SECONDS = 5
CHUNK_BYTES = 2**20
NO_PROXY = dict.fromkeys(["all://localhost", "all://127.0.0.1", "all://[::1]"])
"""For httpx's `mounts`. A proxy would see the key, and reach its own loopback."""


@dataclass(frozen=True)
class Options:
    url: str
    key: str = field(repr=False)
    timeout: float
    retries: int

    @classmethod
    def read(cls, url: str | None, key: str | None, timeout: float, retries: int) -> "Options":
        url = (os.environ.get("KITH_URL") or DEFAULT_URL) if url is None else url
        key = (os.environ.get("KITH_API_KEY", "") if key is None else key).strip()
        if not url.startswith(("http://", "https://")) or not httpx.URL(url).host:
            raise ValueError(f"The URL should be an address such as {DEFAULT_URL}.")
        if not key or not key.isprintable():
            raise ValueError("Give a key of one line, as `key` or in KITH_API_KEY. `kith serve` prints the first one.")
        return cls(url.rstrip("/"), key, timeout, retries)

    def changed(self, timeout: float | None, retries: int | None) -> dict[str, Any]:
        """The arguments of a client like this one."""
        given = {"timeout": timeout, "retries": retries}
        return asdict(self) | {name: value for name, value in given.items() if value is not None}

    def arguments(self, request: Request) -> dict[str, Any]:
        """For httpx, all but the body."""
        headers = {"Authorization": f"Bearer {self.key}".encode(), **request.headers}
        if isinstance(request.body, Path):  # With the length, the server refuses a file that is too large at once.
            headers["Content-Length"] = str(request.body.stat().st_size)
        return {
            "method": request.method,
            "url": self.url + request.path,
            "params": request.query,
            "headers": headers,
            "timeout": httpx.Timeout(
                None if request.slow else self.timeout, connect=min(CONNECT_SECONDS, self.timeout)
            ),
        }


@dataclass(frozen=True)
class Connection:
    http: httpx.Client
    options: Options

    def run(self, call: Steps[T]) -> T:
        with closing(with_retries(call, self.options.retries)) as attempts:
            outcome = None
            while True:
                try:
                    step = attempts.send(outcome)
                except StopIteration as end:
                    return end.value
                if isinstance(step, Request):
                    outcome = self._send(step)
                else:
                    time.sleep(step)

    def _send(self, request: Request) -> Outcome:
        try:
            with (
                request.body.open("rb") if isinstance(request.body, Path) else nullcontext(request.body) as content,
                self.http.stream(content=content, **self.options.arguments(request)) as response,
            ):
                if request.save_to and response.is_success:
                    with request.save_to.open("wb") as file:
                        file.writelines(response.iter_bytes(CHUNK_BYTES))
                else:
                    response.read()
        except httpx.RequestError as error:
            return error
        return response


@dataclass(frozen=True)
class AsyncConnection:
    http: httpx.AsyncClient
    options: Options

    async def run(self, call: Steps[T]) -> T:
        with closing(with_retries(call, self.options.retries)) as attempts:
            outcome = None
            while True:
                try:
                    step = attempts.send(outcome)
                except StopIteration as end:
                    return end.value
                if isinstance(step, Request):
                    outcome = await self._send(step)
                else:
                    await anyio.sleep(step)

    async def _send(self, request: Request) -> Outcome:
        content = _chunks(request.body) if isinstance(request.body, Path) else request.body
        try:
            async with self.http.stream(content=content, **self.options.arguments(request)) as response:
                if request.save_to and response.is_success:
                    async with await anyio.open_file(request.save_to, "wb") as file:
                        async for chunk in response.aiter_bytes(CHUNK_BYTES):
                            await file.write(chunk)
                else:
                    await response.aread()
        except httpx.RequestError as error:
            return error
        return response


async def _chunks(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while chunk := await anyio.to_thread.run_sync(file.read, CHUNK_BYTES):
            yield chunk
