"""Replies to writes that carried an Idempotency-Key, committed with those writes."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.store.schema import replies

KEPT_FOR = timedelta(hours=24)


def once(db: Connection, key: bytes, act: Callable[[], Any]) -> Any:
    """The reply that this key got before, or else that of `act`. The caller holds the clock."""
    reply = db.scalar(sa.select(replies.c.reply).where(replies.c.key == key))
    if reply is None:
        reply = act()
        db.execute(sa.insert(replies).values(key=key, reply=reply))
    return reply


def forget_old(db: Connection) -> None:
    db.execute(sa.delete(replies).where(replies.c.at < sa.func.now() - KEPT_FOR))
