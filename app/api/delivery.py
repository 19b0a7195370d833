"""Webhook delivery: posts audit entries in order and at least once, signed as standardwebhooks.com specifies."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from http import HTTPStatus
from typing import NamedTuple

import httpx
import orjson
import structlog
from standardwebhooks import Webhook

from app.api.audit import AuditEntry
from app.errors import KithError
from app.generations.manifest import RELEASE
from app.loopback import is_loopback
from app.serving.runtime import Runtime
from app.store import webhooks
from app.store.audit import read_audit
from app.store.webhooks import Lease

POLL_SECONDS = 0.5
FIRST_TIMEOUT_SECONDS = 5
"""Short, so that even a receiver that hangs is tried again within ten seconds."""
RETRY_TIMEOUT_SECONDS = 20
"""Long, so that a slow receiver still gets everything."""
RETRY_DELAY_SECONDS = (1, 2, 5, 10, 30, 60)
"""The last one repeats for ever."""

logger = structlog.get_logger(__name__)
_certificates = cache(httpx.create_ssl_context)  # Loading them takes longer than a delivery.


class Failure(NamedTuple):
    cause: str
    gone: bool = False
    """The receiver answered 410, which asks for no more."""


@asynccontextmanager
async def delivering(runtime: Runtime) -> AsyncIterator[None]:
    """Deliver in the background while the block runs. Each receiver has a task, so none waits for another."""
    senders: set[asyncio.Task[None]] = set()

    async def start_senders() -> None:
        for lease in await runtime.query(webhooks.lease_due) if runtime.connected else ():
            senders.add(sender := asyncio.create_task(_deliver(runtime, lease)))
            sender.add_done_callback(senders.discard)

    runtime.every(POLL_SECONDS, start_senders)
    yield
    while senders:
        for sender in senders:
            sender.cancel()
        await asyncio.wait(senders)


async def _deliver(runtime: Runtime, lease: Lease) -> None:
    """Send until nothing waits or an attempt fails. Entries are read one at a time, so an erased one is not sent."""
    try:
        async with await runtime.compute(_client, lease.url) as client:
            while entries := await runtime.query(read_audit, lease.delivered, 1):
                entry = AuditEntry(**entries[0])
                if failure := await _post(client, lease, entry):
                    delay = timedelta(seconds=RETRY_DELAY_SECONDS[min(lease.failures, len(RETRY_DELAY_SECONDS) - 1)])
                    logger.warning("webhook_failed", webhook=lease.id, cause=failure.cause)
                    await runtime.query(webhooks.record_failure, lease, failure.cause, delay, failure.gone)
                    return
                if not (renewed := await runtime.query(webhooks.record_delivery, lease, entry.id)):
                    return
                lease = renewed
    except Exception as error:  # A bad proxy variable or certificate file, or Postgres.
        logger.error("webhook_sender_failed", webhook=lease.id, exc_info=error)
        with suppress(KithError):
            cause = f"Kith could not send ({type(error).__name__}). Its log has the details."
            await runtime.query(webhooks.record_failure, lease, cause, webhooks.LEASE, False)
    finally:
        with suppress(KithError):  # The lease then runs out by itself.
            await runtime.query(webhooks.release, lease)


async def _post(client: httpx.AsyncClient, lease: Lease, entry: AuditEntry) -> Failure | None:
    data = entry.model_dump(mode="json")
    body = orjson.dumps({"type": entry.event_type, "timestamp": data["at"], "data": data}).decode()
    # A restored backup gives out later audit ids anew, so the time is part of the message's id.
    message_id, now = f"msg_{entry.id}_{entry.at:%Y%m%d%H%M%S%f}", datetime.now(UTC)
    headers = {
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(lease.secret).sign(message_id, now, body),
    }
    seconds = RETRY_TIMEOUT_SECONDS if lease.failures else FIRST_TIMEOUT_SECONDS
    try:
        async with asyncio.timeout(seconds), client.stream("POST", lease.url, content=body, headers=headers) as reply:
            async for _ in reply.aiter_raw():  # Read to its end and dropped, so that the connection can be used again.
                pass
    except TimeoutError:
        return Failure(f"The receiver did not answer within {seconds:g} seconds.")
    except httpx.HTTPError as error:
        return Failure(f"The receiver could not be reached: {str(error)[:200] or type(error).__name__}")
    if reply.is_success:
        return None
    advice = " Redirects are not followed: register the final URL." if reply.is_redirect else ""
    return Failure(f"The receiver answered {reply.status_code}.{advice}", gone=reply.status_code == HTTPStatus.GONE)


def _client(url: str) -> httpx.AsyncClient:
    return httpx.AsyncClient(
        headers={"Content-Type": "application/json", "User-Agent": f"Kith/{RELEASE}"},
        verify=_certificates(),
        trust_env=not is_loopback(url),
        follow_redirects=False,
        timeout=None,  # httpx's are for each read. `_post` limits the whole attempt.
    )
