"""Tombstones, which replace deleted records' ids. One recognises its id without holding it, given the secrets."""

import hashlib
import hmac
from typing import NamedTuple

MARK = "\x01"
"""Starts every tombstone, and no id."""
DIGITS = 32


def keyed(tombstone: str, secret: str) -> str:
    """A tombstone under one more secret. This needs no id, so a secret can be added to stored tombstones."""
    return MARK + hmac.digest(secret.encode(), tombstone.encode(), "sha256").hex()[:DIGITS]


class Tombstones(NamedTuple):
    stored_secret: str
    outside_secret: str = ""
    """KITH_ERASURE_SECRET, which is in no database and no backup."""

    def of(self, name: str) -> str:
        tombstone = keyed(MARK + hashlib.sha256(name.encode()).hexdigest()[:DIGITS], self.stored_secret)
        return keyed(tombstone, self.outside_secret) if self.outside_secret else tombstone
