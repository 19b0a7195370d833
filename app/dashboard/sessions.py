"""Sessions: a signed cookie that stands for a key without holding it."""

import secrets
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from app.api.cursors import Cursors
from app.errors import InvalidInput
from app.store.keys import Key

COOKIE = "kith_session"
LIFETIME_SECONDS = 12 * 3600


class Session(NamedTuple):
    key: Key
    token: str
    """Every form sends it back. Another site cannot know it."""


def start_session(secret: bytes, key: Key, now: float) -> str:
    """The cookie's value."""
    return _signer(secret, key).seal([now + LIFETIME_SECONDS, secrets.token_urlsafe(16)])


def find_session(secret: bytes, keys: Iterable[Key], cookie: str, now: float) -> Session | None:
    """The signature covers the key's digest, so a session ends with its key, even if another takes that key's name."""
    for key in keys:
        with suppress(InvalidInput):
            expires, token = _signer(secret, key).open(cookie)
            return Session(key, token) if now < expires else None
    return None


def _signer(secret: bytes, key: Key) -> Cursors:
    return Cursors(secret, "dashboard session", key.digest)
