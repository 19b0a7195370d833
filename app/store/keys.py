"""API keys. Only a key's digest is stored; a key is random, so a fast hash is enough."""

import hashlib
import secrets
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from app.errors import InvalidInput, NotFound
from app.store.log import Write
from app.store.schema import keys


@dataclass(frozen=True)
class Key:
    name: str
    digest: bytes
    scopes: list[str]
    created: datetime | None = None

    def allows(self, *scopes: str) -> bool:
        """Whether it has any of these."""
        return "admin" in self.scopes or not set(scopes).isdisjoint(self.scopes)


def digest_of(secret: bytes) -> bytes:
    return hashlib.sha256(secret).digest()


def make_secret() -> str:
    return "kith_" + secrets.token_urlsafe(24)


def add_key(write: Write, name: str, scopes: list[str], secret: str) -> None:
    new = insert(keys).values(name=name, digest=digest_of(secret.encode()), scopes=scopes)
    if not write.db.scalar(new.on_conflict_do_nothing().returning(keys.c.name)):
        raise InvalidInput(f"name: there is a key named {name!r} already. Revoke it, or choose another name.")
    write.mark(keyed=write.clock.n)


def revoke_key(write: Write, name: str) -> None:
    if not write.db.execute(sa.delete(keys).where(keys.c.name == name)).rowcount:
        raise NotFound(f"There is no key named {name!r}.")
    write.mark(keyed=write.clock.n)


def list_keys(db: Connection) -> list[Key]:
    return [Key(*row) for row in db.execute(sa.select(keys).order_by(keys.c.name))]
