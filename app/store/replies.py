"""Replies to writes that carried an Idempotency-Key, committed with those writes."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.errors import InvalidInput
from app.store.schema import replies

KEPT_FOR = timedelta(hours=24)


class Retry(NamedTuple):
    """Digests of a request's Idempotency-Key, and of its query and body."""

    key: bytes
    request: bytes


def once(db: Connection, retry: Retry, act: Callable[[], Any]) -> Any:
    """The reply that this key got before, or else that of `act`. The caller holds a lock."""
    earlier = db.execute(sa.select(replies.c.reply, replies.c.request).where(replies.c.key == retry.key)).first()
    if earlier is None:
        reply = act()
        db.execute(sa.insert(replies).values(key=retry.key, request=retry.request, reply=reply))
        return reply
    if earlier.request not in (None, retry.request):
        raise InvalidInput("Idempotency-Key: came before with another body. Give each new request a key of its own.")
    return earlier.reply


def forget_old(db: Connection) -> None:
    db.execute(sa.delete(replies).where(replies.c.at < sa.func.now() - KEPT_FOR))
