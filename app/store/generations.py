"""Published generations: a manifest each, and their files in chunks, stored once under their digests."""

from collections.abc import Collection, Iterator
from datetime import timedelta
from typing import Any, BinaryIO

import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from app.store.database import Database, driver
from app.store.log import Write
from app.store.schema import chunks, generations, used_models

CHUNK_BYTES = 8 * 2**20
USED_WITHIN = timedelta(days=7)


def read_manifests(db: Connection) -> list[dict[str, Any]]:
    """Newest first."""
    return list(db.scalars(sa.select(generations.c.manifest).order_by(generations.c.number.desc())))


def publish(write: Write, number: int, manifest: dict[str, Any], *, keep: Collection[int]) -> None:
    write.db.execute(sa.delete(generations).where(generations.c.number.not_in(keep)))
    write.db.execute(sa.insert(generations).values(number=number, manifest=manifest))
    write.mark(generation=number)


def upload(db: Connection, digest: str, file: BinaryIO, size: int) -> None:
    """Store a file, unless all of it is there already."""
    stored = sa.select(sa.func.sum(sa.func.length(chunks.c.content))).where(chunks.c.digest == digest)
    if db.scalar(stored) == size:
        return
    discard(db, digest)
    for place, content in enumerate(iter(lambda: file.read(CHUNK_BYTES), b"")):
        db.exec_driver_sql("INSERT INTO chunks VALUES (%s, %s, %b)", (digest, place, content))


def download(db: Connection, digest: str) -> Iterator[bytes]:
    for place in db.scalars(sa.select(chunks.c.place).where(chunks.c.digest == digest).order_by(chunks.c.place)).all():
        query = "SELECT content FROM chunks WHERE digest = %s AND place = %s"
        yield from (content for (content,) in driver(db).execute(query, (digest, place), binary=True))


def discard(db: Connection, digest: str) -> None:
    db.execute(sa.delete(chunks).where(chunks.c.digest == digest))


def discard_all_but(db: Connection, digests: Collection[str]) -> None:
    db.execute(sa.delete(chunks).where(chunks.c.digest.not_in(digests)))


def reclaim_space(database: Database) -> None:
    """Let the next generation reuse the disk space of the last, without waiting for autovacuum."""
    with database.connect() as db:
        db.execution_options(isolation_level="AUTOCOMMIT").exec_driver_sql(
            "VACUUM (TRUNCATE false, SKIP_LOCKED) chunks, log, generations, jobs"
        )


def note_use(db: Connection, model: str) -> None:
    new = insert(used_models).values(name=model)
    db.execute(new.on_conflict_do_update(index_elements=[used_models.c.name], set_={"at": sa.func.now()}))


def recently_used(db: Connection) -> set[str]:
    return set(db.scalars(sa.select(used_models.c.name).where(used_models.c.at > sa.func.now() - USED_WITHIN)))


def forget_use(db: Connection, model: str) -> None:
    db.execute(sa.delete(used_models).where(used_models.c.name == model))
