"""Requests and retries, with no network code, so that the sync and the async client share them.

A call is a generator of `Steps`: it yields each `Request`, and is sent the successful response. `with_retries` turns
that into the single attempts and the waits that a client carries out.
"""

import random
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import httpx

from kith_client.errors import ConnectionFailed, KithError, Unavailable, error_of
from kith_client.values import T

FIRST_DELAY_SECONDS = 0.5
LONGEST_DELAY_SECONDS = 8
LONGEST_RETRY_AFTER_SECONDS = 60
"""A server that asks for more patience gets no retry: the caller is told instead."""
NOT_SENT = (httpx.ConnectError, httpx.ConnectTimeout, httpx.PoolTimeout)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: Mapping[str, Any]
    repeatable: bool
    """Whether sending it twice does no more than sending it once."""
    slow: bool
    """Whether its reply is awaited for as long as it takes."""
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes | Path | None = None
    save_to: Path | None = None
    """Where a successful reply's body is streamed to."""


Outcome: TypeAlias = httpx.Response | httpx.RequestError
Steps: TypeAlias = Generator[Request, httpx.Response, T]
Attempts: TypeAlias = Generator[Request | float, Any, T]
"""Yields a request to send once, and is sent its `Outcome`; or yields seconds to wait."""


def with_retries(call: Steps[T], retries: int) -> Attempts[T]:
    """A request that fails for good is raised inside the call, which can then clean up."""
    with closing(call):
        try:
            request = next(call)
            while True:
                try:
                    response = yield from _attempts(request, retries)
                except KithError as error:
                    request = call.throw(error)
                else:
                    request = call.send(response)
        except StopIteration as end:
            return end.value


def _attempts(request: Request, retries: int) -> Attempts[httpx.Response]:
    """The successful response, after at most `retries` further attempts with exponential backoff and jitter."""
    attempt, backoff = 0, FIRST_DELAY_SECONDS
    while True:
        outcome: Outcome = yield request
        if isinstance(outcome, httpx.Response) and outcome.is_success:
            return outcome
        error = error_of(outcome) if isinstance(outcome, httpx.Response) else _connection_failed(outcome)
        asked = (error.retry_after or 0) if isinstance(error, Unavailable) else 0
        transient = isinstance(error, Unavailable | ConnectionFailed) and asked <= LONGEST_RETRY_AFTER_SECONDS
        harmless = request.repeatable or isinstance(outcome, NOT_SENT)
        if not (transient and harmless and attempt < retries):
            raise error
        yield max(asked, backoff / 2) + random.uniform(0, backoff / 2)
        attempt, backoff = attempt + 1, min(2 * backoff, LONGEST_DELAY_SECONDS)


def _connection_failed(cause: httpx.RequestError) -> KithError:
    server = cause.request.url.netloc.decode()
    what = f"No server answers at {server}" if isinstance(cause, NOT_SENT) else f"No whole reply came from {server}"
    error = ConnectionFailed(f"{what}: {str(cause) or type(cause).__name__}")
    error.__cause__ = cause
    return error
