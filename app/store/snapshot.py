"""Reading whole tables into arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.event_kinds import IMPRESSION, Semantics
from app.data.fields import DAY, Kind
from app.data.kinds import EVENT_KINDS, EVENTS, RATINGS, STORED_KINDS, TERMS
from app.data.scale import Scale, infer_scale
from app.data.tables import EntityTable, Frame
from app.data.world import Snapshot
from app.store.audit import read_accused
from app.store.database import Database, driver
from app.store.log import Clock, read_clock
from app.store.packing import Packed, pack_sql, unpack
from app.store.reclaiming import read_reclaimed

# A part must stay under Postgres's 1 GB for one value, and long texts are stored outside the table's own pages.
PAGES_PER_PART, PAGES_PER_PART_WITH_TEXTS = 2048, 24
IMPRESSION_DAYS = 30
"""Older impressions stay in Postgres, and leave memory and the generations."""


@dataclass(frozen=True)
class Source:
    """Where snapshots come from."""

    database: Database
    rating_scale: tuple[float, float] | None = None
    enforces_verdicts: bool = True
    """Whether the model's `spam` takes an account out of lists, as a moderator's does."""

    def take(self) -> tuple[Snapshot, Clock]:
        """For serving without a generation, as after an upgrade or a restore: the last verdicts still hold."""
        with self.database.frozen() as db:
            accused = read_accused(db) if self.enforces_verdicts else []
            return replace(self.read(db, {}), accused=np.array(accused, np.int32)), read_clock(db)

    def read(self, db: Connection, unchanged: Mapping[str, Frame]) -> Snapshot:
        """What a frozen transaction sees, less old impressions. The `unchanged` kinds are not read again."""
        now = db.scalar(sa.select(sa.func.date_part("epoch", sa.func.now())))
        frames: dict[str, Frame] = {}
        reclaimed = read_reclaimed(db)
        for name, kind in STORED_KINDS.items():
            if name in unchanged:
                frames[name] = unchanged[name]
                continue
            parts = _read_parts(db, kind, _recent_events(frames, now) if kind is EVENTS else "true")
            records = unpack(kind, parts).renumbered(reclaimed.renumberings)
            frames[name] = Frame.build(kind, records.rows, records.texts)
            del records  # Or two large tables would be unpacked at once.
        ratings = frames[RATINGS.name].rows
        scale = Scale(*self.rating_scale) if self.rating_scale else infer_scale(ratings.value, ratings.user)
        return Snapshot(frames, now, scale, reclaimed=reclaimed)


def _recent_events(frames: Mapping[str, Frame], now: float) -> str:
    """A condition that leaves out the impressions, most of an app's events, once nothing reads them any more."""
    terms, declared = (EntityTable(kind, frames[kind.name]) for kind in (TERMS, EVENT_KINDS))
    semantics = Semantics(terms, declared)
    kinds = np.flatnonzero((semantics.meaning == IMPRESSION) & ~semantics.consumes).tolist()
    cutoff = now - IMPRESSION_DAYS * DAY
    return f"NOT (kind = ANY(ARRAY{kinds}::int4[]) AND at > '-infinity' AND at < to_timestamp({cutoff}))"


def _read_parts(db: Connection, kind: Kind, condition: str) -> Iterator[Packed]:
    size = f"SELECT pg_relation_size('{kind.name}') / current_setting('block_size')::int"
    step = PAGES_PER_PART_WITH_TEXTS if kind.texts else PAGES_PER_PART
    query = (
        f"SELECT {pack_sql(kind)} FROM {kind.name} WHERE ctid >= %s::tid AND ctid < %s::tid AND {condition} "
        "HAVING count(*) > 0"
    )
    for page in range(0, db.exec_driver_sql(size).scalar_one(), step):
        for part in driver(db).execute(query, (f"({page},0)", f"({page + step},0)"), binary=True):
            yield Packed(*part)
    if kind is EVENTS:  # One old impression of each user stays, or a visitor who had no other event would not be one.
        first = 'SELECT own.* FROM users, LATERAL (SELECT * FROM events WHERE "user" = users.n LIMIT 1) AS own'
        query = f"SELECT {pack_sql(kind)} FROM ({first}) AS events WHERE NOT ({condition}) HAVING count(*) > 0"
        yield from (Packed(*part) for part in driver(db).execute(query, binary=True))
