"""Reading whole tables into arrays."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import sqlalchemy as sa
from sqlalchemy import Connection

from app.data.fields import Kind
from app.data.kinds import RATINGS, STORED_KINDS
from app.data.scale import Scale, infer_scale
from app.data.tables import Frame
from app.data.world import Snapshot
from app.store.audit import read_accused
from app.store.database import Database, driver
from app.store.log import Clock, read_clock
from app.store.packing import Packed, pack_sql, unpack

# A part must stay under Postgres's 1 GB for one value, and long texts are stored outside the table's own pages.
PAGES_A_PART, PAGES_A_PART_WITH_TEXTS = 2048, 24


@dataclass(frozen=True)
class Source:
    """Where snapshots come from."""

    database: Database
    rating_scale: tuple[float, float] | None = None

    def take(self) -> tuple[Snapshot, Clock]:
        """For serving without a generation, as after an upgrade or a restore: the last verdicts still hold."""
        with self.database.frozen() as db:
            return replace(self.read(db, {}), accused=np.array(read_accused(db), np.int32)), read_clock(db)

    def read(self, db: Connection, unchanged: Mapping[str, Frame]) -> Snapshot:
        """Every record that a frozen transaction sees. The `unchanged` kinds are not read again."""
        now = db.scalar(sa.select(sa.func.date_part("epoch", sa.func.now())))
        frames = {name: unchanged.get(name) or _read_frame(db, kind) for name, kind in STORED_KINDS.items()}
        ratings = frames[RATINGS.name].rows
        scale = Scale(*self.rating_scale) if self.rating_scale else infer_scale(ratings.value, ratings.user)
        return Snapshot(frames, now, scale)


def _read_frame(db: Connection, kind: Kind) -> Frame:
    everything = unpack(kind, _read_parts(db, kind))
    return Frame.build(kind, everything.rows, everything.texts)


def _read_parts(db: Connection, kind: Kind) -> Iterator[Packed]:
    size = f"SELECT pg_relation_size('{kind.name}') / current_setting('block_size')::int"
    step = PAGES_A_PART_WITH_TEXTS if kind.texts else PAGES_A_PART
    query = f"SELECT {pack_sql(kind)} FROM {kind.name} WHERE ctid >= %s::tid AND ctid < %s::tid HAVING count(*) > 0"
    for page in range(0, db.exec_driver_sql(size).scalar_one(), step):
        for part in driver(db).execute(query, (f"({page},0)", f"({page + step},0)"), binary=True):
            yield Packed(*part)
