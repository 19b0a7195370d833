"""Counting lists, and recognising the records that they led to. A list's id is signed, so serving stores nothing."""

import asyncio
import base64
import hashlib
import hmac
import secrets
import struct
import time
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from app.data.fields import DAY, Kind
from app.data.kinds import EDGES, EVENTS, MEMBERSHIPS, RATINGS
from app.data.scale import Scale
from app.lists.experiments import ARMS, NO_ARM, Experiment
from app.store import results
from app.store.replies import Retry
from app.store.results import Cell, Credit

CREDITED_KINDS = (EVENTS, RATINGS, EDGES, MEMBERSHIPS)
CREDITED_DAYS = 30
FLUSH_SECONDS = 2
BUCKETS = 200
"""Users are hashed into these. A bucket stands in for its users in a variance, and holds nothing about any of them."""
DAY_MICROSECONDS = DAY * 10**6
SIGNATURE_BYTES = 10
_CONTENT = struct.Struct(">QBQ")  # the experiment, the arm, and the time in microseconds
_previewing: ContextVar[bool] = ContextVar("previewing", default=False)


@contextmanager
def previewing() -> Iterator[None]:
    """The lists made meanwhile are shown to an operator, and are not counted."""
    token = _previewing.set(True)
    try:
        yield
    finally:
        _previewing.reset(token)


class Attribution:
    """Used on the event loop only."""

    def __init__(self, secret: Callable[[], bytes], query: Callable[..., Awaitable[Any]]) -> None:
        self._secret, self._query = secret, query
        self._lists: Counter[Cell] = Counter()
        self._experiments: dict[int, Experiment] = {}
        self._unsent: tuple[Any, ...] = ()
        self._flushing = asyncio.Lock()

    def count_list(self, experiment: Experiment, arm: int, user: str | None) -> str | None:
        """Returns the list's id."""
        if _previewing.get():
            return None
        now = time.time_ns() // 1000
        self._lists[cell_of(experiment.id, arm, now, user)] += 1
        self._experiments[experiment.id] = experiment
        return self._sign(_CONTENT.pack(experiment.id, arm, now), user)

    def credit(self, kind: Kind, record: dict[str, Any], recommendation: str, scale: Scale) -> Credit | None:
        """What a record counts as, unless the id is forged, another user's, or too old."""
        try:
            content = base64.urlsafe_b64decode(recommendation)[: _CONTENT.size]
            experiment, arm, shown = _CONTENT.unpack(content)
        except (ValueError, struct.error):
            return None
        if time.time_ns() // 1000 - shown > CREDITED_DAYS * DAY_MICROSECONDS:
            return None
        for user in _possible_viewers(kind, record):
            if hmac.compare_digest(self._sign(content, user).encode(), recommendation.encode()):
                return Credit(*cell_of(experiment, arm, shown, user), *_as_event(kind, record, scale))
        return None

    async def flush(self) -> None:
        """Add the counts of lists to Postgres's. A part that fails is sent again, and is added once."""
        async with self._flushing:
            if self._unsent:
                await self._send()
            if self._lists:
                definitions = [
                    (one.id, one.scenario, one.route, ARMS.dump_json(one.arms).decode())
                    for one in self._experiments.values()
                ]
                self._unsent = Retry(secrets.token_bytes(32), b""), definitions, self._lists
                self._lists, self._experiments = Counter(), {}
                await self._send()

    async def _send(self) -> None:
        await self._query(results.add_lists, *self._unsent)
        self._unsent = ()

    def _sign(self, content: bytes, user: str | None) -> str:
        signed = content + (user or "").encode()
        signature = hashlib.blake2b(signed, key=self._secret(), digest_size=SIGNATURE_BYTES, person=b"list").digest()
        return base64.urlsafe_b64encode(content + signature).decode()


def cell_of(experiment: int, arm: int, microseconds: int, user: str | None) -> Cell:
    bucket = 0 if arm == NO_ARM or user is None else zlib.crc32(user.encode()) % BUCKETS
    return experiment, arm, microseconds // DAY_MICROSECONDS, bucket


def _possible_viewers(kind: Kind, record: dict[str, Any]) -> list[str | None]:
    """Either end of a friendship may have had the suggestion. A list that was for nobody counts for whoever acts."""
    if kind is not EDGES:
        return [record["user"], None]
    return [record["source"], record["target"], None] if record["kind"] == "friend" else [record["source"], None]


def _as_event(kind: Kind, record: dict[str, Any], scale: Scale) -> tuple[str, float]:
    """The kind under which a record is counted, and its weight."""
    if kind is RATINGS:
        return "rating" if record["value"] >= scale.midpoint else "low_rating", 1.0
    return ("join", 1.0) if kind is MEMBERSHIPS else (record["kind"], record.get("weight", 1.0))
