"""Deleting the records that have outlived KITH_RETENTION_DAYS."""

import time
from collections.abc import Mapping

from app.data.fields import DAY
from app.data.kinds import KINDS
from app.store.database import Database
from app.store.deletes import OLDER, delete_where
from app.store.log import writing

RECORDS_PER_WRITE = 20_000


def apply_retention(database: Database, days: Mapping[str, float]) -> None:
    """The search for old records scans a table, so it runs outside the writes, which stay short."""
    for name, kept_days in days.items():
        cutoff, kind = time.time() - kept_days * DAY, KINDS[name]
        old = f"present AND {OLDER}" if kind.numbered else OLDER  # A question that only answers name has a time too.
        while True:
            with database.begin() as db:
                query = f"SELECT ctid::text FROM {name} WHERE {old} LIMIT {RECORDS_PER_WRITE}"
                found = db.exec_driver_sql(query, (cutoff,)).scalars().all()
            if not found:
                break
            with writing(database) as write:
                write.by = "retention"
                delete_where(write, kind, f"ctid = ANY(%s::tid[]) AND {OLDER}", [found, cutoff])
